// Our block in git's exclude file. All work trees and subdirectories share it, so each install has a section.
import { dirname, join, relative } from "node:path";
import { type Bytes, decode, encode } from "../system/bytes.ts";
import { Exit, UserError } from "../system/errors.ts";
import type { Draft } from "./draft.ts";
import type { ExcludeScope } from "./goal.ts";
import { bodyWithoutNotes, withHashBlock } from "./hash-block.ts";
import { HASH_MARKERS, scan } from "./markers.ts";
import type { Write } from "./plan.ts";
import type { View } from "./view.ts";

const HEADING = "# install ";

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

const literal = (path: string): string => path.replace(/[\\*?[]/g, "\\$&");
const pathIn = (pattern: string): string => pattern.slice(1).replace(/\\(.)/g, "$1");

function parseSections(body: Bytes): Map<string, string[]> {
  let lines: string[] = [];
  const sections = new Map([["", lines]]);
  for (const line of decode(body).split("\n").filter(Boolean)) {
    if (line.startsWith(HEADING)) {
      lines = sections.get(line) ?? [];
      sections.set(line, lines);
    } else lines.push(line);
  }
  return sections;
}

function sectionsOf(file: Bytes | undefined): Map<string, string[]> {
  return parseSections(bodyWithoutNotes(scan(file ?? "", HASH_MARKERS).block));
}

function formatSections(sections: Map<string, string[]>): Bytes {
  const lines = [...sections].flatMap(([title, patterns]) => (patterns.length > 0 ? [title, ...patterns] : []));
  return encode(lines.map((line) => line && `${line}\n`).join(""));
}

/** Carries a change to our sections over to an exclude file that others have changed since. */
export function rebaseExclude({ before, after }: Write, current: Bytes | undefined): Bytes | undefined {
  const [from, to, sections] = [sectionsOf(before), sectionsOf(after), sectionsOf(current)];
  for (const title of [...from.keys(), ...to.keys()]) {
    if (from.get(title)?.join() !== to.get(title)?.join()) sections.set(title, to.get(title) ?? []);
  }
  const { block, problem } = scan(current ?? "", HASH_MARKERS);
  return problem ? current : withHashBlock(current, block, formatSections(sections));
}

function prefixOf({ top, root }: ExcludeScope): string {
  return root === top ? "" : `${relative(top, root)}/`;
}

function headingOf(scope: ExcludeScope): string {
  return `${HEADING}${encodeURIComponent(scope.worktree)}:/${encodeURI(prefixOf(scope))}`;
}

/** What the exclude file hides for this install, or for one of domestique.sh's, by path in the target. */
export function hiddenPaths(view: View, scope: ExcludeScope): string[] {
  const sections = sectionsOf(view.look(scope.path).bytes);
  const own = sections.get(headingOf(scope))?.map((pattern) => pathIn(pattern).slice(prefixOf(scope).length));
  return own ?? sections.get("") ?? [];
}

/** Whether the work tree or the folder that another section is for has gone. */
function isAbandoned(view: View, scope: ExcludeScope, title: string): boolean {
  const [, worktree = "", prefix = ""] = /^# install (.*?):\/((?:[^%]|%[0-9A-F]{2})*)$/.exec(title) ?? [];
  if (worktree === encodeURIComponent(scope.worktree)) {
    const folder = relative(scope.root, join(scope.top, decodeURI(prefix)));
    return !view.look(folder).isFolder;
  }
  return (
    worktree !== "" &&
    !view
      .list(join(dirname(scope.path), "../worktrees"))
      .map(encodeURIComponent)
      .includes(worktree)
  );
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
    return file.startsWith(`${top}/`) ? [literal(file.slice(top.length)) + (hidden.endsWith("/") ? "/" : "")] : [];
  };
  const stillThere = (pattern: string): boolean => {
    const hidden = relative(root, join(top, pathIn(pattern)));
    return hiding.keeps(hidden) && (draft.read(hidden) !== undefined || draft.view.look(hidden).isFolder === true);
  };

  const sections = parseSections(bodyWithoutNotes(block));
  const heading = headingOf(scope);
  const old = sections.get(heading) ?? [];
  const exact = hiding.paths.flatMap(patternFor);
  const wanted = new Set([...exact, ...hiding.globs.map((glob) => `/${literal(prefix)}${glob}`)]);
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
