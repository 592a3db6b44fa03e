import { stripVTControlCharacters } from "node:util";
import { columns, counted, isTerminal, palette, print, printError, warn } from "../../platform/output.ts";
import { isDone, type TaskRecord } from "../records.ts";
import type { Totals } from "../store.ts";

export interface Display {
  say(line: string): void;
  warn(text: string): void;
  /** `activity` is what a running task is doing. */
  show(record: TaskRecord, activity?: string): void;
  /** Stops drawing, until the next task is shown. */
  pause(): void;
}

/** Text from a model or a file name, made safe for one line of a terminal. */
export function oneLine(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

export function describeSpend({ calls, input_tokens, output_tokens, cost_usd }: Totals): string {
  const tokens = input_tokens === null ? [] : `${(input_tokens + (output_tokens ?? 0)).toLocaleString("en")} tokens`;
  return [counted(calls, "call"), tokens, cost_usd === null ? [] : `$${cost_usd.toFixed(2)}`].flat().join(", ");
}

/** A live table on a terminal, and a line for each step anywhere else. With `--json`, standard output is left free. */
export async function openDisplay(json: boolean): Promise<Display> {
  const live = !json && process.env.TERM !== "dumb" && (await isTerminal());
  return live ? liveTable() : plainLines(json ? printError : print);
}

function plainLines(say: (line: string) => void): Display {
  const shown = new Map<string, string>();
  return {
    say,
    warn,
    pause() {},
    show({ slice_id, state, reason }, activity) {
      if (state === "running" ? !activity : state === "committed" || (state === "pending" && !reason)) return;
      const line = `${slice_id}: ${oneLine(activity ?? (reason ? `${state}: ${reason}` : state))}`;
      if (shown.get(slice_id) !== line) say(line);
      shown.set(slice_id, line);
    },
  };
}

async function liveTable(): Promise<Display> {
  const [{ createLogUpdate }, colours] = await Promise.all([import("log-update"), palette()]);
  // A terminal that does not know its size says zero, in which nothing would fit.
  const screen = Object.create(process.stdout, {
    rows: { get: () => process.stdout.rows || 24 },
    columns: { get: () => process.stdout.columns || 80 },
    write: { value: (text: string) => process.stdout.write(text) },
  });
  const logUpdate = createLogUpdate(screen, { showCursor: true });
  const rows = new Map<string, { record: TaskRecord; activity?: string; at: number }>();
  let timer: NodeJS.Timeout | undefined;

  const draw = (): void => {
    const room = Math.max(3, screen.rows - 3);
    const rank = ({ record }: { record: TaskRecord }): number =>
      record.state === "running" ? 0 : isDone(record) ? 2 : 1;
    const all = [...rows.values()];
    const visible = all.length > room ? all.toSorted((a, b) => rank(a) - rank(b)).slice(0, room) : all;
    const cells = visible.map(({ record, activity, at }) => {
      const running = record.state === "running";
      const seconds = Math.floor(record.seconds + (running ? (Date.now() - at) / 1000 : 0));
      const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
      const state = record.state === "committed" ? "passed" : record.state;
      return [record.slice_id, state, time, describeSpend(record), oneLine((running ? activity : record.reason) ?? "")];
    });
    const lines = columns([["TASK", "STATE", "TIME", "SPEND", ""], ...cells]).map((line, at) => {
      const record = visible[at - 1]?.record;
      const calm = { running: colours.cyan, pending: colours.dim, committed: colours.green }[record?.state as string];
      const colour = record ? (calm ?? (isDone(record) ? colours.green : colours.red)) : colours.bold;
      return colour(line.slice(0, screen.columns));
    });
    logUpdate([...lines, ...(all.length > room ? [`and ${all.length - room} more`] : [])].join("\n"));
  };
  const above = (write: (text: string) => void) => (text: string) => {
    if (timer) logUpdate.clear();
    write(text);
  };
  return {
    say: above(print),
    warn: above(warn),
    show(record, activity) {
      rows.set(record.slice_id, { record, activity: activity ?? rows.get(record.slice_id)?.activity, at: Date.now() });
      timer ??= setInterval(draw, 200);
    },
    pause() {
      if (!timer) return;
      clearInterval(timer);
      timer = undefined;
      draw();
      logUpdate.done();
    },
  };
}
