import { isDeepStrictEqual } from "node:util";
import { quoted } from "../quoting.ts";
import { allPresent, type Hunk, isClean, type Mergers, mapSides, type Sides, undisputed } from "./lines.ts";
import { mergeList } from "./lists.ts";
import { entryText, type KeyEntry, type Section, type Syntax } from "./syntax.ts";

/** Each level is parsed again, so deeper maps merge by line. */
const MAX_DEPTH = 4;

const PROSE_KEYS = ["developer_instructions", "instructions", "prompt"];

interface Context extends Mergers {
  syntax: Syntax;
  /** Keys that the client cannot do without. */
  required: string[];
  depth: number;
}

/** The user's order, with each key that only upstream has after the key that it follows there. */
function mergedOrder({ ours, theirs }: Sides<Section>): KeyEntry[] {
  const known = new Set(ours.entries.map(({ key }) => key));
  const following = new Map<string | undefined, KeyEntry[]>();
  let run: KeyEntry[] = [];
  following.set(undefined, run);
  for (const entry of theirs.entries) {
    if (known.has(entry.key)) {
      run = [];
      following.set(entry.key, run);
    } else run.push(entry);
  }
  const rest = ours.entries.flatMap((entry) => [entry, ...(following.get(entry.key) ?? [])]);
  const order = [...(following.get(undefined) ?? []), ...rest];
  return [...order.filter(({ table }) => !table), ...order.filter(({ table }) => table)];
}

function indentOf(text: string): string {
  return /^( *)[^\s#]/m.exec(text)?.[1] ?? "";
}

function mergeNested(entries: Sides<KeyEntry | undefined>, context: Context): Hunk[] | undefined {
  const { base, ours, theirs } = entries;
  if (!ours?.nested || !theirs?.nested || base?.nested === false || context.depth === MAX_DEPTH) return undefined;
  const indent = indentOf(ours.source);
  const sources = mapSides(entries, (entry) => {
    const source = entry?.source ?? "";
    // Indentation means nothing in TOML, except within a string, where it must stay.
    return ours.table ? source : source.replace(new RegExp(`^${indentOf(source)}(?=.)`, "gm"), indent);
  });
  const inner = mergeKeys({ ...sources, ours: ours.source }, { ...context, required: [], depth: context.depth + 1 });
  return inner && [undisputed(mapSides(entries, (entry) => entry?.opening)) ?? ours.opening, ...inner];
}

/** The old value may have started on the next line, with no space after its colon. */
function withSource({ opening, closing }: KeyEntry, source: string): string {
  return opening.replace(/:$/, ": ") + source + closing;
}

/** Merges the values apart from how they are written, for a user who added a comment or changed the quoting. */
function mergeValues(entries: Sides<KeyEntry>, { mergeLines }: Context): string | undefined {
  const { base, ours, theirs } = entries;
  if (ours.nested || theirs.nested || ours.table) return undefined;
  const mayHoldComment = ours.source !== base.source && ours.source.includes("#");
  const fitsOneLine = ours.source !== "" && !/\n/.test(theirs.source);
  if (isDeepStrictEqual(base.value, ours.value) && !mayHoldComment && fitsOneLine) {
    return withSource(ours, theirs.source);
  }
  const texts = mapSides(entries, ({ value }) => (typeof value === "string" ? value : undefined));
  if (!allPresent(texts) || ours.source.includes("\n")) return undefined;
  const hunks = mergeLines(texts);
  return isClean(hunks) ? withSource(ours, quoted(hunks.join(""))) : undefined;
}

/** Merges a prompt in a TOML string by its value, since the sides may quote it differently. */
function mergePrompt(entries: Sides<KeyEntry>, { mergeProse }: Context): Hunk[] | undefined {
  const { key, opening, source, closing } = entries.ours;
  const texts = mapSides(entries, ({ value }) => (typeof value === "string" ? value.replace(/\n?$/, "\n") : undefined));
  const quotes = /^(?:"""|''')/.exec(source)?.[0];
  if (!quotes || !PROSE_KEYS.includes(key) || !allPresent(texts)) return undefined;
  const isLiteral = quotes === "'''" && !texts.theirs.includes(quotes);
  const written = (text: string): string =>
    isLiteral ? text : text.replace(/\\|"(?="")|[^\P{Cc}\n\t]/gu, (character) => quoted(character).slice(1, -1));
  const hunks = mergeProse(texts).map((hunk) => (typeof hunk === "string" ? written(hunk) : mapSides(hunk, written)));
  const fence = isLiteral ? quotes : '"""';
  return [`${opening}${fence}\n`, ...hunks, fence + closing];
}

function countHashes(text: string): number {
  return text.split("#").length;
}

function mergeEntry(key: string, entries: Sides<KeyEntry | undefined>, context: Context): Hunk[] {
  const { base, ours, theirs } = entries;
  const texts = mapSides(entries, entryText);
  if (!ours && base && context.required.includes(key)) return [texts];
  const settled = undisputed(texts);
  if (settled !== undefined) return [settled];
  const nested = mergeNested(entries, context);
  if (nested) return nested;
  if (!ours || !theirs) return [texts];
  if (isDeepStrictEqual(ours.value, theirs.value) || (base && isDeepStrictEqual(base.value, theirs.value))) {
    // Upstream's value is no news, so all that it can add is a comment.
    return countHashes(texts.theirs) > Math.max(countHashes(texts.base), countHashes(texts.ours))
      ? context.mergeLines(texts)
      : [texts.ours];
  }
  if (!allPresent(entries)) return [texts];
  const prompt = mergePrompt(entries, context);
  if (prompt) return prompt;
  const merged = mergeList(entries, context.syntax) ?? mergeValues(entries, context);
  return merged === undefined ? context.mergeLines(texts) : [merged];
}

/** Merges three maps key by key, out of their own text. Undefined if one of them cannot be read. */
export function mergeKeys(sides: Sides, context: Context): Hunk[] | undefined {
  const sections = mapSides(sides, context.syntax.section);
  if (!allPresent(sections)) return undefined;
  const byKey = mapSides(sections, ({ entries }) => new Map(entries.map((entry) => [entry.key, entry])));
  // Two keys can read alike, such as 1 and "1".
  if (byKey.ours.size < sections.ours.entries.length) return undefined;
  const hunks = mergedOrder(sections).flatMap(({ key }) => {
    const entries = mapSides(byKey, (side) => side.get(key));
    const leads = mapSides(entries, (entry) => entry?.lead ?? "");
    return [...context.mergeLines(leads), ...mergeEntry(key, entries, context)];
  });
  return [...hunks, ...context.mergeLines(mapSides(sections, ({ tail }) => tail))];
}
