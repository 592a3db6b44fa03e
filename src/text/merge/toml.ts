import { parse } from "smol-toml";
import { entryText, type KeyEntry, type Section, type Syntax } from "./syntax.ts";

/** Far above any agent file. Each key costs a parse of its own. */
const MAX_KEYS = 2000;

/** What decides where a statement ends: strings, comments, brackets and line ends. smol-toml gives no offsets. */
const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|[[\]{}=\n]/g;

function values(text: string): Record<string, unknown> | undefined {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch {
    return undefined;
  }
}

/** The full name of the one key or table that a statement defines, however it is quoted. */
function nameOf(statement: string): string[] {
  const [name, inner] = Object.entries(values(statement) ?? {})[0] ?? [];
  const names = [name ?? ""];
  for (let level = inner; level && !Array.isArray(level) && Object.keys(level).length === 1; ) {
    const [key, value] = Object.entries(level)[0] as [string, unknown];
    names.push(key);
    level = value;
  }
  return names;
}

function entryOf(lead: string, line: string, equals: number | undefined, comment: number | undefined): KeyEntry {
  if (equals === undefined) {
    const key = `[${nameOf(line).join(".")}]`;
    const nested = !line.trimStart().startsWith("[[");
    return { key, lead, opening: line, source: "", closing: "", value: undefined, nested, table: true };
  }
  const written = line.slice(equals + 1, comment);
  const source = written.trim();
  const start = equals + 1 + written.length - written.trimStart().length;
  const opening = line.slice(0, start);
  const closing = line.slice(start + source.length);
  const value = values(`value = ${source}`)?.value;
  return { key: nameOf(`${opening}0`).join("."), lead, opening, source, closing, value, nested: false };
}

/** Every assignment and table header of valid TOML, in order. */
function statements(text: string): Section | undefined {
  const entries: KeyEntry[] = [];
  let [position, start, depth] = [0, 0, 0];
  let equals: number | undefined;
  let comment: number | undefined;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    else if (depth > 0) continue;
    else if (token === "=") equals = index - start;
    else if (token.startsWith("#")) comment = index - start;
    else if (token === "\n") {
      const line = text.slice(start, index + 1);
      if (line.slice(0, comment).trim()) {
        if (entries.push(entryOf(text.slice(position, start), line, equals, comment)) > MAX_KEYS) return undefined;
        position = index + 1;
      }
      [start, equals, comment] = [index + 1, undefined, undefined];
    }
  }
  return { entries, tail: text.slice(position) };
}

function section(text: string): Section | undefined {
  const flat = values(text) && statements(text);
  if (!flat) return undefined;
  const entries: KeyEntry[] = [];
  for (const entry of flat.entries) {
    const last = entries.at(-1);
    if (last?.table && !entry.table) last.source += entry.lead + entryText(entry);
    else entries.push(entry);
  }
  const seen = new Map<string, number>();
  for (const table of entries.filter((entry) => entry.table)) {
    // The members of an array of tables share a header, so their place tells them apart.
    const place = seen.get(table.key) ?? 0;
    seen.set(table.key, place + 1);
    table.key += place;
    table.value = values(table.source);
  }
  return { entries, tail: flat.tail };
}

export const toml: Syntax = { values, section };
