// The instruction files around a folder, for the rules of each client to judge.

import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { ancestors, inMainCheckout, type Repository } from "../git/repository.ts";
import { git, nulSeparated } from "../git/run.ts";
import { indexSearch } from "../git/screen.ts";
import { ignoring } from "../platform/errors.ts";
import { isHome } from "../platform/folders.ts";
import type { Bytes } from "../text/bytes.ts";
import { hasOwnText, markersOf, scan, withoutBlocks } from "../text/markers.ts";
import type { Client } from "./client.ts";
import type { InstructionFiles } from "./instructions.ts";

const UNREADABLE = ["ENOENT", "ENOTDIR", "EACCES", "ELOOP"];
/** Past this many folders, starting git is quicker than listing more of them. */
const FOLDERS_BEFORE_GIT = 100;
const FOLDERS_WITHOUT_GIT = 20_000;

/** The paths of the files called `name` below `root`. `isComplete` is false if there were over `limit` folders. */
function walk(root: string, name: string, limit: number): { paths: string[]; isComplete: boolean } {
  const [folders, paths] = [[""], [] as string[]];
  for (const folder of folders) {
    if (folders.length > limit) return { paths, isComplete: false };
    for (const entry of ignoring(UNREADABLE, () => readdirSync(join(root, folder), { withFileTypes: true })) ?? []) {
      if (entry.name === name && folder !== "") paths.push(folder + name);
      else if (entry.isDirectory() && entry.name !== ".git" && entry.name !== "node_modules")
        folders.push(`${folder}${entry.name}/`);
    }
  }
  return { paths, isComplete: true };
}

function findBelow(root: string, name: string, repository: Repository | undefined, isQuick: boolean): string[] {
  const { paths, isComplete } = walk(root, name, repository ? FOLDERS_BEFORE_GIT : FOLDERS_WITHOUT_GIT);
  if (!repository || (isComplete && paths.length === 0)) return paths;
  const listed = (...args: string[]): string[] => nulSeparated(git(root, ["ls-files", "-z", ...args]));
  // Ignored files differ between clones, and what a team commits must not depend on them.
  const untracked = ["--others", "--exclude-standard", "--"];
  const found = isQuick
    ? [
        ...(indexSearch(repository)(`/${name}`) ? listed("--", `*/${name}`) : []),
        ...(paths.length > 0 ? listed(...untracked, ...paths.map((path) => `:(literal)${path}`)) : []),
      ]
    : listed("--cached", ...untracked, `*/${name}`);
  return found.filter((path) => !path.includes("node_modules/"));
}

function memoized<Value>(compute: (key: string) => Value): (key: string) => Value {
  const values = new Map<string, Value>();
  return (key) => {
    if (!values.has(key)) values.set(key, compute(key));
    return values.get(key) as Value;
  };
}

/** `read` gives the content of a path relative to `root`. */
export function instructionFiles(
  root: string,
  repository: Repository | undefined,
  read: (path: string) => Bytes | undefined,
  isTracked: (path: string) => boolean = () => false,
): InstructionFiles {
  const ownText = memoized((path) => {
    const text = withoutBlocks(read(path) ?? "");
    return hasOwnText(text) ? text : undefined;
  });
  const searcher = (isQuick: boolean): ((name: string) => string[]) =>
    memoized((name) => findBelow(root, name, repository, isQuick).filter(ownText));
  const [quickly, thoroughly] = [searcher(true), searcher(false)];
  return {
    parents: ancestors(root, repository?.top ?? root)
      .slice(1)
      .map((folder) => `${relative(root, folder)}/`),
    size: (path) => read(path)?.length,
    ownText,
    hasText: (path) => /\S/.test(read(path) ?? ""),
    hasImportBlock: (path) => scan(read(path) ?? "", markersOf("import")).block !== undefined,
    isTracked: (path) => read(path) !== undefined && isTracked(path),
    below: (name, { quick = false } = {}) => (quick ? quickly : thoroughly)(name),
  };
}

export function readBytes(path: string): Bytes | undefined {
  return ignoring(UNREADABLE, () => (statSync(path).isFile() ? readFileSync(path, "latin1") : undefined));
}

/** The files as a session that starts in `start` finds them on disk. */
export function sessionFiles(start: string, repository: Repository | undefined): InstructionFiles {
  const top = repository?.top ?? start;
  const main = inMainCheckout(top, repository);
  const outside = ancestors(top).filter((folder) => folder !== top && !isHome(folder));
  const isInMain = (folder: string): boolean => main !== undefined && `${folder}/`.startsWith(`${main}/`);
  const named = (folders: string[]): string[] => folders.map((folder) => `${relative(start, folder)}/`);
  return {
    ...instructionFiles(start, repository, (path) => readBytes(join(start, path))),
    outerParents: named(outside.filter((folder) => !isInMain(folder))),
    mainCheckoutParents: named(outside.filter(isInMain)),
  };
}

/** The real paths of those of `paths` that exist, each once. */
export function existingFiles(folder: string, paths: string[]): string[] {
  const real = paths.flatMap((path) => ignoring(UNREADABLE, () => realpathSync.native(resolve(folder, path))) ?? []);
  return [...new Set(real)];
}

/** The body of the policy block in a file. */
export function policyIn(path: string): Bytes | undefined {
  return scan(readBytes(path) ?? "", markersOf("policy")).block?.body;
}

/** The file from which the client loads a global install's policy in every session, if there is one. */
export function globalPolicyFile({ folder, userFolder, blockFiles }: Client): string | undefined {
  return blockFiles("global")
    .map((path) => join(userFolder(), relative(folder, path)))
    .find(policyIn);
}
