import { AGENTS_FILE } from "../agents-md.ts";
import type { Mode } from "../client.ts";
import { type InstructionFiles, type InstructionRules, inFolders, STANDBY_FILE, withImports } from "../instructions.ts";
import { policyHookCommand } from "../policy-hook.ts";
import { claude, FOLDER_FILE, LOCAL_FILE, RULE_FILE } from "./layout.ts";

const SHARED_FILES = ["CLAUDE.md", FOLDER_FILE];
export const OWN_FILES = [...SHARED_FILES, LOCAL_FILE];
/** Claude Code reads these, in every folder, only while none of its own files has any text. */
export const FALLBACKS = [AGENTS_FILE, `.claude/${AGENTS_FILE}`];

function foldersOf({ parents, outerParents = [] }: InstructionFiles): string[] {
  return ["", ...parents, ...outerParents];
}

/** What a team commits cannot depend on one member's local file. */
function ownFiles(files: InstructionFiles, mode: Mode): string[] {
  if (mode !== "guest") return inFolders(foldersOf(files), SHARED_FILES);
  return [...inFolders(foldersOf(files), OWN_FILES), ...inFolders(files.mainCheckoutParents ?? [], [LOCAL_FILE])];
}

function keptImports(files: InstructionFiles, mode: Mode): { path: string; imports: string[] } | undefined {
  const path = mode === "guest" ? LOCAL_FILE : "CLAUDE.md";
  // Without text of the user's, the whole file goes, and the fallback is back on.
  if (mode === "global" || !files.hasImportBlock(path) || !files.ownText(path)) return undefined;
  const loaded = withImports(files, ownFiles(files, mode));
  const imports = FALLBACKS.filter((fallback) => files.ownText(fallback) && !loaded.includes(fallback));
  return imports.length > 0 ? { path, imports } : undefined;
}

export const claudeInstructions: InstructionRules = {
  keptImports,

  loads(files, mode) {
    if (mode === "global") return [FOLDER_FILE];
    const own = ownFiles(files, mode).filter(files.hasText);
    const folders = foldersOf(files);
    const read = own.length > 0 ? own : inFolders(folders, FALLBACKS);
    return [
      ...withImports(files, read),
      ...(keptImports(files, mode)?.imports ?? []),
      ...inFolders(folders, [RULE_FILE]),
    ];
  },

  homes: (files, mode) => claude.blockFiles(mode).filter((path) => mode !== "guest" || !files.isTracked(path)),

  wouldHide(files, path, mode) {
    if (mode === "global" || !OWN_FILES.includes(path) || ownFiles(files, mode).some(files.ownText)) return false;
    if (inFolders(foldersOf(files), FALLBACKS).some(files.ownText)) return true;
    // The full search was made before such a file was created, and a run with nothing to do has to be fast.
    return files.below(AGENTS_FILE, { quick: OWN_FILES.some((own) => files.size(own) !== undefined) }).length > 0;
  },

  // A member's CLAUDE.local.md switches the fallback off, and so does a release that is too old to have it.
  pointerFor: (files, policyFile) =>
    FALLBACKS.includes(policyFile) && !ownFiles(files, "normal").some(files.ownText) ? RULE_FILE : undefined,

  warnings: (files, mode) =>
    mode === "guest" && files.isTracked(LOCAL_FILE)
      ? [`${LOCAL_FILE} is already tracked by git, so it stays as it is and the policy goes in ${RULE_FILE}.`]
      : [],

  // Claude Code reads the main checkout's settings.local.json in every worktree.
  standby(mode) {
    if (mode === "normal") return [];
    const withoutBinary = mode === "global" ? `cat "\${CLAUDE_CONFIG_DIR:-$HOME/.claude}/${STANDBY_FILE}"` : "true";
    const hooks = [{ type: "command", command: `${policyHookCommand("claude", mode)} || ${withoutBinary}` }];
    return [
      { kind: "json", path: claude.settingsPath(mode), entries: [{ at: ["hooks", "SessionStart"], value: { hooks } }] },
    ];
  },
};
