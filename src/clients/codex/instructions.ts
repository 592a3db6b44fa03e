import type { ReadInstructions } from "../instructions.ts";

/** Codex reads this much of all a project's instruction files together, and cuts off the rest. */
export const INSTRUCTION_BUDGET = 32_768;

export const codexInstructions: ReadInstructions = (files, mode) => {
  const none = { imports: [], loads: [], warnings: [] };
  // Codex has no local file that adds to the host's, so a guest gets skills only.
  if (mode === "guest") return { ...none, formerHomes: [] };
  const both = (folder: string): [string, string] => [`${folder}AGENTS.md`, `${folder}AGENTS.override.md`];
  if (mode === "global") {
    const [usual, override] = both(".codex/");
    return { ...none, home: files.ownText(override) === undefined ? usual : override, formerHomes: [usual, override] };
  }
  const activeIn = (folder: string): string => {
    const [usual, override] = both(folder);
    return files.size(override) === undefined ? usual : override;
  };
  const usedAbove = files.parents.reduce((sum, folder) => sum + (files.size(activeIn(folder)) ?? 0), 0);
  const home = activeIn("");
  return { ...none, home, loads: [home], budget: Math.max(0, INSTRUCTION_BUDGET - usedAbove), formerHomes: both("") };
};
