import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { readableTranscript } from "../../agents/transcript.ts";
import { repositoryAt } from "../../engine/git/repo.ts";
import { type RunFolder, RunLog } from "../../engine/records/log.ts";
import { manifestOf } from "../../engine/records/manifest.ts";
import { terminalReport } from "../../engine/records/report.ts";
import { recordOf } from "../../engine/records/state.ts";
import { eventLines, viewOf } from "../../engine/records/view.ts";
import { gitAsync } from "../../git/run.ts";
import { ignoring } from "../../platform/errors.ts";
import { isTerminal, print, printable, printJson } from "../../platform/output.ts";
import { readTail } from "../../platform/supervise.ts";
import { findRun, isUnattended } from "./find.ts";

interface ShowFlags {
  json?: boolean;
  logs?: boolean;
  follow?: boolean;
  diff?: boolean;
  open?: boolean;
}

const MAX_LOG_BYTES = 4 * 2 ** 20;
const SUMMARY_BYTES = 2 ** 16;
const SUMMARY_LINES = 10;
const POLL_MS = 250;

const namesIn = (folder: string): string[] => ignoring(["ENOENT"], () => readdirSync(folder)) ?? [];

/** The logs of one task, or of the whole run, oldest first. */
function logsOf(runFolder: RunFolder, task?: string): string[] {
  const tasks = (task ? [task] : namesIn(runFolder.file("tasks"))).map((id) => runFolder.file(`tasks/${id}`));
  const logs = [...(task ? [] : [runFolder.path]), ...tasks].flatMap((folder) =>
    namesIn(folder).flatMap((name) => (name.endsWith(".log") ? join(folder, name) : [])),
  );
  const changed = new Map(logs.map((log) => [log, statSync(log, { throwIfNoEntry: false })?.mtimeMs ?? 0]));
  return logs.sort((a, b) => Number(changed.get(a)) - Number(changed.get(b)));
}

async function readable(log: string): Promise<string> {
  return (await readableTranscript(log)).trimEnd();
}

async function printLog(path: string, isWhole: boolean): Promise<void> {
  const most = isWhole ? MAX_LOG_BYTES : SUMMARY_BYTES;
  const tail = readTail(path, most);
  const text = await readable(statSync(path).size > most ? tail.slice(tail.indexOf("\n") + 1) : tail);
  if (text) print(`==> ${path} <==\n${isWhole ? text : text.split("\n").slice(-SUMMARY_LINES).join("\n")}\n`);
}

/** Reads the whole lines that each file has gained since it was last asked about. */
function newLinesReader(): (path: string) => string {
  const offsets = new Map<string, number>();
  return (path) => {
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    const known = offsets.get(path) ?? 0;
    if (size === known || !existsSync(path)) return "";
    // A log that has shrunk was started afresh.
    const from = Math.max(size < known ? 0 : known, size - MAX_LOG_BYTES);
    const bytes = Buffer.alloc(size - from);
    const descriptor = openSync(path, "r");
    readSync(descriptor, bytes, 0, bytes.length, from);
    closeSync(descriptor);
    const end = bytes.lastIndexOf("\n") + 1;
    offsets.set(path, from + end);
    return bytes.toString("utf8", 0, end);
  };
}

async function follow(runFolder: RunFolder, task?: string): Promise<void> {
  const [newLines, lineFor] = [newLinesReader(), eventLines()];
  const steps: string[] = [];
  const run = await RunLog.open(runFolder, (event, state) => {
    // Only the latest invocation is shown.
    if (event.type === "began") steps.length = 0;
    steps.push(...[lineFor(event, state) ?? []].flat());
  });
  for (let isRunning = true; isRunning; ) {
    isRunning = runFolder.runningAs() !== undefined;
    run.catchUp();
    if (steps.length > 0 && !task) print(printable(steps.splice(0).join("\n")));
    for (const log of logsOf(runFolder, task)) {
      const lines = newLines(log);
      const owner = dirname(log) === runFolder.path ? "" : `${basename(dirname(log))} `;
      const text = lines && (await readable(lines));
      if (text) print(text.replace(/^/gm, `  [${owner}${basename(log, ".log")}] `));
    }
    if (isRunning) await setTimeout(POLL_MS);
  }
}

/** A task's commits, and its work that has not landed. With no task, those of each in turn. */
async function printDiff({ state, folder }: RunLog, task?: string): Promise<void> {
  const commits = (task ? [task] : state.keys).flatMap((key) => {
    const { life, keptRef } = recordOf(state, key);
    const unlanded = life.work?.paths.length ? life.work.commit : !life.landing && keptRef;
    return [...life.commits.map(({ sha }) => sha), ...(unlanded ? [unlanded] : [])];
  });
  const colour = `--color=${(await isTerminal()) && !process.env.NO_COLOR ? "always" : "never"}`;
  const args = ["show", colour, "--no-ext-diff", "--ignore-missing", "--patch-with-stat", ...commits, "--"];
  const diff = commits.length > 0 ? await gitAsync(folder.repo.top, args) : "";
  print(diff.replace(/\n$/, "") || `${task ? "That task" : folder.name} has changed nothing yet.`);
}

export async function showRun(name: string | undefined, id: string | undefined, flags: ShowFlags): Promise<void> {
  const run = await findRun(repositoryAt(process.cwd()), name, isUnattended);
  const runFolder = run.folder;
  const task = id === undefined ? undefined : run.keyOf(id);
  if (flags.diff) return printDiff(run, task);
  if (flags.follow && flags.json) while (runFolder.runningAs()) await setTimeout(POLL_MS);
  else if (flags.follow) await follow(runFolder, task);
  const latest = flags.follow ? await RunLog.open(runFolder) : run;
  if (flags.open) await (await import("./open.ts")).openPage(latest, task, flags);
  if (flags.open && !flags.json) return;
  const view = viewOf(latest);
  const shown = { ...view, tasks: view.tasks.filter(({ key }) => !task || key === task) };
  if (flags.json) return printJson(manifestOf(shown));
  print(`${terminalReport(shown)}\n`);
  if (flags.follow) return;
  for (const log of logsOf(runFolder, task)) await printLog(log, Boolean(flags.logs || task));
}
