// AGENTS.md, the instruction file that most coding agents read.
import type { InstructionFiles } from "./instructions.ts";

export const AGENTS_FILE = "AGENTS.md";
export const AGENTS_OVERRIDE = "AGENTS.override.md";

/** The strictest client reads this many bytes of all a project's AGENTS.md files together, and cuts off the rest. */
export const AGENTS_BUDGET = 32_768;

/** The file that counts in `folder`, which is empty or ends in a slash. Even a blank override replaces AGENTS.md. */
export function activeAgentsFile(files: InstructionFiles, folder = ""): string {
  return folder + (files.size(folder + AGENTS_OVERRIDE) === undefined ? AGENTS_FILE : AGENTS_OVERRIDE);
}

/** The bytes of the budget that the folders above leave. */
export function agentsBudget(files: InstructionFiles): number {
  const used = files.parents.reduce((sum, folder) => sum + (files.size(activeAgentsFile(files, folder)) ?? 0), 0);
  return Math.max(0, AGENTS_BUDGET - used);
}
