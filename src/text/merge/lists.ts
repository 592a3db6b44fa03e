import { isDeepStrictEqual } from "node:util";
import { quoted } from "../quoting.ts";
import { allPresent, mapSides, type Sides } from "./lines.ts";
import type { KeyEntry, Syntax } from "./syntax.ts";

const COMMA_LIST_KEYS = new Set(["tools", "disallowedTools", "allowed-tools", "skills"]);
const MAX_LIST_LENGTH = 8 * 1024;

/** `Bash(git add, git diff)` is one item. */
function splitAtCommas(text: string): string[] {
  return text
    .split(/,(?![^(]*\))/)
    .map((item) => item.trim())
    .filter(Boolean);
}

/** The items of a list that can be taken as a set of names. */
function itemsOf(entry: KeyEntry | undefined): string[] | undefined {
  if (!entry || entry.source.length > MAX_LIST_LENGTH) return undefined;
  const { key, value } = entry;
  const items = typeof value === "string" && COMMA_LIST_KEYS.has(key) ? splitAtCommas(value) : value;
  if (!Array.isArray(items) || items.some((item) => typeof item !== "string")) return undefined;
  return new Set(items).size === items.length ? items : undefined;
}

function yamlItem(item: string): string {
  return /^[a-z]\w*$/i.test(item) ? item : quoted(item);
}

/** A list with one `- item` on each line. The comment of an item that goes stays behind. */
function editBlockList(text: string, keep: boolean[], added: string[]): string {
  let index = 0;
  const kept = text.replace(/^( *)- .*\n/gm, (line, indent: string) => {
    const comment = / (#.*\n)/.exec(line)?.[1];
    if (keep[index++]) return line;
    return comment ? indent + comment : "";
  });
  const bullet = /^ *- +/m.exec(text)?.[0];
  return kept + added.map((item) => `${bullet}${yamlItem(item)}\n`).join("");
}

/** A list with commas, bare or within quotes or brackets. */
function editCommaList(
  { opening, source, closing, value }: KeyEntry,
  keep: boolean[],
  added: string[],
): string | undefined {
  const bracketed = Array.isArray(value);
  const inner = (bracketed || /^["']/.test(source) ? source.slice(1, -1) : source).trim().replace(/,$/, "");
  const written = splitAtCommas(inner);
  if (written.length !== keep.length || written.some((item, index) => !keep[index] && item.includes("#"))) {
    return undefined;
  }
  const writeItem = /^[^"']/.test(inner) ? yamlItem : quoted;
  const items = [...written.filter((_, index) => keep[index]), ...(bracketed ? added.map(writeItem) : added)];
  // An empty value would grant every tool, where an empty list grants none.
  if (items.length === 0) return `${opening}[]${closing}`;
  const list = items.join(/,\s*/.exec(inner)?.[0] ?? ", ");
  const start = inner ? source.indexOf(inner) : 1;
  return opening + source.slice(0, start) + list + source.slice(start + inner.length) + closing;
}

/** The user's list, as they laid it out, less what upstream removed and plus what it added. Undefined if it is no set. */
export function mergeList(entries: Sides<KeyEntry>, syntax: Syntax): string | undefined {
  const lists = mapSides(entries, itemsOf);
  if (!allPresent(lists)) return undefined;
  const { base, ours, theirs } = mapSides(lists, (items) => new Set(items));
  const keep = lists.ours.map((item) => theirs.has(item) || !base.has(item));
  const added = lists.theirs.filter((item) => !base.has(item) && !ours.has(item));
  const { opening, source, closing } = entries.ours;
  const text = /^ *- /m.test(source)
    ? editBlockList(opening + source + closing, keep, added)
    : editCommaList(entries.ours, keep, added);
  const wanted = [...lists.ours.filter((_, index) => keep[index]), ...added];
  return text && isDeepStrictEqual(itemsOf(syntax.section(text)?.entries[0]), wanted) ? text : undefined;
}
