import { AGENTS_BUDGET, AGENTS_FILE, AGENTS_OVERRIDE, activeAgentsFile } from "../agents-md.ts";
import type { InstructionFiles, InstructionRules } from "../instructions.ts";
import { policyHookCommand } from "../policy-hook.ts";
import { codex } from "./layout.ts";

/** In the user's folder, unlike a project's, a blank override does not count. */
function userFile(files: InstructionFiles): string {
  return `.codex/${files.ownText(`.codex/${AGENTS_OVERRIDE}`) === undefined ? AGENTS_FILE : AGENTS_OVERRIDE}`;
}

export const codexInstructions: InstructionRules = {
  loads: (files, mode) =>
    mode === "global" ? [userFile(files)] : ["", ...files.parents].map((folder) => activeAgentsFile(files, folder)),
  homes: (files, mode) => (mode === "guest" ? [] : [mode === "global" ? userFile(files) : activeAgentsFile(files)]),
  standby(mode) {
    const hooks = [{ type: "command", command: `${policyHookCommand("codex", mode)} || true` }];
    const entries = [{ at: ["hooks", "SessionStart"], value: { hooks } }];
    return mode === "global" ? [{ kind: "json", path: codex.settingsPath(mode), entries }] : [];
  },
  // Codex runs no hook until a person approves it, and notes that in the user's config.
  isStandbyApproved: (files) =>
    files.ownText(".codex/config.toml")?.includes(`${codex.userFolder()}/hooks.json:session_start:`) === true,
  budgetAdvice: `raise project_doc_max_bytes (${AGENTS_BUDGET}) in .codex/config.toml`,
};
