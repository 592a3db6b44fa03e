import { dirname, join } from "node:path";
import type { InstructionFiles, ReadInstructions } from "../instructions.ts";

const SHARED = ["CLAUDE.md", ".claude/CLAUDE.md"];
const LOCAL = "CLAUDE.local.md";
export const OWN_FILES = [...SHARED, LOCAL];
/** Read only while none of the files above has any text. */
export const FALLBACKS = ["AGENTS.md", ".claude/AGENTS.md"];
/** Loads beside whatever else there is. */
const RULE = ".claude/rules/domestique.md";

function withImports(files: InstructionFiles, paths: string[]): string[] {
  const loaded = new Set(paths);
  for (const path of loaded) {
    const text = files.ownText(path) ?? "";
    if (!text.includes("@")) continue;
    const prose = text.replace(/^(```|~~~).*?^\1|`[^`\n]*`/gms, "");
    for (const [, imported = ""] of prose.matchAll(/(?:^|\s|\xbf)@([\w.][\w./-]{0,200}\.md)\b/gi)) {
      const next = join(dirname(path), imported);
      if (!next.startsWith("../") && loaded.size < 100) loaded.add(next);
    }
  }
  return [...loaded];
}

export const claudeInstructions: ReadInstructions = (files, mode) => {
  if (mode === "global") return { home: ".claude/CLAUDE.md", imports: [], loads: [], formerHomes: [], warnings: [] };
  const guest = mode === "guest";
  // What a team commits cannot depend on one member's local file.
  const own = guest ? OWN_FILES : SHARED;
  const inFolders = (folders: string[], names: string[]): string[] =>
    folders.flatMap((folder) => names.map((name) => folder + name)).filter((path) => files.ownText(path) !== undefined);
  const readsFallback = inFolders(["", ...files.parents], own).length === 0;

  const usual = guest ? LOCAL : "CLAUDE.md";
  const taken = guest && files.isTracked(LOCAL);
  // A file above the target cannot be imported, so the policy goes where it switches nothing off.
  const additive = taken || (readsFallback && inFolders(files.parents, FALLBACKS).length > 0);
  const fallbacks = readsFallback || files.hasImportBlock(usual) ? inFolders([""], FALLBACKS) : [];
  const alreadyLoaded = withImports(files, own);
  return {
    home: additive ? RULE : usual,
    imports: additive ? [] : fallbacks.filter((path) => !alreadyLoaded.includes(path)),
    loads: [...alreadyLoaded, ...fallbacks],
    formerHomes: guest ? [LOCAL, RULE] : ["CLAUDE.md", LOCAL, RULE],
    warnings: taken ? [`${LOCAL} is already tracked by git, so it stays as it is and the policy goes in ${RULE}.`] : [],
  };
};
