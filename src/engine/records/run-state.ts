import type { RunStore } from "./store.ts";

/** A command line, kept so that `runs resume` can repeat it. */
export interface SavedCommand {
  cwd: string;
  /** The plan or job file as it was typed. */
  target?: string;
  flags: Record<string, unknown>;
  /** A job that came from standard input. */
  input?: string;
}

export interface RunState {
  format: 2;
  /** Where the first invocation started. */
  origin: string;
  /** The branch that the result is for. Absent if the run started from a detached HEAD. */
  baseRef?: string;
  command?: SavedCommand;
  /** The plan file that it runs, from the top of the repository. */
  plan?: string;
  /** The process of the latest invocation. */
  pid?: number;
  /** The last process that found that the project's commands can run. `--detach` waits for it. */
  readyPid?: number;
  /** When the run last began work that it has not yet seen through, because it paused or was interrupted. */
  unfinishedSince?: string;
}

const FILE = "run.json";

export function readRunState(store: RunStore): RunState | undefined {
  return store.read(FILE);
}

export function writeRunState(store: RunStore, state: RunState): void {
  store.write(FILE, state);
}
