import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ignoring } from "./errors.ts";

/** A file's text, or undefined if there is no such file. */
export function readIfExists(path: string, encoding: "utf8" | "latin1" = "utf8"): string | undefined {
  // Asking first is several times faster than catching the error.
  return existsSync(path) ? ignoring(["ENOENT"], () => readFileSync(path, encoding)) : undefined;
}

/** The real path of a folder, or undefined if it is none. */
export function realFolder(path: string): string | undefined {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? realpathSync.native(path) : undefined;
}

/** A path with the links resolved in as much of it as exists. */
export function realPathSoFar(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPathSoFar(dirname(path)), basename(path));
}

/** Whether an absolute path is `folder` or below it. */
export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}
