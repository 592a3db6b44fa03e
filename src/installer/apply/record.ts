// The record of one run: all its writes, with the content before and after. It is kept outside the work tree.
import { relative, resolve } from "node:path";
import { errorCode, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { encode } from "../../text/bytes.ts";
import { parseJson } from "../../text/json.ts";
import type { Target } from "../target.ts";
import { stagingPath, type Transaction } from "./apply.ts";
import { writeFile } from "./write-file.ts";

const RECORD_FORMAT = 1;

export interface RunRecord<Intent = unknown> extends Transaction {
  /** What the user asked for. An undo has none. */
  intent?: Intent;
  /** For the list of runs: when it ran, as an ISO time, its arguments, and the branch that was checked out. */
  time?: string;
  args?: string[];
  branch?: string;
  /** It was a guest's run, so undoing it must not touch what git has come to track. */
  guest?: boolean;
  /** For an undo: the record that it takes back, which is deleted when it ends. */
  undoes?: string;
}

/** Records hold relative paths, so that they survive a move of the repo. */
function withPaths<Intent>(record: RunRecord<Intent>, convert: (path: string) => string): RunRecord<Intent> {
  const { writes, folders, prune, move, undoes } = record;
  return {
    ...record,
    writes: writes.map((write) => ({ ...write, real: convert(write.real) })),
    folders: folders.map(convert),
    prune: prune.map(convert),
    move: move && { from: convert(move.from), to: convert(move.to) },
    undoes: undoes && convert(undoes),
  };
}

function textOf(path: string): string | undefined {
  try {
    return readIfExists(path);
  } catch (error) {
    if (errorCode(error) !== "EACCES") throw error;
    throw new UserError(
      `${path} belongs to another user, who ran domestique here. Make it yours with chown, or delete it.`,
    );
  }
}

/** Undefined if there is no such record, or a power cut left only part of it. */
export function readRecord<Intent>(target: Target, path: string): RunRecord<Intent> | undefined {
  const stored = parseJson(textOf(path) ?? "") as (RunRecord<Intent> & { format: number }) | undefined;
  if (!stored) return undefined;
  if (stored.format !== RECORD_FORMAT)
    throw new UserError(`A later release wrote ${path}. Update domestique, or delete that file.`);
  return withPaths(stored, (stored) => resolve(target.root, stored));
}

export function writeRecord(target: Target, path: string, record: RunRecord, flush: boolean): void {
  const stored = { ...withPaths(record, (real) => relative(target.root, real)), format: RECORD_FORMAT };
  writeFile(path, stagingPath(target), encode(JSON.stringify(stored)), { mode: 0o600, flush });
}
