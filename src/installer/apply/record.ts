// The record of one run: all its writes, with the content before and after. It is kept outside the work tree.
// It is a line of JSON and then each distinct content once, as it is, since a collection brings megabytes.
import { relative, resolve } from "node:path";
import { errorCode, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { type Bytes, decode, encode } from "../../text/bytes.ts";
import { parseJson } from "../../text/json.ts";
import type { Write } from "../plan/plan.ts";
import type { Target } from "../target.ts";
import { stagingPath, type Transaction } from "./apply.ts";
import { writeFile } from "./write-file.ts";

const RECORD_FORMAT = 2;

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

function bytesOf(path: string): Bytes | undefined {
  try {
    return readIfExists(path, "latin1");
  } catch (error) {
    if (errorCode(error) !== "EACCES") throw error;
    throw new UserError(
      `${path} belongs to another user, who ran domestique here. Make it yours with chown, or delete it.`,
    );
  }
}

/** Where a content starts and ends, after the line of JSON. Format 1 has the content itself in this place. */
type StoredContent = [start: number, end: number] | Bytes | undefined;

interface StoredRecord extends Omit<RunRecord, "writes"> {
  format: number;
  writes: (Omit<Write, "before" | "after"> & { before: StoredContent; after: StoredContent })[];
  size?: number;
}

/** Undefined if there is no such record, or a power cut left only part of it. */
export function readRecord<Intent>(target: Target, path: string): RunRecord<Intent> | undefined {
  const bytes = bytesOf(path) ?? "";
  const [line = ""] = bytes.split("\n", 1);
  const contents = bytes.slice(line.length + 1);
  const stored = parseJson(decode(line)) as StoredRecord | undefined;
  if (!stored) return undefined;
  if (stored.format > RECORD_FORMAT)
    throw new UserError(`A later release wrote ${path}. Update domestique, or delete that file.`);
  if ((stored.size ?? 0) > contents.length) return undefined;
  const content = (at: StoredContent): Bytes | undefined => (Array.isArray(at) ? contents.slice(...at) : at);
  const writes = stored.writes.map((write) => ({
    ...write,
    before: content(write.before),
    after: content(write.after),
  }));
  return withPaths({ ...stored, writes } as RunRecord<Intent>, (real) => resolve(target.root, real));
}

export function writeRecord(target: Target, path: string, record: RunRecord, flush: boolean): void {
  const starts = new Map<Bytes, number>();
  let size = 0;
  const place = (content: Bytes | undefined): StoredContent => {
    if (content === undefined) return undefined;
    const start = starts.get(content) ?? size;
    if (!starts.has(content)) size += content.length;
    starts.set(content, start);
    return [start, start + content.length];
  };
  const portable = withPaths(record, (real) => relative(target.root, real));
  const writes = portable.writes.map((write) => ({ ...write, before: place(write.before), after: place(write.after) }));
  const line = encode(JSON.stringify({ ...portable, writes, size, format: RECORD_FORMAT } satisfies StoredRecord));
  writeFile(path, stagingPath(target), [`${line}\n`, ...starts.keys()].join(""), { mode: 0o600, flush });
}
