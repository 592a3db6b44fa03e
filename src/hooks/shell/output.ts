// What a command prints, where a script commonly uses that as a path: `cd $(mktemp -d)`, `git ls-files | xargs rm`.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { findRepository } from "../../git/repository.ts";
import { operandsOf, valueAfter } from "./arguments.ts";
import type { SimpleCommand } from "./commands.ts";

/** Stands for text that only running the script would tell. */
export const UNKNOWN = "$";

/** Stands for what `git archive` prints. */
export const COMMITTED_FILES = `${UNKNOWN}archive`;

const LISTING = ["ls", "grep", "rg", "fd", "git ls-files", "git grep", "git diff"];
const FILTERING = ["sort", "uniq", "head", "tail", "tr", "cat", "grep"];

/** A pattern for the files that `find` visits, such as `src/*.js` for `find src -name '*.js'`. */
export function foundBy(args: string[]): string {
  const [start = "."] = /^[^-(!]/.test(args[0] ?? "") ? args : [];
  return join(start, valueAfter(args, "-name", "-iname") ?? "*");
}

export function printedBy({ words, folder, input }: SimpleCommand): string {
  const [program = "", ...args] = words;
  if (program === "mktemp") return join(process.env.TMPDIR || "/tmp", "tmp.XXXXXXXXXX");
  if (program === "pwd") return folder;
  if (program === "echo") return operandsOf(args).join(" ");
  if (program === "find") return foundBy(args);
  if (program === "git" && args.includes("--show-toplevel")) return findRepository(folder)?.top ?? UNKNOWN;
  if (program === "git" && args[0] === "archive") return COMMITTED_FILES;
  if (input && FILTERING.includes(program)) return input;
  if (!LISTING.includes(program) && !LISTING.includes(`${program} ${args[0]}`)) return UNKNOWN;
  const isPath = (arg: string): boolean => arg.includes("*") || existsSync(resolve(folder, arg));
  return operandsOf(args).findLast(isPath) ?? "*";
}
