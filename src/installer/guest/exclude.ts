// Brings this install's section of the exclude file in line with what has to be hidden.

import { join, relative } from "node:path";
import { wasBashGuests } from "../../migrate/format-1-guests.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import type { Bytes } from "../../text/bytes.ts";
import { bodyWithoutNotes, withHashBlock } from "../../text/hash-block.ts";
import { HASH_MARKERS, scan } from "../../text/markers.ts";
import { literalPattern } from "../../text/quoting.ts";
import type { Draft } from "../plan/draft.ts";
import type { ExcludeScope } from "../plan/goal.ts";
import type { Write } from "../plan/plan.ts";
import { formatSections, headingOf, isAbandoned, isGlob, parseSections, pathIn, prefixOf } from "./exclude-sections.ts";

/** What to hide. Paths are relative to the target, and a folder's ends in a slash. */
export interface ExcludeSpec {
  paths: string[];
  /** A guest install cannot go ahead unless these are hidden. */
  required: boolean;
  /** What git has to see, because a team is meant to commit it. */
  shown: string[];
  globs: string[];
  /** Whether a path that we hid before, and that is still there, stays hidden. */
  keeps(path: string): boolean;
  /** Whether the files that a glob hid stay hidden once the glob goes, as a guest's journals do after an uninstall. */
  keepsMatches: boolean;
  /** The patterns that have no heading were this install's. */
  replacesUnheaded: boolean;
  /** Every path that an install like this one writes. */
  names: string[];
}

export interface ExcludeWrites {
  /** Hides new paths before they exist. */
  first?: Write;
  /** Shows old paths once they are gone. */
  last?: Write;
  /** The paths that this run starts to hide. */
  added: string[];
  /** Whether a pattern is in one of our sections. */
  isOurs(pattern: string): boolean;
}

const UNCHANGED: ExcludeWrites = { added: [], isOurs: () => false };

export function planExclude(draft: Draft, scope: ExcludeScope, hiding: ExcludeSpec): ExcludeWrites {
  const { path, top, root } = scope;
  const { bytes: before, real, mode, refusal } = draft.view.look(path);
  const { block, problem = refusal } = scan(before ?? "", HASH_MARKERS);
  if (problem) {
    const note = `${problem}; leave one "${HASH_MARKERS.begin}" line, then one "${HASH_MARKERS.end}" line`;
    if (hiding.required) throw new UserError(`${path}: ${note}. Nothing was changed.`, Exit.conflict);
    draft.changes.push({ path, action: "conflicted", note, local: true });
    return UNCHANGED;
  }
  if (!block && hiding.paths.length === 0) return UNCHANGED;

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
  const everyPattern = new Set([...sections.values()].flat());
  const globs = hiding.globs.map((glob) => `/${literalPattern(prefix)}${glob}`);
  const droppedGlobs = old.filter((pattern) => isGlob(pattern) && !globs.includes(pattern));
  const leftBehind = hiding.keepsMatches ? draft.view.untrackedMatches(droppedGlobs) : [];
  const unheaded = hiding.replacesUnheaded ? (sections.get("") ?? []) : [];
  const inherited = draft.view
    .untrackedMatches(unheaded)
    .filter(
      (found) =>
        !found.startsWith("../") &&
        draft.read(found) !== undefined &&
        hiding.keeps(found) &&
        wasBashGuests(found, unheaded, hiding.names),
    );
  const exact = [...hiding.paths, ...leftBehind, ...inherited].flatMap(patternFor);
  const wanted = new Set([...exact, ...globs]);
  const kept = old.filter((pattern) => wanted.has(pattern) || stillThere(pattern));
  const known = new Set(old);
  const fresh = [...wanted].filter((pattern) => !known.has(pattern));

  const fileWith = (patterns: string[]): Bytes | undefined => {
    sections.set(heading, patterns);
    return withHashBlock(before, block, formatSections(sections));
  };
  const widened = fresh.length > 0 ? fileWith([...old, ...fresh]) : before;
  if (hiding.replacesUnheaded && sections.get("")?.length && !scope.isUnheadedInUse()) sections.delete("");
  for (const title of sections.keys()) {
    if (title !== "" && title !== heading && isAbandoned(draft.view, scope, title)) sections.delete(title);
  }
  const after = fileWith([...kept, ...fresh]);

  const shown = new Set(hiding.shown.flatMap(patternFor));
  if ([...sections].some(([title, patterns]) => title !== heading && patterns.some((pattern) => shown.has(pattern)))) {
    draft.warnings.push(
      "A guest install in another work tree hides these files from git here too (see `git worktree list`). " +
        "Uninstall it there, and git will see them.",
    );
  }

  const write = (from?: Bytes, to?: Bytes): Write | undefined =>
    from === to ? undefined : { path, real, mode, before: from, after: to, local: true };
  if (after !== before) {
    const action = kept.length + fresh.length > 0 ? "updated" : "removed";
    draft.changes.push({ path, action, note: "managed block", local: true });
  }
  const added = hiding.paths.filter((hidden) => patternFor(hidden).some((pattern) => !known.has(pattern)));
  return {
    first: write(before, widened),
    last: write(widened, after),
    added,
    isOurs: (pattern) => everyPattern.has(pattern),
  };
}
