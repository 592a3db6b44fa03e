// The one way to run `bd`.
import { devNull } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { type ExecOptions, exec, failureText } from "../../platform/exec.ts";
import { withInterrupts } from "../../platform/interrupts.ts";
import { withTempFolder } from "../../platform/temp.ts";
import { FOLDER } from "./folder.ts";

/** npm 12 skips the script that downloads bd unless it is allowed. */
export const INSTALL_COMMAND =
  process.platform === "darwin" ? "brew install beads" : "npm install -g --allow-scripts=@beads/bd @beads/bd";

export interface BdResult {
  failed: boolean;
  isMissing: boolean;
  stdout: string;
  stderr: string;
  /** Why it failed, in bd's own words. */
  complaint: string;
}

/** Left alone, bd would start a database server that outlives us. */
export const PASSIVE = { env: { BEADS_DOLT_AUTO_START: "0", BD_DISABLE_METRICS: "1" }, timeoutMs: 30_000 };
/** Shows whether the database can be read. */
export const READ_ONE = ["--readonly", "list", "--json", "-n", "1"];

const TIMEOUT_MS = 120_000;

/** Leaves out bd's standing advice to run `bd init`, which would commit whatever is staged. */
function complaintIn(stdout: string, printed: string): string {
  const fromJson = /"error":\s*("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[\da-f]{4})*")/i.exec(stdout)?.[1];
  return (fromJson ? String(JSON.parse(fromJson)) : printed)
    .replace(/^.*beads\.role.*\n?/gm, "")
    .replace(/['`]bd init['`]/g, "`domestique --with-beads`")
    .trim();
}

export async function runBd(folder: string, args: string[], options: ExecOptions = {}): Promise<BdResult> {
  // From 1.0.3, bd would stage its export in the user's checkout after each change.
  const env = { BD_NON_INTERACTIVE: "1", BD_EXPORT_GIT_ADD: "false", ...options.env };
  const result = await exec("bd", args, { timeoutMs: TIMEOUT_MS, ...options, cwd: folder, env, mayLeaveDaemon: true });
  const [stdout, stderr] = [stripVTControlCharacters(result.stdout), stripVTControlCharacters(result.stderr)];
  const failed = result.exitCode !== 0;
  const complaint = failed ? complaintIn(stdout, failureText({ ...result, stdout, stderr })) || stdout.trim() : "";
  return { failed, isMissing: result.failure === "missing", stdout, stderr, complaint };
}

/**
 * Runs bd in `root`, where it finds no git repository: so it cannot commit, stage, or change git's config and hooks.
 * An interrupt ends bd alone and comes back as a failure, which lets the caller clean up.
 */
export function runWithoutGit(root: string, args: string[]): Promise<BdResult> {
  return withTempFolder((scratch) => {
    const env = {
      GIT_DIR: devNull,
      // Naming the folder also stops bd from running `git init`.
      BEADS_DIR: join(root, FOLDER),
      BEADS_DB: undefined,
      // Both bd's metrics and Dolt's settings would otherwise be written to the home directory.
      BD_DISABLE_METRICS: "1",
      DOLT_ROOT_PATH: scratch,
    };
    return withInterrupts((signal) => runBd(root, args, { env, signal, timeoutMs: 180_000 }));
  });
}
