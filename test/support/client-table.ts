// The table in docs/clients.md of what each client enforces. Tests take their expectations from it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CLIENTS } from "../../src/clients/index.ts";
import { PROJECT } from "./sandbox.ts";

const [, section] = /^## What each client enforces\n(.*?)^## /ms.exec(
  readFileSync(join(PROJECT, "docs/clients.md"), "utf8"),
);
const [HEADER, , ...ROWS] = section.match(/^\|.*/gm).map((line) =>
  line
    .split("|")
    .slice(1, -1)
    .map((cell) => cell.trim()),
);

export const DOCUMENTED_ROWS = ROWS.map(([label]) => label);

/** Whether the table says yes in this row for this client. */
export function documented(label, id) {
  const cell = ROWS.find(([first]) => first === label)?.[HEADER.indexOf(CLIENTS[id].title)];
  if (!/^(?:Yes|No)\b/.test(cell)) throw new Error(`docs/clients.md has no yes or no for "${label}" and ${id}`);
  return cell.startsWith("Yes");
}
