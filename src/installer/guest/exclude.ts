// Brings this install's section of the exclude file in line with what has to be hidden.
import { join, relative } from "node:path";
import { filesOfUnheaded } from "../../migrate/format-1.ts";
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
  /** Those of them that this run creates, or takes out of a guest install. */
  newlyShown: string[];
  /** For the files that a guest's agents will create, such as journals. */
  globs: string[];
  /** Whether a path that we hid before, and that is still there, stays hidden. */
  keeps(path: string): boolean;
  /** Whether the files that a glob hid stay hidden once the glob goes, as a guest's journals do after an uninstall. */
  keepsMatches: boolean;
  /** If the patterns that have no heading were this install's: every path that an install like it writes. */
  replacesUnheaded?: string[];
  /** Every pattern that the section has stays. */
  onlyAdds?: boolean;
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

/** The pattern for exactly this path. There is none for one that a link leads out of the work tree. */
function patternFor({ view }: Draft, { top }: ExcludeScope, path: string): string[] {
  const { real } = view.stat(path.replace(/\/$/, ""));
  return real.startsWith(`${top}/`) ? [literalPattern(real.slice(top.length)) + (path.endsWith("/") ? "/" : "")] : [];
}

/** The patterns for the globs. A file of the host's that a new glob would hide gets a `!` line after it. */
function globPatterns(draft: Draft, scope: ExcludeScope, { globs }: ExcludeSpec, old: string[]): string[] {
  const { view } = draft;
  const patternOf = (glob: string): string => `/${literalPattern(prefixOf(scope))}${glob}`;
  const mayMatch = (glob: string): boolean => view.stat(glob.replace(/\/[^/]*[*?].*|\/$/, "")).isFolder === true;
  const fresh = globs.filter((glob) => isGlob(glob) && !old.includes(patternOf(glob)) && mayMatch(glob));
  const matched = view.untrackedMatches(fresh.map(patternOf));
  const ignored = view.ignoreRules(matched);
  const spared = matched.filter((path) => !ignored.has(path)).flatMap((path) => patternFor(draft, scope, path));
  return [...globs.map(patternOf), ...spared.map((pattern) => `!${pattern}`)];
}

/** The guest's own files that patterns which are now going have hidden until today. */
function filesLeftBehind(draft: Draft, spec: ExcludeSpec, dropped: string[], unheaded: string[]): string[] {
  const { view } = draft;
  const { replacesUnheaded: names } = spec;
  const fromGlobs = spec.keepsMatches && dropped.some(isGlob) ? view.untrackedMatches(dropped) : [];
  const fromUnheaded = names ? filesOfUnheaded(view, unheaded, names) : [];
  return [...fromGlobs, ...fromUnheaded].filter(
    (path) => !path.startsWith("../") && draft.read(path) !== undefined && spec.keeps(path),
  );
}

/** This install's section as it is to be, in the order of the old one. */
function nextSection(
  draft: Draft,
  scope: ExcludeScope,
  spec: ExcludeSpec,
  old: string[],
  unheaded: string[],
): string[] {
  const globs = globPatterns(draft, scope, spec, old);
  const isSparing = (pattern: string): boolean => pattern.startsWith("!");
  const dropped = old.filter((pattern) => isSparing(pattern) || (isGlob(pattern) && !globs.includes(pattern)));
  const paths = [...spec.paths, ...filesLeftBehind(draft, spec, dropped, unheaded)];
  const wanted = new Set([...paths.flatMap((path) => patternFor(draft, scope, path)), ...globs]);
  const isStillNeeded = (pattern: string): boolean => {
    const path = relative(scope.root, join(scope.top, pathIn(pattern.replace(/^!/, ""))));
    const isThere = draft.read(path) !== undefined || (draft.view.stat(path).isFolder === true && !draft.empties(path));
    return isThere && (isSparing(pattern) ? globs.length > 0 : spec.keeps(path));
  };
  const staying = old.filter((pattern) => spec.onlyAdds || wanted.has(pattern) || isStillNeeded(pattern));
  return [...new Set([...staying, ...wanted])];
}

export function planExclude(draft: Draft, scope: ExcludeScope, spec: ExcludeSpec): ExcludeWrites {
  const { path } = scope;
  const { bytes: before, real, mode, refusal } = draft.view.stat(path);
  const { block, problem = refusal } = scan(before ?? "", HASH_MARKERS);
  if (problem) {
    const note = `${problem}; leave one "${HASH_MARKERS.begin}" line, then one "${HASH_MARKERS.end}" line`;
    if (spec.required) throw new UserError(`${path}: ${note}. Nothing was changed.`, Exit.conflict);
    draft.changes.push({ path, action: "conflicted", reason: "refused", note, local: true });
    return UNCHANGED;
  }
  if (!block && spec.paths.length === 0) return UNCHANGED;
  if (/[\n\r]/.test(prefixOf(scope)) && spec.required)
    throw new UserError(
      "Git cannot hide a path with a line break in it. Rename the folder, or install without --guest.",
    );

  const sections = parseSections(bodyWithoutNotes(block));
  const everyPattern = new Set([...sections.values()].flat());
  const heading = headingOf(scope);
  const old = new Set(sections.get(heading));
  const next = nextSection(draft, scope, spec, [...old], sections.get("") ?? []);
  const fileWith = (patterns: string[]): Bytes | undefined => {
    sections.set(heading, patterns);
    return withHashBlock(before, block, formatSections(sections));
  };
  const fresh = next.filter((pattern) => !old.has(pattern));
  const widened = fresh.length > 0 ? fileWith([...old, ...fresh]) : before;
  if (spec.replacesUnheaded && sections.get("")?.length && !scope.isUnheadedInUse()) sections.delete("");
  for (const title of sections.keys())
    if (title !== "" && title !== heading && isAbandoned(draft.view, scope, title)) sections.delete(title);
  const after = fileWith(next);

  const shown = new Set(spec.shown.flatMap((visible) => patternFor(draft, scope, visible)));
  if ([...sections].some(([title, patterns]) => title !== heading && patterns.some((pattern) => shown.has(pattern)))) {
    draft.warnings.push(
      "A guest install in another work tree hides these files from git here too (see `git worktree list`). " +
        "Uninstall it there, and git will see them.",
    );
  }
  if (after !== before)
    draft.changes.push({ path, action: next.length > 0 ? "updated" : "removed", note: "managed block", local: true });
  const write = (from?: Bytes, to?: Bytes): Write | undefined =>
    from === to ? undefined : { path, real, mode, before: from, after: to, local: true };
  return {
    first: write(before, widened),
    last: write(widened, after),
    added: spec.paths.filter((hidden) => patternFor(draft, scope, hidden).some((pattern) => !old.has(pattern))),
    isOurs: (pattern) => everyPattern.has(pattern),
  };
}
