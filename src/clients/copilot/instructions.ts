import { AGENTS_FILE } from "../agents-md.ts";
import { type InstructionRules, inFolders, withImports } from "../instructions.ts";
import { policyHookCommand } from "../policy-hook.ts";
import { copilot, EXTRA_FILE, MAIN_FILE } from "./layout.ts";

/** Copilot reads all of these together, and expands `@file` imports in them. */
const IMPORTING_FILES = [AGENTS_FILE, "CLAUDE.md"];
/** The other files that it reads and that can hold a block of ours. */
const PLAIN_FILES = [MAIN_FILE, EXTRA_FILE, "GEMINI.md", ".claude/rules/domestique.md"];

export const copilotInstructions: InstructionRules = {
  loads(files, mode) {
    if (mode === "global") return [MAIN_FILE];
    const folders = ["", ...files.parents];
    return [...withImports(files, inFolders(folders, IMPORTING_FILES)), ...inFolders(folders, PLAIN_FILES)];
  },

  choosesLast: true,
  homes: (_, mode) => copilot.blockFiles(mode),

  standby(mode) {
    if (mode !== "global") return [];
    const hooks = { SessionStart: [{ type: "command", bash: `${policyHookCommand("copilot", mode)} || true` }] };
    const text = `${JSON.stringify({ version: 1, hooks }, null, 2)}\n`;
    return [{ kind: "file", path: ".github/hooks/domestique-policy.json", text }];
  },
};
