import { appendFileSync } from "node:fs";
import { columns, isTerminal, palette, print, printable, printError, warn } from "../../platform/output.ts";
import type { SpendLedger } from "../records/ledger.ts";
import { isDone, isParked, type TaskRecord } from "../records/manifest.ts";
import { describeDuration, describeSpend, describeState, describeTime, oneLine } from "./text.ts";

export interface RunDisplay {
  say(line: string): void;
  warn(text: string): void;
  /** `step` is what a running task has begun, such as "reviewing". */
  show(record: TaskRecord, step?: string): void;
  /** What an agent is doing this moment, such as "Edit src/a.ts". */
  showActivity(id: string, activity: string): void;
  showWait(cause: string, until: number): void;
  /** Stops drawing, until the next task is shown. */
  pause(): void;
}

/** A live table on a terminal, and a line for each step anywhere else. With `--json`, standard output is left free. */
export async function openDisplay(json: boolean, ledger: SpendLedger): Promise<RunDisplay> {
  const live = !json && process.env.TERM !== "dumb" && (await isTerminal());
  return live ? liveTable(ledger) : plainLines(json ? printError : print, warn);
}

/** The same display, which also writes its lines to a file for `runs show --follow`. */
export function withLogFile(display: RunDisplay, file: () => string | undefined): RunDisplay {
  const write = (text: string): void => {
    const path = file();
    if (path) appendFileSync(path, `${text}\n`);
  };
  const both = [plainLines(write, (text) => write(`Warning: ${text}`)), display];
  const toBoth = (action: (it: RunDisplay) => void): void => {
    for (const it of both) {
      try {
        action(it);
      } catch {
        // A terminal or pipe that has closed must not end the run.
      }
    }
  };
  return {
    say: (line) => toBoth((it) => it.say(line)),
    warn: (text) => toBoth((it) => it.warn(text)),
    show: (record, step) => toBoth((it) => it.show(record, step)),
    showActivity: (id, activity) => toBoth((it) => it.showActivity(id, activity)),
    showWait: (cause, until) => toBoth((it) => it.showWait(cause, until)),
    pause: () => toBoth((it) => it.pause()),
  };
}

function plainLines(write: (line: string) => void, writeWarning: (text: string) => void): RunDisplay {
  const shown = new Map<string, string>();
  const say = (line: string): void => write(printable(line));
  return {
    say,
    warn: writeWarning,
    pause() {},
    showActivity() {},
    showWait: (cause, until) =>
      say(
        `Waiting ${describeDuration(Math.ceil((until - Date.now()) / 1000))}, until ${describeTime(until)}. ${cause}`,
      ),
    show({ slice_id, state, reason }, step) {
      if (state === "running" || state === "queued" ? !step : state === "pending" && !reason) return;
      const line = `${slice_id}: ${oneLine(step ?? (reason ? `${describeState(state)}: ${reason}` : describeState(state)))}`;
      if (shown.get(slice_id) !== line) say(line);
      shown.set(slice_id, line);
    },
  };
}

interface TableRow {
  record: TaskRecord;
  step?: string;
  activity?: string;
  shownAt: number;
}

const REDRAW_MS = 200;

function isActive({ state }: TaskRecord): boolean {
  return state === "running" || state === "queued";
}

function cellsOf({ record, step, activity, shownAt }: TableRow): string[] {
  const seconds = record.seconds + (isActive(record) ? (Date.now() - shownAt) / 1000 : 0);
  const doing = isActive(record) ? [step, activity].filter(Boolean).join(": ") : record.reason;
  return [
    record.slice_id,
    describeState(record.state),
    describeDuration(seconds),
    describeSpend(record),
    oneLine(doing ?? ""),
  ];
}

/** When the rows do not all fit, those with the lowest rank are shown. */
function rankOf({ record }: TableRow): number {
  return isActive(record) ? 0 : isParked(record) ? 1 : isDone(record) ? 3 : 2;
}

async function liveTable(ledger: SpendLedger): Promise<RunDisplay> {
  const [{ createLogUpdate }, colours] = await Promise.all([import("log-update"), palette()]);
  process.stdout.on("error", () => {});
  // A terminal that does not know its size says zero, in which nothing would fit.
  const screen = Object.create(process.stdout, {
    rows: { get: () => process.stdout.rows || 24 },
    columns: { get: () => process.stdout.columns || 80 },
    write: { value: (text: string) => process.stdout.write(text) },
  });
  const logUpdate = createLogUpdate(screen, { showCursor: true });
  const rows = new Map<string, TableRow>();
  let wait = { cause: "", until: 0 };
  let timer: NodeJS.Timeout | undefined;

  const draw = (): void => {
    const all = [...rows.values()];
    const room = Math.max(3, screen.rows - 4);
    const visible = all.length > room ? all.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, room) : all;
    const fit = (line: string): string => line.slice(0, screen.columns);
    const [heading = "", ...lines] = columns([["TASK", "STATE", "TIME", "SPEND", ""], ...visible.map(cellsOf)]);
    const colourByRank = [colours.cyan, colours.red, colours.dim, colours.green];
    const table = visible.map((row, at) => colourByRank[rankOf(row)]?.(fit(lines[at] ?? "")));
    const done = all.filter(({ record }) => isDone(record)).length;
    const left = Math.ceil((wait.until - Date.now()) / 1000);
    const countdown = left > 0 ? [colours.yellow(fit(`Waiting ${describeDuration(left)}. ${wait.cause}`))] : [];
    const total = fit(`${done} of ${all.length} done. Spend: ${describeSpend(ledger.totals())}`);
    logUpdate([colours.bold(heading), ...table, total, ...countdown].join("\n"));
  };
  const keepDrawing = (): void => {
    timer ??= setInterval(draw, REDRAW_MS);
  };
  const aboveTable = (write: (text: string) => void) => (text: string) => {
    if (timer) logUpdate.clear();
    write(printable(text));
  };
  return {
    say: aboveTable(print),
    warn: aboveTable(warn),
    show(record, step) {
      const earlier = rows.get(record.slice_id);
      rows.set(record.slice_id, { ...(step ? { step } : earlier), record, shownAt: Date.now() });
      // Until a task starts, questions and the schedule have the screen.
      if (isActive(record)) keepDrawing();
    },
    showActivity(id, activity) {
      const row = rows.get(id);
      if (row) row.activity = activity;
    },
    showWait(cause, until) {
      wait = { cause, until };
      keepDrawing();
    },
    pause() {
      if (!timer) return;
      clearInterval(timer);
      timer = undefined;
      wait.until = 0;
      draw();
      logUpdate.done();
    },
  };
}
