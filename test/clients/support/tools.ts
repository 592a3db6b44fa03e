import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { PROJECT } from "../../support/sandbox.ts";

/** The path of something that setup.sh installs. */
export function installed(path) {
  const found = resolve(PROJECT, process.env.DOMESTIQUE_TOOLS || ".cache/tools", path);
  if (!existsSync(found)) throw new Error(`${found} is missing. Run: bash test/clients/setup.sh`);
  return found;
}
