import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { repositoryAt } from "../../engine/git/repo.ts";
import type { RunManifest } from "../../engine/records/manifest.ts";
import { readRunState } from "../../engine/records/run-state.ts";
import { RunStore } from "../../engine/records/store.ts";
import type { RunSource } from "../../engine/sources/source.ts";
import { startDetached } from "../../platform/detached.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { print, printJson } from "../../platform/output.ts";

const MARK = "DOMESTIQUE_DETACHED";
const POLL_MS = 20;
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
  source: RunSource,
  { cwd, input, json }: { cwd: string; input?: string; json?: boolean },
): Promise<ExitCode> {
  const store = await RunStore.open(repositoryAt(source.folder), source.name);
  store.requireIdle();
  const logFile = store.file("detached.txt");
  const log = openSync(logFile, "w", 0o600);
  // The compiled binary is its own script. The npm package has Node run one.
  const args = process.argv.slice(process.versions.bun ? 2 : 1);
  const child = startDetached(process.execPath, args, { cwd, env: { [MARK]: "1" }, input, errors: log });
  closeSync(log);

  const hasBegun = (): boolean => readRunState(store)?.pid === child.pid && existsSync(store.path("manifest.json"));
  const isReady = (): boolean => readRunState(store)?.readyPid === child.pid;
  const isRunning = (): boolean => child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  const waitEnds = Date.now() + MAX_WAIT_MS;
  while (isRunning() && !(hasBegun() && (isReady() || Date.now() > waitEnds))) await setTimeout(POLL_MS);
  if (!hasBegun() || (child.exitCode && !isReady())) {
    const reason = hasBegun() && store.read<RunManifest>("manifest.json")?.stop_reason;
    const said = reason || readFileSync(logFile, "utf8").trimEnd();
    throw new UserError(`${store.name} did not start:\n${said}`, (child.exitCode || Exit.failed) as ExitCode);
  }
  const { name } = store;
  if (json) printJson({ arc_id: name, outcome: "running", pid: child.pid });
  else {
    const hints = [`Watch it: domestique runs show ${name} --follow`, `Stop it:  domestique runs stop ${name}`];
    print([`${name} is running in the background, as process ${child.pid}.`, ...hints].join("\n"));
  }
  return Exit.done;
}
