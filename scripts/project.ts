import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

export const PROJECT: string = join(import.meta.dirname, "..");
export const BINARY: string = join(PROJECT, "dist/domestique");
export const BYTECODE_BINARY: string = join(PROJECT, "dist/bytecode/domestique");
export const NODE_BUNDLE: string = join(PROJECT, "dist/npm");

/** Installs an npm package under `prefix`, apart from the project's own and for any platform. Returns its folder. */
export function installPackage(name: string, version: string, prefix: string): string {
  const folder = join(prefix, "node_modules", name);
  const flags = ["--prefix", prefix, "--force", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  if (!existsSync(folder))
    execFileSync("npm", ["install", ...flags, `${name}@${version}`], { stdio: ["ignore", 2, 2] });
  return folder;
}
