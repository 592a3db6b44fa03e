import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../git/fingerprint.ts";

/** A hash of the beads in the project at `root`. Undefined if it has none, or if they cannot be read. */
export function beadsFingerprint(root: string): string | undefined {
  if (!existsSync(join(root, ".beads"))) return undefined;
  const { status, stdout, error } = spawnSync("bd", ["export"], {
    cwd: root,
    stdio: ["ignore", "pipe", "ignore"],
    encoding: "utf8",
    timeout: 15_000,
    maxBuffer: 2 ** 29,
  });
  if (status === 0 && !error) return digest(stdout.split("\n").sort().join("\n"));
  return undefined;
}
