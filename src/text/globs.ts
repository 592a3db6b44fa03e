import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import picomatch from "picomatch";

export type Matcher = (path: string) => boolean;

/** `./src/` and `src` are one path, and `.` is every path. */
function normalised(pattern: string): string {
  const path = posix.normalize(pattern.trim());
  if (path === "." || path === "./") return "**";
  return path.replace(/\/$/, isGlob(path) ? "/**" : "");
}

function isGlob(pattern: string): boolean {
  return /[*?{]/.test(pattern);
}

/** A plain path covers all that is below it. With `below`, so does whatever a glob matches. */
export function matcher(patterns: string[], { below = false } = {}): Matcher {
  const paths = patterns.map((pattern) => normalised(pattern).normalize());
  const globs = paths
    .filter((path) => isGlob(path) || path.includes("["))
    // Parentheses and the like are common in folder names, and would be read as a regular expression.
    .map((glob) => glob.replace(/[()|+"]/g, "\\$&"))
    // So are brackets, as in `app/[...slug]`, which may also stand for a set of characters.
    .flatMap((glob) => (glob.includes("[") ? [glob, glob.replace(/[[\]]/g, "\\$&")] : [glob]))
    .flatMap((glob) => (below ? [glob, `${glob}/**`] : [glob]));
  const matchesGlob = picomatch(globs, { dot: true, noextglob: true, nonegate: true, flags: "s" });
  return (path) => {
    const name = path.normalize();
    return paths.some((plain) => name === plain || name.startsWith(`${plain}/`)) || matchesGlob(name);
  };
}

const MAX_ALTERNATIVES = 64;

/** A path that the checkout at `top` does not have is taken for a file if it has an extension. */
function isFile(path: string, top?: string): boolean {
  return top && existsSync(join(top, path)) ? statSync(join(top, path)).isFile() : /[^/]\.\w+$/.test(path);
}

/** The forms that a scope takes, each as its segments, with braces spelled out. */
export function shapesOf(patterns: string[], top?: string): string[][] {
  return patterns.map(normalised).flatMap((pattern) => {
    // Nothing is below a file: `**/*.md` does not overlap `main.ts`.
    if (!isGlob(pattern)) return [(isFile(pattern, top) ? pattern : `${pattern}/**`).split("/")];
    let forms = [pattern];
    while (forms.length <= MAX_ALTERNATIVES && forms.some((form) => /\{[^{}]*\}/.test(form))) {
      forms = forms.flatMap((form) => {
        const [braces, inside] = /\{([^{}]*)\}/.exec(form) ?? [];
        return braces ? (inside ?? "").split(",").map((choice) => form.replace(braces, () => choice)) : [form];
      });
    }
    return forms.map((form) => form.split("/"));
  });
}

/** A path that both shapes match, if there is one. */
export function commonPath(a: string[], b: string[]): string | undefined {
  const character = (x: string, y: string): string | undefined =>
    x === "?" ? y.replace("?", "x") : y === "?" || x === y ? x : undefined;
  const segment = (x: string, y: string): string | undefined => {
    if (!isGlob(x + y)) return x === y ? x : undefined;
    const name = meet([...x], [...y], "*", "?", character)?.join("");
    return name === "" ? "x" : name;
  };
  // Most pairs part ways in their plain leading folders.
  for (let at = 0; at < Math.min(a.length, b.length) && !isGlob(`${a[at]}${b[at]}`); at++) {
    if (a[at] !== b[at]) return undefined;
  }
  return meet(a, b, "**", "*", segment)?.join("/");
}

/** A sequence that fits both patterns, in which `many` stands for any number of `one`. */
function meet(
  a: string[],
  b: string[],
  many: string,
  one: string,
  unit: (x: string, y: string) => string | undefined,
): string[] | undefined {
  const tried = new Set<string>();
  const from = (i: number, j: number): string[] | undefined => {
    const [x, y] = [a[i], b[j]];
    if (x === undefined && y === undefined) return [];
    if (tried.has(`${i} ${j}`)) return undefined;
    tried.add(`${i} ${j}`);
    const skipped = (x === many ? from(i + 1, j) : undefined) ?? (y === many ? from(i, j + 1) : undefined);
    if (skipped || x === undefined || y === undefined) return skipped;
    const head = unit(x === many ? one : x, y === many ? one : y);
    const rest = head === undefined ? undefined : from(x === many ? i : i + 1, y === many ? j : j + 1);
    return rest && [head as string, ...rest];
  };
  return from(0, 0);
}
