import { AGENTS_BUDGET, AGENTS_FILE, AGENTS_OVERRIDE, activeAgentsFile } from "../agents-md.ts";
import type { InstructionFiles, InstructionRules } from "../instructions.ts";

/** In the user's folder, unlike a project's, a blank override does not count. */
function userFile(files: InstructionFiles): string {
  return `.codex/${files.ownText(`.codex/${AGENTS_OVERRIDE}`) === undefined ? AGENTS_FILE : AGENTS_OVERRIDE}`;
}

// There is no `standby`: Codex runs no hook until a person approves it, so a global install would start with no policy.
export const codexInstructions: InstructionRules = {
  loads: (files, mode) =>
    mode === "global" ? [userFile(files)] : ["", ...files.parents].map((folder) => activeAgentsFile(files, folder)),
  homes: (files, mode) => (mode === "guest" ? [] : [mode === "global" ? userFile(files) : activeAgentsFile(files)]),
  budgetAdvice: `raise project_doc_max_bytes (${AGENTS_BUDGET}) in .codex/config.toml`,
};
