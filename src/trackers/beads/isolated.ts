import { mkdtempSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { INTERRUPTS, readTail, runChild } from "../../platform/supervise.ts";

export interface Outcome {
  failed: boolean;
  output: string;
  /** Why it failed, without the progress that it printed first. */
  complaint: string;
}

const TIMEOUT_MINUTES = 3;
const MAX_OUTPUT_BYTES = 2 ** 16;
const ENDINGS = { abort: "It was interrupted.", timeout: `It did not finish in ${TIMEOUT_MINUTES} minutes.` };

/**
 * Runs bd in `root`, where it finds no git repository: so it cannot commit, stage, or change git's config and hooks.
 * An interrupt ends bd alone and comes back as a failure, which lets the caller clean up.
 */
export async function runIsolated(root: string, args: string[]): Promise<Outcome> {
  const scratch = mkdtempSync(join(tmpdir(), "domestique-bd-"));
  const [logFile, outputFile] = [join(scratch, "stderr"), join(scratch, "stdout")];
  const env = {
    GIT_DIR: devNull,
    // Naming the folder also stops bd from running `git init`.
    BEADS_DIR: join(root, ".beads"),
    BEADS_DB: undefined,
    BD_NON_INTERACTIVE: "1",
    // Both bd's metrics and Dolt's settings would otherwise be written to the home directory.
    BD_DISABLE_METRICS: "1",
    DOLT_ROOT_PATH: scratch,
  };
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  try {
    const limits = { timeoutMs: TIMEOUT_MINUTES * 60_000, signal: interrupted.signal };
    const { exitCode, endedBy } = await runChild(["bd", ...args], { cwd: root, env, logFile, outputFile, ...limits });
    const read = (path: string): string => stripVTControlCharacters(readTail(path, MAX_OUTPUT_BYTES)).trim();
    const [stdout, stderr] = [read(outputFile), read(logFile)];
    const complaint = endedBy ? ENDINGS[endedBy] : stderr || stdout || `It exited with ${exitCode}, and said nothing.`;
    return { failed: exitCode !== 0 || endedBy !== undefined, output: `${stdout}\n${stderr}`, complaint };
  } finally {
    for (const signal of INTERRUPTS) process.off(signal, interrupt);
    rmSync(scratch, { recursive: true, force: true });
  }
}
