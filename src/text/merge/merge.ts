import { splitAtFences, splitFrontMatter } from "../front-matter.ts";
import type { Format } from "./formats.ts";
import {
  type Favour,
  type Hunk,
  isClean,
  joinHunks,
  lineMerger,
  type Mergers,
  mapSides,
  type Sides,
  undisputed,
} from "./lines.ts";
import type { Move } from "./prose.ts";

const MARKDOWN = /\.(?:md[cx]?|markdown)$/i;

async function formatOf(path: string, upstream: string, mergers: Mergers): Promise<Format | undefined> {
  const hasFrontMatter = MARKDOWN.test(path) && /^---[ \t]*\n/.test(upstream);
  if (!hasFrontMatter && !/\.(toml|ya?ml)$/i.test(path)) return undefined;
  const { frontMatterFormat, keysFormat } = await import("./formats.ts");
  if (/\.toml$/i.test(path)) return keysFormat(path, upstream, (await import("./toml.ts")).toml, mergers);
  const { frontMatterYaml, yaml } = await import("./yaml.ts");
  if (hasFrontMatter) return frontMatterFormat(path, upstream, frontMatterYaml, mergers);
  return keysFormat(path, upstream, yaml, mergers);
}

/** No client loads a file that has text above its front matter, so such text goes to the top of the body. */
function withPreambleInBody(sides: Sides, moves: Move[]): Sides {
  const [base, ours] = [splitFrontMatter(sides.base), splitAtFences(sides.ours)];
  if (!base || !ours?.preamble.trim() || ours.keys.split("\n", 1)[0] !== base.keys.split("\n", 1)[0]) return sides;
  const text = ours.preamble.trim();
  moves.push({ text: text.split("\n", 1).join(), place: "below the front matter" });
  return { ...sides, ours: `${ours.opening}${ours.keys}${ours.closing}\n${text}\n\n${ours.body.replace(/^\n/, "")}` };
}

async function mergeHunks(path: string, given: Sides, { favour, moves }: MergeOptions): Promise<Hunk[]> {
  const mergeLines = lineMerger();
  const hasProse = moves && (MARKDOWN.test(path) || /\.toml$/i.test(path));
  const mergeProse = hasProse ? (await import("./prose.ts")).proseMerger(mergeLines, moves) : mergeLines;
  const sides = hasProse && MARKDOWN.test(path) ? withPreambleInBody(given, moves) : given;
  const format = await formatOf(path, sides.theirs, { mergeLines, mergeProse });
  if (!format) return mergeProse(sides);

  const byLine = mergeLines(sides);
  // If even upstream's version fails, this is no file of keys: a YAML list, say.
  const hasKeys = format.loads(sides.theirs);
  const loads = (hunks: Hunk[]): boolean => !hasKeys || format.loads(joinHunks(hunks, favour ?? "theirs"));
  const hunks = (hasKeys && format.mergeByKey(sides)) || format.mergeByLine(sides);
  // What git merges cleanly gets git's result, unless that put an addition in the wrong place.
  if (isClean(byLine) && loads(byLine) && !moves?.length) return byLine;
  // Settling the conflicts in upstream's favour has to give a file that loads, or the markers hide a fault.
  return loads(hunks) ? hunks : format.disputeKeys(sides);
}

function endsLine(text: string): boolean {
  return text === "" || text.endsWith("\n");
}

interface MergeOptions {
  favour?: Favour;
  /** If given, prose merges as `prose.ts` describes, and this gets the additions that moved. */
  moves?: Move[];
}

async function merge(path: string, sides: Sides, options: MergeOptions): Promise<{ text: string; conflicts: Sides[] }> {
  // The final newline merges apart, so that an editor's habit is no edit to the last line.
  const whole = mapSides(sides, (text) => (endsLine(text) ? text : `${text}\n`));
  const settled = undisputed(whole);
  const hunks = settled === undefined ? await mergeHunks(path, whole, options) : [settled];
  const text = joinHunks(hunks, options.favour);
  const dropsNewline = (options.favour || isClean(hunks)) && !undisputed(mapSides(sides, endsLine));
  return {
    text: dropsNewline ? text.replace(/\n$/, "") : text,
    conflicts: hunks.filter((hunk) => typeof hunk !== "string"),
  };
}

/**
 * Three-way merge of text with LF endings and no BOM: by key where `path` names a file that has keys, else by line.
 * Conflicts are written with markers or, given `favour`, take that side.
 */
export async function mergeText(
  path: string,
  sides: Sides,
  favour?: Favour,
): Promise<{ text: string; clean: boolean }> {
  const { text, conflicts } = await merge(path, sides, { favour });
  return { text, clean: favour !== undefined || conflicts.length === 0 };
}

export interface TemplateMerge {
  text: string;
  /** They are listed even where `favour` has settled them. */
  conflicts: Sides[];
  moves: Move[];
}

/** `mergeText` for the user's copy of a template, in whose prose an addition never conflicts. */
export async function mergeTemplate(path: string, sides: Sides, favour?: Favour): Promise<TemplateMerge> {
  const moves: Move[] = [];
  return { ...(await merge(path, sides, { favour, moves })), moves };
}
