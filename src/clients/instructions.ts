import type { Mode } from "./client.ts";

/** The instruction files in and above the target. Paths are relative to the target. */
export interface InstructionFiles {
  /** The folders above the target, as far as the git root, each ending in a slash. */
  parents: string[];
  size(path: string): number | undefined;
  /** The file without our blocks, if anything is left. */
  ownText(path: string): string | undefined;
  hasImportBlock(path: string): boolean;
  isTracked(path: string): boolean;
}

/** How a client will read its instructions once we are installed. */
export interface Reading {
  /** The file that takes our blocks, if there is one. */
  home?: string;
  /** Files that `home` has to import, or the client would stop reading them. */
  imports: string[];
  /** Every file that the client loads. */
  loads: string[];
  /** The client reads only this many bytes of `home`. */
  budget?: number;
  /** Other files that may hold a block of ours from earlier. */
  formerHomes: string[];
  warnings: string[];
}

export type ReadInstructions = (files: InstructionFiles, mode: Mode) => Reading;
