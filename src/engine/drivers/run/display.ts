// Shows a run's events as they happen: in a live table on a terminal, and as a line for each step anywhere else.
import { ignoring } from "../../../platform/errors.ts";
import { columns, isTerminal, palette, print, printable, printError, warn } from "../../../platform/output.ts";
import type { RunLog } from "../../records/log.ts";
import { describeSpend } from "../../records/report.ts";
import type { TaskView } from "../../records/view.ts";
import { eventLines, viewOfTask } from "../../records/view.ts";
import { describeDuration, oneLine, shortTitle } from "../../text.ts";

export interface RunDisplay {
  say(text: string): void;
  /** What an agent is doing this moment, such as "Edit src/a.ts". It is too fleeting for the log. */
  showActivity(key: string, activity: string): void;
  /** Stops drawing, until the next task starts. */
  pause(): void;
}

const REDRAW_MS = 200;

/** With `--json`, standard output is left free. */
export async function openDisplay(log: RunLog, json: boolean): Promise<RunDisplay> {
  if (!json && process.env.TERM !== "dumb" && (await isTerminal())) return liveTable(log);
  const say = unlessClosed(json ? printError : print);
  const lineFor = eventLines();
  log.listen((event) => {
    const line = lineFor(event, log.state);
    if (line !== undefined) (event.type === "warned" ? unlessClosed(printError) : say)(line);
  });
  return { say, showActivity() {}, pause() {} };
}

/** A terminal or pipe that has closed must not end the run. */
function unlessClosed(write: (text: string) => void): (text: string) => void {
  return (text) => ignoring(["EPIPE", "EIO", "EBADF", "EAGAIN", "ENOSPC"], () => write(printable(text)));
}

async function liveTable(log: RunLog): Promise<RunDisplay> {
  const [{ createLogUpdate }, colours] = await Promise.all([import("log-update"), palette()]);
  process.stdout.on("error", () => {});
  // A terminal that does not know its size says zero, in which nothing would fit.
  const screen = Object.create(process.stdout, {
    rows: { get: () => process.stdout.rows || 24 },
    columns: { get: () => process.stdout.columns || 80 },
    write: { value: (text: string) => process.stdout.write(text) },
  });
  const logUpdate = createLogUpdate(screen, { showCursor: true });
  const activities = new Map<string, string>();
  let wait = { cause: "", until: 0 };
  let timer: NodeJS.Timeout | undefined;

  const cellsOf = ({ key, id, title, status, step, reason, spend, record }: TaskView): string[] => [
    `${id}: ${shortTitle(title, Math.max(12, screen.columns / 5))}`,
    status,
    describeDuration(record.seconds + (Date.now() - (record.activeAt ?? Date.now())) / 1000),
    describeSpend(spend),
    oneLine(step ? [step, activities.get(key)].filter(Boolean).join(": ") : (reason ?? "")),
  ];
  /** When the rows do not all fit, those with the lowest rank are shown. */
  const rankOf = ({ step, isDone, record }: TaskView): number =>
    step ? 0 : record.life.phase === "parked" ? 1 : isDone ? 3 : 2;
  const draw = (): void => {
    const all = log.state.keys.map((key) => viewOfTask(log.state, key));
    const room = Math.max(3, screen.rows - 4);
    const visible = all.length > room ? all.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, room) : all;
    const fit = (line: string): string => line.slice(0, screen.columns);
    const [heading = "", ...lines] = columns([["TASK", "STATE", "TIME", "SPEND", ""], ...visible.map(cellsOf)]);
    const colourByRank = [colours.cyan, colours.red, colours.dim, colours.green];
    const table = visible.map((task, at) => colourByRank[rankOf(task)]?.(fit(lines[at] ?? "")));
    const left = Math.ceil((wait.until - Date.now()) / 1000);
    const countdown = left > 0 ? [colours.yellow(fit(`Waiting ${describeDuration(left)}. ${wait.cause}`))] : [];
    const total = `${all.filter(({ isDone }) => isDone).length} of ${all.length} done. Spend: ${describeSpend(log.state.spend)}`;
    logUpdate([colours.bold(heading), ...table, fit(total), ...countdown].join("\n"));
  };
  const aboveTable = (write: (text: string) => void): ((text: string) => void) =>
    unlessClosed((text) => {
      if (timer) logUpdate.clear();
      write(text);
    });

  log.listen((event) => {
    if (event.type === "said") aboveTable(print)(event.text);
    if (event.type === "warned") aboveTable(warn)(event.text);
    if (event.type === "waiting") wait = event;
    if ("key" in event) activities.delete(event.key);
    // Until a task starts, questions and the schedule have the screen.
    if (["waiting", "started", "built", "launched"].includes(event.type) && log.state.keys.length > 0)
      timer ??= setInterval(draw, REDRAW_MS);
  });
  return {
    say: aboveTable(print),
    showActivity: (key, activity) => void activities.set(key, activity),
    pause() {
      if (!timer) return;
      clearInterval(timer);
      timer = undefined;
      wait = { cause: "", until: 0 };
      draw();
      logUpdate.done();
    },
  };
}
