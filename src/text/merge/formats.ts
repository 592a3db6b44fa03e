import { type FrontMatterParts, splitAtFences, splitFrontMatter } from "../front-matter.ts";
import { mergeKeys } from "./keys.ts";
import { allPresent, type Hunk, type Mergers, mapSides, type Sides, undisputed } from "./lines.ts";
import type { Syntax } from "./syntax.ts";

/** A kind of file that has keys. */
export interface Format {
  /** Whether the client would load this text. */
  loads(text: string): boolean;
  mergeByKey(sides: Sides): Hunk[] | undefined;
  /** The merge where the keys cannot be read. */
  mergeByLine(sides: Sides): Hunk[];
  /** The merge with all the keys as one conflict. */
  disputeKeys(sides: Sides): Hunk[];
}

/** Upstream's file loads, so a key that it lacks is not one that this kind of file needs. */
function requiredKeys(path: string, upstream: Record<string, unknown> = {}): string[] {
  if (/(^|[\\/])skill\.md$/i.test(path)) return upstream.description ? ["description"] : [];
  if (/\.ya?ml$/i.test(path) || !upstream.name) return [];
  return ["name", "description", "developer_instructions"].filter((key) => upstream[key]);
}

export function keysFormat(path: string, upstream: string, syntax: Syntax, mergers: Mergers): Format {
  const required = requiredKeys(path, syntax.values(upstream));
  return {
    loads(text) {
      const values = syntax.values(text);
      return values !== undefined && required.every((key) => values[key]);
    },
    mergeByKey: (sides) => mergeKeys(sides, { ...mergers, syntax, required, depth: 0 }),
    mergeByLine: mergers.mergeLines,
    disputeKeys: (sides) => [sides],
  };
}

/** Front matter that has lost its closing fence is taken to end at the first blank line. */
function bodyOf(text: string): string {
  return splitAtFences(text)?.body ?? (text.startsWith("---") ? text.slice(text.indexOf("\n\n") + 1) : text);
}

export function frontMatterFormat(
  path: string,
  upstream: string,
  syntax: Syntax,
  mergers: Mergers,
): Format | undefined {
  const { mergeLines, mergeProse } = mergers;
  const upstreamPage = splitAtFences(upstream);
  if (!upstreamPage) return undefined;
  const keys = keysFormat(path, upstreamPage.keys, syntax, mergers);
  return {
    loads(text) {
      const page = splitAtFences(text);
      if (page) return page.preamble === "" && keys.loads(page.keys);
      return !text.startsWith("---") && keys.loads("");
    },
    mergeByKey(sides) {
      const pages = mapSides(sides, splitAtFences);
      // Fences below the top of the base are rules, or YAML in a code block.
      if (!allPresent(pages) || pages.base.preamble !== "") return undefined;
      const part = (name: keyof FrontMatterParts): Sides => mapSides(pages, (page) => page[name]);
      const fence = (name: keyof FrontMatterParts): string => undisputed(part(name)) ?? pages.ours[name];
      const merged = keys.mergeByKey(part("keys"));
      const preamble = pages.ours.preamble === "" ? "" : part("preamble");
      return merged && [preamble, fence("opening"), ...merged, fence("closing"), ...mergeProse(part("body"))];
    },
    mergeByLine(sides) {
      const body = (text: string): string => splitFrontMatter(text)?.body ?? text;
      const heads = mapSides(sides, (text) => text.slice(0, text.length - body(text).length));
      return [...mergeLines(heads), ...mergeProse(mapSides(sides, body))];
    },
    disputeKeys: (sides) => [
      mapSides(sides, (text) => text.slice(0, text.length - bodyOf(text).length)),
      ...mergeProse(mapSides(sides, bodyOf)),
    ],
  };
}
