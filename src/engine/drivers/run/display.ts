// Shows runs as they go: in a live table on a terminal, and as a line for each step anywhere else.
import { ignoring } from "../../../platform/errors.ts";
import { columns, isTerminal, palette, print, printable, printError, warn } from "../../../platform/output.ts";
import type { RunLog } from "../../records/log.ts";
import { describeSpend } from "../../records/report.ts";
import { NO_SPEND, sumOfSpend } from "../../records/state.ts";
import type { TaskView } from "../../records/view.ts";
import { describeActivity, eventLines, questionIn, secondsOf, viewOfTask, waitedFor } from "../../records/view.ts";
import { describeDuration, oneLine, shortTitle } from "../../text.ts";

/** One run's part of the screen. */
export interface RunDisplay {
  /** What an agent is doing this moment, such as "Edit src/a.ts". It is too fleeting for the log. */
  showActivity(key: string, activity: string): void;
}

export interface RunScreen {
  show(log: RunLog): RunDisplay;
  /** The run of that name has ended. */
  forget(name: string): void;
  say(text: string): void;
  /** Stops drawing, until the next step starts. */
  pause(): void;
  /** Draws nothing while the user is asked something. */
  whilePaused<Result>(ask: () => Promise<Result>): Promise<Result>;
}

interface ScreenOptions {
  /** Standard output is then left free. */
  json: boolean;
  namesRuns: boolean;
}

const REDRAW_MS = 200;
/** With no table, a line says what is being waited for after this long a silence. */
const SILENCE_MS = 60_000;

export async function openScreen(options: ScreenOptions): Promise<RunScreen> {
  const hasTable = !options.json && process.env.TERM !== "dumb" && (await isTerminal());
  return hasTable ? liveTable(options) : lines(options);
}

/** A terminal or pipe that has closed must not end the run. */
function unlessClosed(write: (text: string) => void): (text: string) => void {
  return (text) => ignoring(["EPIPE", "EIO", "EBADF", "EAGAIN", "ENOSPC"], () => write(printable(text)));
}

function named({ namesRuns }: ScreenOptions, { folder }: RunLog, text: string): string {
  return namesRuns ? text.replace(/^/gm, `[${folder.name}] `) : text;
}

function lines(options: ScreenOptions): RunScreen {
  const logs = new Map<string, RunLog>();
  const silence = setInterval(() => {
    for (const log of logs.values()) for (const line of waitedFor(log.state)) say(named(options, log, line));
  }, SILENCE_MS).unref();
  const say = unlessClosed((text) => {
    silence.refresh();
    (options.json ? printError : print)(text);
  });
  return {
    say,
    pause() {},
    whilePaused: (ask) => ask(),
    forget: (name) => void logs.delete(name),
    show(log) {
      const lineFor = eventLines();
      logs.set(log.folder.name, log);
      log.listen((event) => {
        const line = lineFor(event, log.state);
        if (line !== undefined) (event.type === "warned" ? unlessClosed(printError) : say)(named(options, log, line));
      });
      return { showActivity() {} };
    },
  };
}

interface ShownRun {
  log: RunLog;
  activities: Map<string, string>;
  wait?: { cause: string; until: number };
}

async function liveTable(options: ScreenOptions): Promise<RunScreen> {
  const [{ createLogUpdate }, colours] = await Promise.all([import("log-update"), palette()]);
  process.stdout.on("error", () => {});
  // A terminal that does not know its size says zero, in which nothing would fit.
  const screen = Object.create(process.stdout, {
    rows: { get: () => process.stdout.rows || 24 },
    columns: { get: () => process.stdout.columns || 80 },
    write: { value: (text: string) => process.stdout.write(text) },
  });
  const logUpdate = createLogUpdate(screen, { showCursor: true });
  const runs = new Map<string, ShownRun>();
  let timer: NodeJS.Timeout | undefined;
  let isAsking = false;

  const cellsOf = ({ log, activities }: ShownRun, task: TaskView): string[] => [
    named(options, log, `${task.id}: ${shortTitle(task.title, Math.max(12, screen.columns / 4))}`),
    task.status,
    describeDuration(secondsOf(task.record)),
    describeSpend(task.spend),
    oneLine(
      task.step
        ? [task.step, activities.get(task.key) ?? task.record.activity?.text].filter(Boolean).join(": ")
        : (task.reason ?? ""),
    ),
  ];
  /** When the rows do not all fit, those with the lowest rank are shown. */
  const rankOf = ({ step, isDone, record }: TaskView): number =>
    step ? 0 : record.life.phase === "parked" ? 1 : isDone ? 3 : 2;
  const footerOf = ({ log, wait }: ShownRun): string[] => {
    const left = Math.ceil(((wait?.until ?? 0) - Date.now()) / 1000);
    const countdown = left > 0 ? [`Waiting ${describeDuration(left)}. ${wait?.cause}`] : [];
    return [...describeActivity(log.state), ...countdown].map((line) => named(options, log, line));
  };
  const draw = (): void => {
    if (isAsking) return;
    const shown = [...runs.values()];
    const all = shown.flatMap((run) =>
      run.log.state.keys.map((key) => ({ run, task: viewOfTask(run.log.state, key) })),
    );
    const footer = shown.flatMap(footerOf).slice(0, screen.rows / 2);
    const room = Math.max(3, screen.rows - 3 - footer.length);
    const visible = all.length > room ? all.toSorted((a, b) => rankOf(a.task) - rankOf(b.task)).slice(0, room) : all;
    const fit = (line: string): string => line.slice(0, screen.columns);
    const rows = visible.map(({ run, task }) => cellsOf(run, task));
    const [heading = "", ...cells] = columns([["TASK", "STATE", "TIME", "SPEND", ""], ...rows]);
    const colourByRank = [colours.cyan, colours.red, colours.dim, colours.green];
    const table = visible.map(({ task }, at) => colourByRank[rankOf(task)]?.(fit(cells[at] ?? "")));
    const spend = describeSpend(shown.map(({ log }) => log.state.spend).reduce(sumOfSpend, NO_SPEND));
    const total = fit(`${all.filter(({ task }) => task.isDone).length} of ${all.length} done. Spend: ${spend}`);
    const tasks = all.length > 0 ? [colours.bold(heading), ...table, total] : [];
    logUpdate([...tasks, ...footer.map((line) => colours.yellow(fit(line)))].join("\n"));
  };
  const aboveTable = (write: (text: string) => void): ((text: string) => void) =>
    unlessClosed((text) => {
      if (timer) logUpdate.clear();
      write(text);
    });

  return {
    say: aboveTable(print),
    forget: (name) => void (options.namesRuns && runs.delete(name)),
    show(log) {
      const run: ShownRun = { log, activities: new Map() };
      runs.set(log.folder.name, run);
      log.listen((event) => {
        const said = event.type === "said" ? event.text : questionIn(event, log.state);
        if (said !== undefined) aboveTable(print)(named(options, log, said));
        if (event.type === "warned") aboveTable(warn)(named(options, log, event.text));
        if (event.type === "waiting") run.wait = event;
        if ("key" in event) run.activities.delete(event.key);
        // Until a step starts, questions and the schedule have the screen.
        if (["waiting", "doing", "started", "built"].includes(event.type)) timer ??= setInterval(draw, REDRAW_MS);
      });
      return { showActivity: (key, activity) => void run.activities.set(key, activity) };
    },
    whilePaused(ask) {
      logUpdate.clear();
      isAsking = true;
      return ask().finally(() => {
        isAsking = false;
      });
    },
    pause() {
      if (!timer) return;
      clearInterval(timer);
      timer = undefined;
      for (const run of runs.values()) run.wait = undefined;
      draw();
      logUpdate.done();
    },
  };
}
