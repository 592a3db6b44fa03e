import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { readableTranscript } from "../../agents/transcript.ts";
import { repositoryAt } from "../../engine/git/repo.ts";
import { terminalReport } from "../../engine/output/report.ts";
import { PROGRESS_LOG, type RunStore } from "../../engine/records/store.ts";
import { ignoring, UserError } from "../../platform/errors.ts";
import { print, printJson } from "../../platform/output.ts";
import { readTail } from "../../platform/supervise.ts";
import { findRun } from "./find.ts";

interface ShowFlags {
  json?: boolean;
  logs?: boolean;
  follow?: boolean;
}

const MAX_LOG_BYTES = 4 * 2 ** 20;
const SUMMARY_BYTES = 2 ** 16;
const SUMMARY_LINES = 10;
const POLL_MS = 250;

const namesIn = (folder: string): string[] => ignoring(["ENOENT"], () => readdirSync(folder)) ?? [];

/** The logs of one task, or of the whole run, oldest first. */
function logsOf(store: RunStore, task?: string): string[] {
  const tasks = (task ? [task] : namesIn(store.path("tasks"))).map((id) => store.path(`tasks/${id}`));
  const logs = [...(task ? [] : [store.folder]), ...tasks].flatMap((folder) =>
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

async function follow(store: RunStore, task?: string): Promise<void> {
  const newLines = newLinesReader();
  for (let isRunning = true; isRunning; ) {
    isRunning = store.runningAs() !== undefined;
    const steps = task ? "" : newLines(store.path(PROGRESS_LOG)).trimEnd();
    if (steps) print(steps);
    for (const log of logsOf(store, task)) {
      const lines = newLines(log);
      const owner = dirname(log) === store.folder ? "" : `${basename(dirname(log))} `;
      const text = lines && (await readable(lines));
      if (text) print(text.replace(/^/gm, `  [${owner}${basename(log, ".log")}] `));
    }
    if (isRunning) await setTimeout(POLL_MS);
  }
}

export async function showRun(name: string | undefined, task: string | undefined, flags: ShowFlags): Promise<void> {
  const repo = repositoryAt(process.cwd());
  let { store, manifest } = await findRun(repo, name);
  if (task && !manifest.slices.some(({ slice_id }) => slice_id === task))
    throw new UserError(`${store.name} has no task ${task}. Leave it out to see them all.`);
  if (flags.follow) {
    if (flags.json) while (store.runningAs()) await setTimeout(POLL_MS);
    else await follow(store, task);
    ({ manifest } = await findRun(repo, store.name));
  }
  const shown = { ...manifest, slices: manifest.slices.filter(({ slice_id }) => !task || slice_id === task) };
  if (flags.json) return printJson(shown);
  print(`${terminalReport(shown)}\n`);
  if (flags.follow) return;
  for (const log of logsOf(store, task)) await printLog(log, Boolean(flags.logs || task));
}
