import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { Batch } from "../../engine/drivers/run/batch.ts";
import { repositoryAt } from "../../engine/git/repo.ts";
import { RunFolder, RunLog } from "../../engine/records/log.ts";
import { startDetached } from "../../platform/detached.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { listed, print, printError, printJson } from "../../platform/output.ts";

const MARK = "DOMESTIQUE_DETACHED";
const POLL_MS = 50;
/** A slow install or suite should not hold the terminal for longer. */
const MAX_WAIT_MS = 120_000;

/** Whether this is the background process. Its own children must not think so too. */
export const IS_DETACHED: boolean = MARK in process.env;
delete process.env[MARK];

/**
 * Repeats this command in a session of its own. It waits until one of its runs has tried the project's commands, so
 * that a refusal is still seen.
 */
export async function detach(
  { requests, skipped }: Batch,
  { cwd, input, json }: { cwd: string; input?: string; json?: boolean },
): Promise<ExitCode> {
  const folders = requests.map(({ folder, name }) => new RunFolder(repositoryAt(folder), name));
  for (const folder of folders) {
    const pid = folder.runningAs();
    if (pid) throw folder.alreadyRunning(pid);
  }
  const [first] = folders as [RunFolder];
  mkdirSync(first.path, { recursive: true });
  const logFile = first.file("detached.txt");
  const log = openSync(logFile, "w", 0o600);
  // The compiled binary is its own script. The npm package has Node run one.
  const args = process.argv.slice(process.versions.bun ? 2 : 1);
  const child = startDetached(process.execPath, args, { cwd, env: { [MARK]: "1" }, input, errors: log });
  closeSync(log);

  const isRunning = (): boolean => child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  const waitEnds = Date.now() + MAX_WAIT_MS;
  /** The run that is furthest, of those whose log this child writes. */
  let run: RunLog | undefined;
  for (let wasRunning = true; wasRunning && !(run && (run.state.isTried || Date.now() > waitEnds)); ) {
    await setTimeout(POLL_MS);
    wasRunning = isRunning();
    const all = await Promise.all(folders.map((folder) => RunLog.open(folder)));
    const own = all.filter(({ state }) => state.invocation?.pid === child.pid);
    run = own.find(({ state }) => state.isTried) ?? own[0];
  }
  const said = readFileSync(logFile, "utf8").trimEnd();
  const names = folders.map(({ name }) => name);
  // Another command started the run in the same instant, and has taken the feedback.
  if (!run && child.exitCode === Exit.done) return Exit.done;
  if (!run || (child.exitCode && !run.state.isTried)) {
    const cause = run?.state.result?.reason ?? said;
    throw new UserError(`${listed(names)} did not start:\n${cause}`, (child.exitCode || Exit.failed) as ExitCode);
  }
  if (json) {
    const started = names.map((name) => ({ arc_id: name, outcome: "running", pid: child.pid }));
    printJson(skipped ? started : started[0]);
    return Exit.done;
  }
  if (skipped && said) printError(said);
  const { name } = run.folder;
  const lines = [
    ...(skipped ?? []).map((it) => `${it.name}: ${it.reason}`),
    names.length > 1
      ? `The command for ${listed(names)} is running in the background, as process ${child.pid}. \`domestique runs\` lists each once it starts.`
      : `${name} is running in the background, as process ${child.pid}.`,
    `Watch ${names.length > 1 ? "one" : "it"}: domestique runs show ${name} --follow`,
    `Stop ${names.length > 1 ? "all" : "it"}:  domestique runs stop ${name}`,
  ];
  print(lines.join("\n"));
  return Exit.done;
}
