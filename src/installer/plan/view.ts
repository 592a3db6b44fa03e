import type { Bytes } from "../../text/bytes.ts";

/** What is at a path in the target. */
export interface Seen {
  /** The absolute path after following links. Two paths with one `real` are one file. */
  real: string;
  /** Undefined unless a file is there and may be read. */
  bytes?: Bytes;
  mode?: number;
  modifiedAt?: number;
  isFolder?: boolean;
  /** The last part of the path is a symbolic link. */
  isLink: boolean;
  /** Why we leave this path alone, and what the user can do about it. */
  refusal?: string;
}

/** The planner's only window on the target. Paths are relative to the target, and answers never change. */
export interface View {
  look(path: string): Seen;
  /** The names in a folder; none if it is missing. */
  list(folder: string): string[];
  /** Whether git tracks the file, or anything in the folder. */
  isTracked(path: string): boolean;
  /** Whether git's own copy of a tracked file has anything of ours. */
  isOursInIndex(path: string): boolean;
  /** When the last run that changed something here ended. */
  lastRunAt(): number | undefined;
}
