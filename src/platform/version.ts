import { version } from "../../package.json";

export const VERSION: string = version;

/** Whether release `a` comes after release `b`. A pre-release comes before its release. */
export function isNewer(a: string, b: string): boolean {
  if (a === b) return false;
  const sortable = (text: string): string =>
    (text.includes("-") ? text : `${text}~`).replace(/\d+/g, (digits) => digits.padStart(12, "0"));
  return sortable(a) > sortable(b);
}

/** The format of the state that this release writes. It reads every earlier one. */
export const STATE_FORMAT = 4;

/**
 * The first argument of a hook that guards tool calls. A release that is too old for the state does not know it, and
 * exits 2, as for any wrong usage. A later release has to go on taking this one.
 */
export const FORMAT_FLAG = `--state-format=${STATE_FORMAT}`;
