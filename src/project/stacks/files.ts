// Reads a project's files for detection. What cannot be read, or does not parse, counts as absent.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse as parseToml } from "smol-toml";

/** Far above any manifest. A larger file counts as empty. */
const MAX_BYTES = 2 * 1024 * 1024;

/** Names match in their exact case on every system, so that a team detects the same facts. Each may hold one `*`. */
export interface FolderFiles {
  path: string;
  matching(...names: string[]): string[];
  has(...anyOf: string[]): boolean;
  /** Of all the files that match, with LF at the end of each line. */
  text(...names: string[]): string;
  /** Another folder, such as `tests` or `..`. */
  at(path: string): FolderFiles;
}

export function nameMatches(name: string, pattern: string): boolean {
  const star = pattern.indexOf("*");
  return star < 0
    ? name === pattern
    : name.startsWith(pattern.slice(0, star)) && name.endsWith(pattern.slice(star + 1));
}

/** `counts` takes an absolute path, and can leave files out, such as a lock file that is not committed. */
export function filesIn(
  folder: string,
  counts: (path: string) => boolean = () => true,
  opened = new Map<string, FolderFiles>(),
): FolderFiles {
  const present = orElse([], () => readdirSync(folder))
    .filter((name) => counts(join(folder, name)))
    .sort();
  const matching = (...patterns: string[]): string[] =>
    patterns.flatMap((pattern) => present.filter((name) => nameMatches(name, pattern)));
  function read(name: string): string {
    const path = join(folder, name);
    const stats = statSync(path);
    const text = stats.isFile() && stats.size <= MAX_BYTES ? new TextDecoder().decode(readFileSync(path)) : "";
    return text.replace(/\r\n?/g, "\n");
  }
  const files: FolderFiles = {
    path: folder,
    matching,
    has: (...anyOf) => matching(...anyOf).length > 0,
    text: (...names) =>
      matching(...names)
        .map((name) => orElse("", () => read(name)))
        .join("\n"),
    at(path) {
      const other = resolve(folder, path);
      return opened.get(other) ?? filesIn(other, counts, opened);
    },
  };
  opened.set(folder, files);
  return files;
}

export function orElse<Value>(fallback: Value, read: () => Value): Value {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** The folder and those above it, up to the top of its repository. Outside a repository, the folder alone. */
export function upToTop(files: FolderFiles): FolderFiles[] {
  const chain = [files];
  for (let current = files; !current.has(".git"); chain.push(current)) {
    const parent = current.at("..");
    if (parent.path === current.path) return [files];
    current = parent;
  }
  return chain;
}

/** Beside GitHub's workflows, the files where a project says what it holds its changes to. */
export const CI_FILES = [".gitlab-ci.yml", ".pre-commit-config.yaml", ".golangci.*", "Makefile", "justfile"];

const knownCi = new WeakMap<FolderFiles, string>();

/** Whether the project's CI or hooks run a tool. Code that merely happens to be formatted is not held to a formatter. */
export function asksFor(files: FolderFiles, tool: RegExp): boolean {
  return upToTop(files).some((it) => {
    const text = knownCi.get(it) ?? `${it.text(...CI_FILES)}\n${it.at(".github/workflows").text("*")}`;
    knownCi.set(it, text);
    return tool.test(text);
  });
}

export function tomlIn(text: string): unknown {
  return orElse({}, () => parseToml(text));
}

/** The members of parsed data, if it is a table. */
export function entriesOf(data: unknown): [string, unknown][] {
  return typeof data === "object" && data !== null && !Array.isArray(data) ? Object.entries(data) : [];
}

export function valueAt(data: unknown, ...keys: string[]): unknown {
  const member = (table: unknown, key: string): unknown =>
    table && typeof table === "object" ? Reflect.get(table, key) : undefined;
  return keys.reduce(member, data);
}

/** Of a string or a list. */
export function stringsIn(data: unknown): string[] {
  return [data].flat().filter((it) => typeof it === "string");
}
