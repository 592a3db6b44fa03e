// An entry is one thing that we install: a whole file, a block in an instruction file, or some items of a JSON file.

import type { Bytes } from "../text/bytes.ts";
import type { JsonEntry } from "../text/json-edit/entries.ts";
import type { BlockName } from "../text/markers.ts";

export interface FileTraits {
  executable?: true;
  /** An edit fails `--check`. */
  mandatory?: true;
  /** The part of a pack that it comes from, such as `loop/goal`. */
  part?: string;
}

/** A whole file of ours. */
export interface FileEntry extends FileTraits {
  kind: "file";
  path: string;
  text: string;
  /** The content of a binary file, whose `text` is empty. It is never merged, and keeps its line endings. */
  bytes?: Bytes;
  /** Leave the file exactly as it is, present or not, as when the user has not consented to it. */
  held?: true;
  /** What is wanted is what was last installed, so `text` is left empty. */
  asInstalled?: true;
}

/** A marked block in an instruction file that may be the user's. */
export interface BlockEntry {
  kind: "block";
  path: string;
  name: BlockName;
  text: string;
  /** The client reads only this many bytes of the file, so the block has to end within them. */
  budget?: number;
  /** If the file is missing, it starts as a copy of its twin. */
  copiesTwin?: boolean;
}

/** Our entries in a JSON file that may be the user's. */
export interface JsonFileEntry {
  kind: "json";
  path: string;
  entries: JsonEntry[];
}

export type Entry = FileEntry | BlockEntry | JsonFileEntry;

/** Which entry is meant, without its content. */
export type Address = Pick<FileEntry | JsonFileEntry, "kind" | "path"> | Pick<BlockEntry, "kind" | "path" | "name">;

export function addressOf(entry: Address): Address {
  const { path } = entry;
  return entry.kind === "block" ? { kind: "block", path, name: entry.name } : { kind: entry.kind, path };
}

/** A string that is the same for equal addresses. */
export function keyOf(address: Address): string {
  return `${address.kind === "block" ? address.name : address.kind}:${address.path}`;
}

/** The user is meant to write in these, so `--force` spares them unless it names the file. */
export function isFilledInByUser(address: Address): boolean {
  if (address.kind === "block") return ["contract", "facts", "workspace"].includes(address.name);
  return address.path.startsWith(".domestique/");
}

const INSTRUCTION_FILE =
  /(?:^|\/)(?:(?:claude|agents?|gemini|copilot-instructions)(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline)?rules|domestique(?:-policy|\.instructions)?\.md)$/i;

/** Whether coding agents take their instructions from a file of this name. Our blocks go nowhere else. */
export function isInstructionFile(path: string): boolean {
  return INSTRUCTION_FILE.test(path);
}

/** The two files that the parity pack keeps identical. */
export const TWINS = ["AGENTS.md", "CLAUDE.md"] as const;
