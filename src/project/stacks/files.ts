import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** Far above any manifest. A larger file counts as empty. */
const MAX_BYTES = 2 * 1024 * 1024;

/** The files at the top of a folder. Facts are a convenience, so what cannot be read is just not there. */
export interface Files {
  /** Names match in their exact case on every system, so that a team detects the same facts. */
  has(...anyOf: string[]): boolean;
  text(name: string): string;
  names(subfolder: string): string[];
}

export function filesIn(folder: string): Files {
  function names(subfolder: string): string[] {
    try {
      return readdirSync(join(folder, subfolder));
    } catch {
      return [];
    }
  }
  const present = new Set(names("."));
  function text(name: string): string {
    if (!present.has(name)) return "";
    try {
      const path = join(folder, name);
      const stats = statSync(path);
      return stats.isFile() && stats.size <= MAX_BYTES ? new TextDecoder().decode(readFileSync(path)) : "";
    } catch {
      return "";
    }
  }
  return { has: (...anyOf) => anyOf.some((name) => present.has(name)), text, names };
}
