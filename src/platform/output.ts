// Nothing here touches `process.stdout`: setting that stream up costs more than a whole install.
import { writeFileSync } from "node:fs";
import type { Colors } from "picocolors/types";

export type Palette = Pick<Colors, "bold" | "dim" | "green" | "yellow" | "red" | "cyan">;

const plain = (text: unknown): string => String(text);
export const NO_COLOURS: Palette = { bold: plain, dim: plain, green: plain, yellow: plain, red: plain, cyan: plain };

export function print(text: string): void {
  console.log(text);
}

export function printJson(document: unknown): void {
  print(JSON.stringify(document, null, 2));
}

export function printError(text: string): void {
  writeFileSync(2, `${text}\n`);
}

export function warn(text: string): void {
  printError(`Warning: ${text}`);
}

export async function isTerminal(descriptor: 0 | 1 | 2 = 1): Promise<boolean> {
  return (await import("node:tty")).isatty(descriptor);
}

/** Colours for standard output: none for a pipe or under NO_COLOR. */
export async function palette(): Promise<Palette> {
  if (process.env.NO_COLOR || process.env.TERM === "dumb" || !(await isTerminal())) return NO_COLOURS;
  return (await import("picocolors")).default.createColors(true);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Up to ten names, then a count of the rest. */
export function listed(names: string[]): string {
  const more = names.length > 10 ? ` and ${names.length - 10} more` : "";
  return `${names.slice(0, 10).join(", ")}${more}`;
}

/** A path may come from a stranger's repo, and must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(/(?!\n|\t)\p{Cc}/gu, "?");
}

export function columns(rows: string[][]): string[] {
  const width = (index: number): number => Math.max(...rows.map((row) => row[index]?.length ?? 0));
  return rows.map((row) => printable(row.map((cell, index) => cell.padEnd(width(index))).join("  ")).trimEnd());
}
