import type { FolderFiles } from "./files.ts";

/** What a command is for. `format` only checks the formatting, and `check` is a project's own mix of lints. */
export const PURPOSES = ["test", "lint", "typecheck", "format", "build", "check"] as const;
export type Purpose = (typeof PURPOSES)[number];

/**
 * The commands for one stack of a folder. Those for `test`, `lint` and `typecheck` can end up in a permission allowlist,
 * so they are put together from our own words and plain names, never the repo's text.
 */
export interface StackCommands extends Partial<Record<Purpose, string>> {
  /** The tool's name, where a stack has several, as npm and pnpm. */
  stack?: string;
  /** What must be on PATH, if that is not the stack's name. */
  program?: string;
  /** Fetches all that the other commands need, as only it has a network. */
  install?: string;
  /** Absolute. A workspace's package is installed from the workspace's root. */
  installFolder?: string;
  /** Its folder of build output, which is worth keeping between checks. */
  cache?: string;
  /** Its test command also tests the packages below it. */
  coversBelow?: boolean;
  /** Tests that its test command does not run, as they may need what is not here. They are named as unchecked. */
  leavesOut?: string;
  /** Whether its tests may stop a run by not starting. Otherwise they go unchecked. */
  isRequired?: boolean;
}

export interface StackOptions {
  /** The Python managers to do without, so that the commands are for a plain virtual environment. */
  withoutManagers?: string[];
}

/** A row of the table of stacks. */
export interface Stack {
  /** Names that mark a folder as a package of this stack. Each may hold one `*`. */
  markers: string[];
  locks?: string[];
  /** Globs for the other files that decide what its install fetches. */
  settings?: string[];
  /** How a script runs its tests. */
  testedBy?: RegExp;
  /** Stacks of one language are ways to build the same code, so a folder needs only one of them. */
  language?: string;
  /** Absent, or undefined, if it is only recognised. */
  commands?(files: FolderFiles, options: StackOptions): StackCommands | undefined;
}
