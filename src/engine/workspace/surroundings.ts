// The folders above a checkout's files. They stand for those above the user's checkout, so that a project finds
// `../lib` where it expects it. For ~/src/app, with ~/src/lib let in:
//
//   3/             stands for /home, and holds the temp folders of running commands
//   3/2/           stands for ~, and has the link src ─▶ 1
//   3/2/1/         stands for ~/src, and has the links lib ─▶ ~/src/lib and app ─▶ tree
//   3/2/1/tree/    the files
import { readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ancestors } from "../../git/repository.ts";
import { ignoring } from "../../platform/errors.ts";
import { isWithin, realFolder, realPathSoFar } from "../../platform/files.ts";
import { removeFolder } from "../../platform/temp.ts";
import { type SandboxSettings, typedPath } from "../../sandbox/settings.ts";

/** From a checkout's folder. */
export const OUTERMOST = "3";
export const FILES = "3/2/1/tree";

/** Of a larger folder, such as /tmp, only what the user names is linked. */
const MAX_NEIGHBOURS = 500;
/** Tools look for these in each folder above, and would take the user's for the project's. */
const FOUND_FROM_BELOW = /^\.|^node_modules$/;

/** The entries of `folder` that commands are let into. With the sandbox off, that is every folder. */
function letIn(folder: string, { sandbox, sandbox_read = [], sandbox_write = [] }: SandboxSettings): string[] {
  const passed = [...sandbox_read, ...sandbox_write].map(typedPath).flatMap((path) => [path, realPathSoFar(path)]);
  const isWhole = sandbox === "off" || passed.some((path) => isWithin(folder, path));
  if (!isWhole && passed.length === 0) return [];
  const names = ignoring(["EACCES", "EPERM"], () => readdirSync(folder)) ?? [];
  return names.filter((name) => {
    const entry = join(folder, name);
    if (passed.some((path) => isWithin(path, entry))) return true;
    return isWhole && names.length <= MAX_NEIGHBOURS && !FOUND_FROM_BELOW.test(name) && realFolder(entry) !== undefined;
  });
}

/** Leaves only the links in the folders above `path`, which is a copy of the user's `top`. */
export function linkNeighbours(path: string, top: string, settings: SandboxSettings): void {
  const usersFolders = ancestors(top);
  for (const [level, inner] of ancestors(path).slice(0, 3).entries()) {
    const [ours, usersInner = "/", users] = [dirname(inner), usersFolders[level], usersFolders[level + 1]];
    const links = new Map((users ? letIn(users, settings) : []).map((name) => [name, join(users as string, name)]));
    // A path that goes up and comes back, as `../app/src` does, stays in the copy.
    if (users) links.set(basename(usersInner), basename(inner));
    links.delete(basename(inner));
    for (const name of readdirSync(ours).filter((it) => it !== basename(inner))) {
      const target = ignoring(["EINVAL"], () => readlinkSync(join(ours, name)));
      if (target && target === links.get(name)) links.delete(name);
      else removeFolder(join(ours, name));
    }
    for (const [name, target] of links) symlinkSync(target, join(ours, name));
  }
}
