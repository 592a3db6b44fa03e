import { AGENTS_FILE } from "../agents-md.ts";
import { type InstructionFiles, type InstructionRules, inFolders } from "../instructions.ts";
import { EXTRA_FILE, opencode } from "./layout.ts";

const named = (files: InstructionFiles, name: string): string[] => inFolders(["", ...files.parents], [name]);

/** The CLAUDE.md files that opencode read before we came. Our settings plugin keeps them loaded. */
function fallbacksInUse(files: InstructionFiles): string[] {
  return named(files, AGENTS_FILE).some(files.ownText) ? [] : named(files, "CLAUDE.md").filter(files.ownText);
}

export const opencodeInstructions: InstructionRules = {
  loads(files, mode) {
    if (mode === "global") return [EXTRA_FILE];
    const agents = named(files, AGENTS_FILE).filter(files.hasText);
    const own = agents.length > 0 ? [...agents, ...fallbacksInUse(files)] : named(files, "CLAUDE.md");
    return [...own, ...named(files, EXTRA_FILE)];
  },

  homes: (files, mode) => (fallbacksInUse(files).length > 0 ? [EXTRA_FILE] : opencode.blockFiles(mode)),

  // The settings plugin does this, and is in every install.
  standby: () => [],
};
