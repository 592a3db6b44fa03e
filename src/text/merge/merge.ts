import type { Format } from "./formats.ts";
import {
  type Favour,
  type Hunk,
  isClean,
  joinHunks,
  type LineMerger,
  lineMerger,
  mapSides,
  type Sides,
  undisputed,
} from "./lines.ts";

async function formatOf(path: string, upstream: string, mergeLines: LineMerger): Promise<Format | undefined> {
  const hasFrontMatter = /\.md$/i.test(path) && /^---[ \t]*\n/.test(upstream);
  if (!hasFrontMatter && !/\.(toml|ya?ml)$/i.test(path)) return undefined;
  const { frontMatterFormat, keysFormat } = await import("./formats.ts");
  if (/\.toml$/i.test(path)) return keysFormat(path, upstream, (await import("./toml.ts")).toml, mergeLines);
  const { frontMatterYaml, yaml } = await import("./yaml.ts");
  if (hasFrontMatter) return frontMatterFormat(path, upstream, frontMatterYaml, mergeLines);
  return keysFormat(path, upstream, yaml, mergeLines);
}

async function mergeHunks(path: string, sides: Sides, favour: Favour | undefined): Promise<Hunk[]> {
  const mergeLines = lineMerger();
  const byLine = mergeLines(sides);
  const format = await formatOf(path, sides.theirs, mergeLines);
  // By line comes first, so that what git merges cleanly gets git's result.
  if (!format || (isClean(byLine) && format.loads(joinHunks(byLine)))) return byLine;
  // If even upstream's version fails, this is no file of keys: a YAML list, say.
  if (!format.loads(sides.theirs)) return byLine;
  const hunks = format.mergeByKey(sides) ?? byLine;
  // Settling the conflicts in upstream's favour has to give a file that loads, or the markers hide a fault.
  const choice = favour ?? "theirs";
  return format.loads(joinHunks(hunks, choice)) ? hunks : format.disputeKeys(sides);
}

function endsLine(text: string): boolean {
  return text === "" || text.endsWith("\n");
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
  // The final newline merges apart, so that an editor's habit is no edit to the last line.
  const whole = mapSides(sides, (text) => (endsLine(text) ? text : `${text}\n`));
  const settled = undisputed(whole);
  const hunks = settled === undefined ? await mergeHunks(path, whole, favour) : [settled];
  const clean = favour !== undefined || isClean(hunks);
  const text = joinHunks(hunks, favour);
  return { text: clean && !undisputed(mapSides(sides, endsLine)) ? text.replace(/\n$/, "") : text, clean };
}
