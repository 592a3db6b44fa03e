import { version } from "../../package.json";

export const VERSION: string = version;

/** Whether release `a` comes after release `b`. A pre-release comes before its release. */
export function isNewer(a: string, b: string): boolean {
  if (a === b) return false;
  const sortable = (text: string): string =>
    (text.includes("-") ? text : `${text}~`).replace(/\d+/g, (digits) => digits.padStart(12, "0"));
  return sortable(a) > sortable(b);
}
