// Beads as `bd --json` prints them.
import * as z from "zod";
import { fixableError, UserError } from "../../platform/errors.ts";
import { type BdResult, INSTALL_COMMAND, runBd } from "./bd.ts";
import { findDatabaseFolder } from "./folder.ts";

const words = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

const beadSchema = z.object({
  id: z.string(),
  title: words,
  description: words,
  design: words,
  acceptance_criteria: words,
  notes: words,
  status: words,
  issue_type: words,
  assignee: words,
  priority: z.number().nullish(),
  created_at: words,
  parent: words,
  /** Only `show` gives these fields. */
  dependencies: z.array(z.object({ dependency_type: words, status: words })).nullish(),
});

export type Bead = z.output<typeof beadSchema>;

export const NO_LIMIT = ["-n", "0"];

export const isClosed = ({ status }: { status: string }): boolean => status === "closed";
export const isEpic = ({ issue_type }: Bead): boolean => issue_type === "epic";

/** A fresh clone has the folder, and not the database in it, which git ignores. */
export function needsBootstrap(folder: string, { complaint }: BdResult): boolean {
  return /no beads database found/i.test(complaint) && findDatabaseFolder(folder) !== undefined;
}

/** Runs a command that must succeed, and returns what it printed. */
export async function callBd(folder: string, ...args: string[]): Promise<string> {
  const result = await runBd(folder, [...args, "--json"]);
  if (result.isMissing) throw fixableError("`bd` is not on PATH, and this plan is in beads.", INSTALL_COMMAND);
  if (needsBootstrap(folder, result)) throw fixableError("This clone has no beads database yet.", "bd bootstrap");
  if (result.failed) throw new UserError(`bd ${args.slice(0, 2).join(" ")} failed: ${result.complaint}`);
  return result.stdout;
}

/** Releases differ in whether they print an object, an array, or either inside an envelope. */
export async function readBeads(folder: string, ...args: string[]): Promise<Bead[]> {
  const printed = await callBd(folder, ...args);
  try {
    const document = JSON.parse(printed || "null");
    return z.array(beadSchema).parse([(document && "data" in document ? document.data : document) ?? []].flat());
  } catch {
    throw new UserError(`bd ${args[0]} printed something other than beads: ${printed.slice(0, 200)}`);
  }
}

export async function showBead(folder: string, id: string): Promise<Bead> {
  const [bead] = await readBeads(folder, "show", id);
  if (!bead) throw new UserError(`There is no bead ${id}. \`bd list\` shows the ids.`);
  return bead;
}
