import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execSync } from "./exec.ts";

export function removeFolder(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // Some tools leave read-only folders behind.
    execSync("chmod", ["-R", "u+rwX", path]);
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Gives `use` the real path of a new private folder, and removes the folder afterwards. */
export async function withTempFolder<Result>(
  use: (folder: string) => Result | Promise<Result>,
  parent = tmpdir(),
): Promise<Result> {
  const folder = realpathSync.native(mkdtempSync(join(parent, "domestique-")));
  try {
    return await use(folder);
  } finally {
    removeFolder(folder);
  }
}
