import { posix } from "node:path";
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
