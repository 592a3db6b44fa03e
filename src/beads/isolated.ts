import { accessSync, constants, mkdtempSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";

export interface Outcome {
  failed: boolean;
  output: string;
  /** Why it failed, without the progress that it printed first. */
  complaint: string;
}

const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export function isBdOnPath(): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((folder) => {
    try {
      accessSync(join(folder, "bd"), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/**
 * Runs bd in `root`, where it finds no git repository: so it cannot commit, stage, or change git's config and hooks.
 * An interrupt ends bd alone and comes back as a failure, which lets the caller clean up.
 */
export async function runIsolated(root: string, args: string[]): Promise<Outcome> {
  const doltHome = mkdtempSync(join(tmpdir(), "domestique-dolt-"));
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  const { failed, all, stderr, shortMessage } = await execa("bd", args, {
    cwd: root,
    env: {
      GIT_DIR: devNull,
      // Naming the folder also stops bd from running `git init`.
      BEADS_DIR: join(root, ".beads"),
      BEADS_DB: undefined,
      BD_NON_INTERACTIVE: "1",
      // Both bd's metrics and Dolt's settings would otherwise be written to the home directory.
      BD_DISABLE_METRICS: "1",
      DOLT_ROOT_PATH: doltHome,
    },
    stdin: "ignore",
    all: true,
    reject: false,
    cancelSignal: interrupted.signal,
  });
  for (const signal of INTERRUPTS) process.off(signal, interrupt);
  rmSync(doltHome, { recursive: true, force: true });
  const output = all ?? "";
  return { failed, output, complaint: stripVTControlCharacters(stderr || output || shortMessage || "").trim() };
}
