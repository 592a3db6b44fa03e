// Brings this install's section of the exclude file in line with what has to be hidden.

import { join, relative } from "node:path";
import { Exit, UserError } from "../../platform/errors.ts";
import type { Bytes } from "../../text/bytes.ts";
import { bodyWithoutNotes, withHashBlock } from "../../text/hash-block.ts";
import { HASH_MARKERS, scan } from "../../text/markers.ts";
import { literalPattern } from "../../text/quoting.ts";
import type { Draft } from "../plan/draft.ts";
import type { ExcludeScope } from "../plan/goal.ts";
import type { Write } from "../plan/plan.ts";
import { formatSections, headingOf, isAbandoned, parseSections, pathIn, prefixOf } from "./exclude-sections.ts";

/** What to hide. Paths are relative to the target, and a folder's ends in a slash. */
export interface Hiding {
  paths: string[];
  /** A guest install cannot go ahead unless these are hidden. */
  required: boolean;
  /** What git has to see, because a team is meant to commit it. */
  shown: string[];
  globs: string[];
  /** Whether a path that we hid before, and that is still there, stays hidden. */
  keeps(path: string): boolean;
  /** This install was made by domestique.sh, whose patterns have no heading. */
  replacesLegacy: boolean;
}

export interface ExcludeWrites {
  /** Hides new paths before they exist. */
  first?: Write;
  /** Shows old paths once they are gone. */
  last?: Write;
  /** Paths that this run hides, relative to the work tree. */
  added: string[];
}

export function planExclude(draft: Draft, scope: ExcludeScope, hiding: Hiding): ExcludeWrites {
  const { path, top, root } = scope;
  const { bytes: before, real, mode, refusal } = draft.view.look(path);
  const { block, problem = refusal } = scan(before ?? "", HASH_MARKERS);
  if (problem) {
    const note = `${problem}; leave one "${HASH_MARKERS.begin}" line, then one "${HASH_MARKERS.end}" line`;
    if (hiding.required) throw new UserError(`${path}: ${note}. Nothing was changed.`, Exit.conflict);
    draft.changes.push({ path, action: "conflicted", note, local: true });
    return { added: [] };
  }
  if (!block && hiding.paths.length === 0) return { added: [] };

  const prefix = prefixOf(scope);
  if (/[\n\r]/.test(prefix) && hiding.paths.length > 0) {
    throw new UserError(
      "Git cannot hide a path with a line break in it. Rename the folder, or install without --guest.",
    );
  }
  const patternFor = (hidden: string): string[] => {
    const file = draft.view.look(hidden.replace(/\/$/, "")).real;
    return file.startsWith(`${top}/`)
      ? [literalPattern(file.slice(top.length)) + (hidden.endsWith("/") ? "/" : "")]
      : [];
  };
  const stillThere = (pattern: string): boolean => {
    const hidden = relative(root, join(top, pathIn(pattern)));
    return hiding.keeps(hidden) && (draft.read(hidden) !== undefined || draft.view.look(hidden).isFolder === true);
  };

  const sections = parseSections(bodyWithoutNotes(block));
  const heading = headingOf(scope);
  const old = sections.get(heading) ?? [];
  const exact = hiding.paths.flatMap(patternFor);
  const wanted = new Set([...exact, ...hiding.globs.map((glob) => `/${literalPattern(prefix)}${glob}`)]);
  const kept = old.filter((pattern) => wanted.has(pattern) || stillThere(pattern));
  const fresh = [...wanted].filter((pattern) => !old.includes(pattern));

  const fileWith = (patterns: string[]): Bytes | undefined => {
    sections.set(heading, patterns);
    return withHashBlock(before, block, formatSections(sections));
  };
  const widened = fresh.length > 0 ? fileWith([...old, ...fresh]) : before;
  if (hiding.replacesLegacy && sections.get("")?.length && !scope.legacyPatternsInUse()) sections.delete("");
  for (const title of sections.keys()) {
    if (title !== "" && title !== heading && isAbandoned(draft.view, scope, title)) sections.delete(title);
  }
  const after = fileWith([...kept, ...fresh]);

  const shown = hiding.shown.flatMap(patternFor);
  if ([...sections.values()].flat().some((pattern) => shown.includes(pattern))) {
    draft.warnings.push(
      "A guest install in another work tree hides these files from git here too (see `git worktree list`). " +
        "Stage them with `git add -f`, or uninstall there.",
    );
  }

  const write = (from?: Bytes, to?: Bytes): Write | undefined =>
    from === to ? undefined : { path, real, mode, before: from, after: to, local: true };
  if (after !== before) {
    const action = kept.length + fresh.length > 0 ? "updated" : "removed";
    draft.changes.push({ path, action, note: "managed block", local: true });
  }
  const added = fresh.filter((pattern) => exact.includes(pattern)).map((pattern) => pathIn(pattern).replace(/\/$/, ""));
  return { first: write(before, widened), last: write(widened, after), added };
}
