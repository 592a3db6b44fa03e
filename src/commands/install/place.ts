// Which folder a command works on, and what to call it.
import { relative, resolve } from "node:path";
import { findRepository } from "../../git/repository.ts";
import { hasInstall, nearestInstall } from "../../project/locate.ts";

/** The way up to this repo's install, from a folder that has none. */
export function installAbove(folder = "."): string | undefined {
  if (hasInstall(folder) || !findRepository(resolve(folder))) return undefined;
  const root = nearestInstall(folder);
  return root && (relative(".", root) || ".");
}

/** A command that writes acts on its folder alone, so from a subfolder it can only show the way. */
export function pointerUp(folder: string | undefined, command: (root: string) => string): string {
  const root = installAbove(folder);
  return root ? ` For the install above it, run \`domestique ${command(root)}\`` : "";
}

/** A sentence cannot end on `.` or `..`. */
export function placeName(folder: string | undefined): string {
  if (folder === undefined) return "your user folders";
  return /(?:^|\/)\.\.?$/.test(folder) ? resolve(folder) : folder;
}
