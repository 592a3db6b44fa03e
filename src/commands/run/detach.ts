import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { RunRequest } from "../../engine/drivers/run/run.ts";
import { repositoryAt } from "../../engine/git/repo.ts";
import { RunFolder, RunLog } from "../../engine/records/log.ts";
import type { RunState } from "../../engine/records/state.ts";
import { startDetached } from "../../platform/detached.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { print, printJson } from "../../platform/output.ts";

const MARK = "DOMESTIQUE_DETACHED";
const POLL_MS = 50;
/** A slow install or suite should not hold the terminal for longer. */
const MAX_WAIT_MS = 120_000;

/** Whether this is the background process. Its own children must not think so too. */
export function isDetached(): boolean {
  const isMarked = MARK in process.env;
  delete process.env[MARK];
  return isMarked;
}

/**
 * Repeats this command in a session of its own. It waits until the run has tried the project's commands, so that a
 * refusal is still seen.
 */
export async function detach(
  request: RunRequest,
  { cwd, input, json }: { cwd: string; input?: string; json?: boolean },
): Promise<ExitCode> {
  const folder = new RunFolder(repositoryAt(request.folder), request.name);
  const pid = folder.runningAs();
  if (pid) throw folder.alreadyRunning(pid);
  mkdirSync(folder.path, { recursive: true });
  const logFile = folder.file("detached.txt");
  const log = openSync(logFile, "w", 0o600);
  // The compiled binary is its own script. The npm package has Node run one.
  const args = process.argv.slice(process.versions.bun ? 2 : 1);
  const child = startDetached(process.execPath, args, { cwd, env: { [MARK]: "1" }, input, errors: log });
  closeSync(log);

  const isRunning = (): boolean => child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  const waitEnds = Date.now() + MAX_WAIT_MS;
  /** The run's state, once it is this child that writes it. */
  let state: RunState | undefined;
  for (let wasRunning = true; wasRunning && !(state && (state.isTried || Date.now() > waitEnds)); ) {
    await setTimeout(POLL_MS);
    wasRunning = isRunning();
    const latest = (await RunLog.open(folder)).state;
    state = latest.invocation?.pid === child.pid ? latest : undefined;
  }
  const { name } = folder;
  if (!state || (child.exitCode && !state.isTried)) {
    const said = state?.result?.reason ?? readFileSync(logFile, "utf8").trimEnd();
    throw new UserError(`${name} did not start:\n${said}`, (child.exitCode || Exit.failed) as ExitCode);
  }
  if (json) printJson({ arc_id: name, outcome: "running", pid: child.pid });
  else {
    const hints = [`Watch it: domestique runs show ${name} --follow`, `Stop it:  domestique runs stop ${name}`];
    print([`${name} is running in the background, as process ${child.pid}.`, ...hints].join("\n"));
  }
  return Exit.done;
}
