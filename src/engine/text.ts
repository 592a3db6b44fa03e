// Small pieces of text that the live table, the report and the briefs share.
import { stripVTControlCharacters } from "node:util";

/** Text from a model or a file name, made safe for one line of a terminal. */
export function oneLine(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

export function bullets(items: string[]): string[] {
  return items.map((item) => `- ${oneLine(item)}`);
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

export function shortTitle(title: string, most = 50): string {
  return title.length > most ? `${oneLine(title).slice(0, most - 1)}…` : oneLine(title);
}
