// Our block in git's exclude file. All work trees and subdirectories share it, so each install has a section.
import { dirname, join, relative } from "node:path";
import { STATE_FOLDER_NAME } from "../../state/folders.ts";
import type { View } from "../../state/view.ts";
import { type Bytes, decode, encode } from "../../text/bytes.ts";
import { bodyWithoutNotes, withHashBlock } from "../../text/hash-block.ts";
import { HASH_MARKERS, scan } from "../../text/markers.ts";
import { literalPattern } from "../../text/quoting.ts";
import type { ExcludeScope } from "../plan/goal.ts";
import type { Write } from "../plan/plan.ts";

const HEADING = "# install ";

export const pathIn = (pattern: string): string => pattern.slice(1).replace(/\\(.)/g, "$1");

export const isGlob = (pattern: string): boolean => /[*?[]/.test(pattern.replace(/\\./g, ""));

export function parseSections(body: Bytes): Map<string, string[]> {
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

export function formatSections(sections: Map<string, string[]>): Bytes {
  const lines = [...sections].flatMap(([title, patterns]) => (patterns.length > 0 ? [title, ...patterns] : []));
  return encode(lines.map((line) => line && `${line}\n`).join(""));
}

function withSections(file: Bytes | undefined, sections: Map<string, string[]>): Bytes | undefined {
  const { block, problem } = scan(file ?? "", HASH_MARKERS);
  return problem ? file : withHashBlock(file, block, formatSections(sections));
}

/** Carries a change to our sections over to an exclude file that others have changed since. */
export function rebaseExclude({ before, after }: Write, current: Bytes | undefined): Bytes | undefined {
  const [from, to, sections] = [sectionsOf(before), sectionsOf(after), sectionsOf(current)];
  for (const title of [...from.keys(), ...to.keys()]) {
    const [was, becomes] = [from.get(title) ?? [], to.get(title) ?? []];
    const addedSince = (sections.get(title) ?? []).filter((pattern) => !was.includes(pattern));
    if (was.join() !== becomes.join()) sections.set(title, [...new Set([...becomes, ...addedSince])]);
  }
  return withSections(current, sections);
}

/**
 * The exclude file `after`, but that it still hides the files that only a glob or a folder's pattern in `before` hides.
 * A guest's agents and tracker have written those since, as they do journals, so no undo takes them away.
 */
export function keepMatchesHidden(view: View, top: string, { before, after }: Write): Bytes | undefined {
  const sections = sectionsOf(after);
  let isChanged = false;
  for (const [title, patterns] of sectionsOf(before)) {
    const staying = sections.get(title) ?? [];
    const going = patterns.filter((pattern) => !staying.includes(pattern));
    const folders = going
      .filter((pattern) => pattern.endsWith("/") && !pattern.endsWith(`/${STATE_FOLDER_NAME}/`))
      .filter((pattern) => view.untrackedMatches([pattern]).length > 0);
    const spared = [
      ...patterns.filter((pattern) => pattern.startsWith("!")),
      ...staying.map((pattern) => `!${pattern}`),
    ];
    const files = going.some(isGlob) ? view.untrackedMatches([...going.filter(isGlob), ...spared]) : [];
    const kept = [...folders, ...files.map((path) => literalPattern(`/${relative(top, view.stat(path).real)}`))];
    sections.set(title, [...staying, ...kept]);
    isChanged ||= kept.length > 0;
  }
  return isChanged ? withSections(after, sections) : after;
}

export function prefixOf({ top, root }: ExcludeScope): string {
  return root === top ? "" : `${relative(top, root)}/`;
}

export function headingOf(scope: ExcludeScope): string {
  return `${HEADING}${encodeURIComponent(scope.worktree)}:/${encodeURI(prefixOf(scope))}`;
}

/** What the exclude file hides for this install, or for one of domestique.sh's, by path in the target. */
export function hiddenPaths(view: View, scope: ExcludeScope): string[] {
  const sections = sectionsOf(view.stat(scope.path).bytes);
  const own = sections.get(headingOf(scope))?.map((pattern) => pathIn(pattern).slice(prefixOf(scope).length));
  return own ?? sections.get("") ?? [];
}

/** Whether any folder in any work tree of this clone has a guest install. Each of them hides a state folder. */
export function hasGuestSection(excludeFile: Bytes | undefined): boolean {
  return [...sectionsOf(excludeFile).values()].flat().some((pattern) => pattern.endsWith(`/${STATE_FOLDER_NAME}/`));
}

function placeOf(title: string): { worktree: string; prefix: string } {
  const [, worktree = "", prefix = ""] = /^# install (.*?):\/((?:[^%]|%[0-9A-F]{2})*)$/.exec(title) ?? [];
  return { worktree, prefix: decodeURI(prefix) };
}

/** What the installs in this folder hide, in whichever work tree, as paths and globs in the target. */
export function patternsInEveryWorktree(view: View, scope: ExcludeScope): string[] {
  const prefix = prefixOf(scope);
  return [...sectionsOf(view.stat(scope.path).bytes)]
    .flatMap(([title, patterns]) => (title !== "" && placeOf(title).prefix === prefix ? patterns : []))
    .filter((pattern) => pattern.startsWith("/"))
    .map((pattern) => pathIn(pattern).slice(prefix.length));
}

/** If this folder was moved along with a guest install, the real path that it had. */
export function formerRoot(view: View, scope: ExcludeScope): string | undefined {
  const sections = sectionsOf(view.stat(scope.path).bytes);
  if (sections.has(headingOf(scope))) return undefined;
  for (const [title, patterns] of sections) {
    const { worktree, prefix } = placeOf(title);
    if (title === "" || worktree !== encodeURIComponent(scope.worktree) || !isAbandoned(view, scope, title)) continue;
    const isHere = (pattern: string): boolean =>
      /domestique/.test(view.stat(pathIn(pattern).slice(prefix.length)).bytes ?? "");
    if (patterns.some(isHere)) return join(scope.top, prefix);
  }
  return undefined;
}

/** Whether the work tree or the folder that another section is for has gone. */
export function isAbandoned(view: View, scope: ExcludeScope, title: string): boolean {
  const { worktree, prefix } = placeOf(title);
  if (worktree === encodeURIComponent(scope.worktree)) {
    const folder = relative(scope.root, join(scope.top, prefix));
    return !view.stat(folder).isFolder;
  }
  return worktree !== "" && !worktreeNames(view, scope).map(encodeURIComponent).includes(worktree);
}

/** The clone's linked work trees. */
export function worktreeNames(view: View, scope: ExcludeScope): string[] {
  return view.list(join(dirname(scope.path), "../worktrees"));
}
