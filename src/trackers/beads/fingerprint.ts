import { digest } from "../../git/fingerprint.ts";
import { runBd } from "./bd.ts";
import { findDatabaseFolder } from "./folder.ts";

export async function beadsFingerprint(root: string): Promise<string | undefined> {
  if (!findDatabaseFolder(root)) return undefined;
  const { failed, stdout } = await runBd(root, ["export"], { timeoutMs: 15_000 });
  return failed ? undefined : digest(stdout.split("\n").sort().join("\n"));
}
