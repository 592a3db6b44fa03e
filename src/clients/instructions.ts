import { dirname, join } from "node:path";
import type { Mode } from "./client.ts";
import type { Entry } from "./entry.ts";

/** The instruction files in, above and below a folder. Paths are relative to that folder. */
export interface InstructionFiles {
  /** The folders above it as far as the top of the repository, nearest first, each ending in a slash. */
  parents: string[];
  /** For a session: the folders above the repository. */
  outerParents?: string[];
  /** For a session in a worktree that lies inside the main checkout: the folders of that checkout above it. */
  mainCheckoutParents?: string[];
  size(path: string): number | undefined;
  /** The file without our blocks, if anything is left. */
  ownText(path: string): string | undefined;
  /** Whether the file has text of its own or a block of ours. While planning, this is how it will be afterwards. */
  hasText(path: string): boolean;
  hasImportBlock(path: string): boolean;
  isTracked(path: string): boolean;
  /**
   * The files of this name in subfolders that have text of their own and that git does not ignore.
   * A `quick` search does not list every folder of a large repo, so it can miss a deep file until git tracks it.
   */
  below(name: string, options?: { quick?: boolean }): string[];
}

/** How a client finds its instructions. */
export interface InstructionRules {
  /** The files that a session loads when it starts. Some may not exist. */
  loads(files: InstructionFiles, mode: Mode): string[];
  /** The files that can take our blocks, best first. */
  homes(files: InstructionFiles, mode: Mode): string[];
  /** It reads the files of several other clients, so they choose theirs first. */
  choosesLast?: true;
  /** Whether putting a block in this file would stop the client from loading some of the project's own instructions. */
  wouldHide?(files: InstructionFiles, path: string, mode: Mode): boolean;
  /** For a policy in a file that one member's own files can switch off: a file that loads even then, and points at it. */
  pointerFor?(files: InstructionFiles, policyFile: string): string | undefined;
  /** Imports that an earlier release added, and that the client still needs to see those files. */
  keptImports?(files: InstructionFiles, mode: Mode): { path: string; imports: string[] } | undefined;
  /** The client reads a limited number of bytes of AGENTS.md. This says how to raise that limit. */
  budgetAdvice?: string;
  warnings?(files: InstructionFiles, mode: Mode): string[];
  /**
   * The hook or plugin that gives a session the policy only if its instruction files lack it. A global install uses it
   * so that a project's policy is not sent twice. A guest uses it in a new worktree, which has no untracked files.
   */
  standby?(mode: Mode): Entry[];
  /** For a client that has to approve that hook. Until it has, the policy stays in its instruction file. */
  isStandbyApproved?(files: InstructionFiles): boolean;
}

/** Where a global install keeps the policy of a client that has `standby`. It is below the client's folder. */
export const STANDBY_FILE = "domestique-policy.md";

/** Each of `names` in each of `folders`. */
export function inFolders(folders: string[], names: string[]): string[] {
  return folders.flatMap((folder) => names.map((name) => folder + name));
}

const MAX_IMPORTS = 100;

/** These files, and those that they pull in with a line such as `@docs/style.md`. */
export function withImports(files: InstructionFiles, paths: string[]): string[] {
  const loaded = new Set(paths);
  for (const path of loaded) {
    const text = files.ownText(path) ?? "";
    if (!text.includes("@")) continue;
    const prose = text.replace(/^(```|~~~).*?^\1|`[^`\n]*`/gms, "");
    // \xbf is the last byte of a byte order mark.
    for (const [, imported = ""] of prose.matchAll(/(?:^|\s|\xbf)@([\w.][\w./-]{0,200}\.md)\b/gi)) {
      const next = join(dirname(path), imported);
      if (!next.startsWith("../") && loaded.size < MAX_IMPORTS) loaded.add(next);
    }
  }
  return [...loaded];
}
