// An agent's log, for a person to read.
import { stripVTControlCharacters } from "node:util";
import type { Activity } from "../clients/headless-client.ts";
import { printable } from "../platform/output.ts";
import { parseJson } from "../text/json.ts";
import { allHeadlessClients } from "./executors.ts";

const RESULT_LINES = 6;
const WIDTH = 200;

/** Undefined for a line that is not a client's event. */
export function eventIn(line: string): object | undefined {
  return line.startsWith("{") ? (parseJson(line) as object | undefined) : undefined;
}

function shortened(line: string): string {
  return line.length > WIDTH ? `${line.slice(0, WIDTH - 1)}…` : line;
}

/** One short line for a live display, such as `Edit src/app.js`. */
export function activityLine({ text }: Activity): string {
  return printable(shortened(text.trim().replace(/\s+/g, " ")));
}

function render({ kind, text }: Activity): string[] {
  const lines = text.trim() ? text.trimEnd().split("\n") : [];
  if (kind === "message") return lines;
  if (kind === "notice") return lines.map((line) => `! ${line}`);
  const more = lines.length > RESULT_LINES ? [`(${lines.length - RESULT_LINES} more lines)`] : [];
  const shown = [...lines.slice(0, RESULT_LINES).map(shortened), ...more];
  return shown.map((line, index) => (kind === "tool" && index === 0 ? `> ${line}` : `    ${line}`));
}

/** Any whole lines of any client's log: what the agent said, each tool that it called, and the start of each result. */
export async function readableTranscript(log: string): Promise<string> {
  const clients = await allHeadlessClients();
  const lines = log.split("\n").flatMap((line) => {
    const event = eventIn(line);
    if (!event || !("type" in event)) return line.trim() ? [line] : [];
    return clients.flatMap((client) => client.activity(event)).flatMap(render);
  });
  return printable(stripVTControlCharacters(lines.join("\n")));
}
