// Our section in the repository's config file. It has no markers, since git moves and deletes comments there.
import { type Bytes, encode } from "../../text/bytes.ts";
import { gitQuoted } from "../../text/quoting.ts";
import type { Write } from "../plan/plan.ts";

/** Up to release 2.0.0 the section was an `includeIf`. */
const SECTION = /^\[include(?:If ".*")?\]\r?\n(?:[ \t]*path = .*domestique\/hooks\/\w+"?\r?\n)+/m;

/** A value as git's config files quote it. */
export function quoted(value: string): Bytes {
  return encode(gitQuoted(value));
}

/** Includes these files. Their paths are from git's directory, so they hold wherever the clone is moved or mounted. */
export function includeSection(paths: string[]): Bytes {
  return paths.length === 0 ? "" : `[include]\n${paths.map((path) => `\tpath = ${quoted(path)}\n`).join("")}`;
}

function sectionIn(config: Bytes | undefined): Bytes {
  return SECTION.exec(config ?? "")?.[0] ?? "";
}

/** The config with this as our section, which has to follow every `hooksPath`. An empty one takes it out. */
export function withSection(config: Bytes, section: Bytes): Bytes {
  const found = SECTION.exec(config);
  // `git config --add include.path` puts a line into our section, which then needs the heading.
  const isShared = found && /^[ \t]*path\b/.test(config.slice(found.index + found[0].length));
  const isInPlace = found && section && !/^\s*hooksPath/im.test(config.slice(found.index));
  if (isInPlace) return config.replace(SECTION, () => section);
  const rest = config.replace(SECTION, (ours) => (isShared ? ours.slice(0, ours.indexOf("\n") + 1) : ""));
  return section && /[^\n]$/.test(rest) ? `${rest}\n${section}` : rest + section;
}

/** Whether a write is to our section. Git changes the rest of the file often, so an undo puts back only the section. */
export function changesIncludes({ real, before, after }: Write): boolean {
  return real.endsWith("/config") && sectionIn(before) !== sectionIn(after);
}

export function rebaseIncludes({ after }: Write, current: Bytes | undefined): Bytes {
  return withSection(current ?? "", sectionIn(after));
}
