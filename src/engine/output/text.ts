// Small pieces of text that the live table, the report and the briefs share.
import { stripVTControlCharacters } from "node:util";
import { counted } from "../../platform/output.ts";
import type { SpendTotals } from "../records/ledger.ts";
import type { TaskRecord } from "../records/manifest.ts";

/** Text from a model or a file name, made safe for one line of a terminal. */
export function oneLine(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

export function bullets(items: string[]): string[] {
  return items.map((item) => `- ${oneLine(item)}`);
}

const STATE_WORDS: Partial<Record<TaskRecord["state"], string>> = {
  integrated: "landed",
  memoized: "done already",
  noop: "needed no change",
  needs_decision: "has a question",
  worker_failed: "worker failed",
};

/** The manifest's names for states are for programs. */
export function describeState(state: TaskRecord["state"]): string {
  return STATE_WORDS[state] ?? state;
}

export function describeSpend({ calls, input_tokens, output_tokens, cost_usd }: SpendTotals): string {
  const tokens = input_tokens === null ? [] : `${(input_tokens + (output_tokens ?? 0)).toLocaleString("en")} tokens`;
  return [counted(calls, "call"), tokens, cost_usd === null ? [] : `$${cost_usd.toFixed(2)}`].flat().join(", ");
}

/** `4:05`, or `1:04:05` from an hour up. */
export function describeDuration(seconds: number): string {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = (count: number): string => String(count).padStart(2, "0");
  return `${hours > 0 ? `${hours}:${padded(minutes)}` : minutes}:${padded(whole % 60)}`;
}

/** `2027-01-31 07:00`, in local time. */
export function describeTime(time: number | Date): string {
  return new Date(time).toLocaleString("sv").slice(0, 16);
}
