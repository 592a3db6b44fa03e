import { parseJson } from "../json.ts";

/**
 * One thing of ours in a JSON file: a hook group in the list at `hooks.<event>`, a rule in a list under `permissions`,
 * or, given a `key`, a member of the object `at`, such as one of `mcpServers`.
 */
export interface JsonEntry {
  at: string[];
  key?: string;
  value: unknown;
  /** Leave it exactly as it is, present or not, as when the user has not consented to it. */
  held?: true;
}

export type JsonObject = Record<string, unknown>;

/** What it takes to upgrade our entries in a file, and to leave it as we found it. */
export interface JsonRecord {
  /** Whether we created the file. */
  created?: true;
  /** The text of a file that held only white space. */
  blank?: string;
  /** The white space within each container that was there and empty, by `pointer`. */
  empty: Record<string, string>;
  entries: JsonEntry[];
  /** After a merge, the entries that only some branches had. The file may lack them without anyone having removed them. */
  unsure?: JsonEntry[];
}

export const BLANK: RegExp = /^\ufeff?[ \t\r\n]*$/;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function pointer(path: (string | number)[]): string {
  return `/${path.join("/")}`;
}

export function isSame(a: JsonEntry, b: JsonEntry): boolean {
  return a.key === b.key && pointer(a.at) === pointer(b.at) && JSON.stringify(a.value) === JSON.stringify(b.value);
}

export function isHookEntry({ at, key, value }: JsonEntry): boolean {
  return key === undefined && at.length === 2 && at[0] === "hooks" && isObject(value) && Array.isArray(value.hooks);
}

export function isRuleEntry({ at, key, value }: JsonEntry): boolean {
  return key === undefined && at.length === 2 && at[0] === "permissions" && typeof value === "string";
}

export function isMemberEntry({ at, key, value }: JsonEntry): boolean {
  return typeof key === "string" && at.length > 0 && value !== undefined && ![...at, key].includes("__proto__");
}

const OUR_COMMAND =
  /^(?:PATH="[^"]*";? )?domestique (?:--state-format=\d+ )?hook [\w ,-]+?(?: 2>\/dev\/null)?(?: \|\| test \$\? != 2)?(?: \|\| (?:true|echo '[^']*'|cat [^;&]*))?$/;

/** Whether a hook runs `domestique hook` and nothing else. Where there is a record, that decides instead. */
export function isOurHandler(handler: unknown): handler is JsonObject {
  return isObject(handler) && typeof handler.command === "string" && OUR_COMMAND.test(handler.command);
}

export function isOurKind(entry: unknown): entry is JsonEntry {
  if (!isObject(entry) || !Array.isArray(entry.at) || entry.at.some((key) => typeof key !== "string")) return false;
  return [isHookEntry, isRuleEntry, isMemberEntry].some((isKind) => isKind(entry as unknown as JsonEntry));
}

/** A record may come from a stranger's repo, so only what we could have written counts. */
export function readRecord(text: string | undefined): JsonRecord {
  const parsed = parseJson(text?.trim() ?? "");
  const { created, blank, empty, entries } = isObject(parsed) ? parsed : ({} as JsonObject);
  const spaces = Object.entries(isObject(empty) ? empty : {}).filter(
    (pair): pair is [string, string] => typeof pair[1] === "string" && /^[ \t\r\n]*$/.test(pair[1]),
  );
  return {
    created: created === true || undefined,
    blank: typeof blank === "string" && BLANK.test(blank) ? blank : undefined,
    empty: Object.fromEntries(spaces),
    entries: Array.isArray(entries) ? entries.filter(isOurKind) : [],
  };
}

/** The records of several branches as one. */
export function readRecords(texts: string[]): JsonRecord {
  const [first = readRecord(undefined), ...others] = texts.map(readRecord);
  const all = [first, ...others].flatMap(({ entries }) => entries);
  const entries = all.filter((entry, index) => all.findIndex((other) => isSame(other, entry)) === index);
  const isInAll = (entry: JsonEntry): boolean =>
    [first, ...others].every((record) => record.entries.some((other) => isSame(other, entry)));
  return { ...first, entries, unsure: entries.filter((entry) => !isInAll(entry)) };
}

/** The pointers of the containers that lead to these entries, the root included. */
export function containersOf(entries: JsonEntry[]): Set<string> {
  return new Set(entries.flatMap(({ at }) => [pointer([]), pointer(at.slice(0, 1)), pointer(at)]));
}

export function writeRecord({ created, blank, empty, entries }: JsonRecord): string {
  const used = containersOf(entries);
  const spaces = Object.entries(empty).filter(([container]) => used.has(container));
  const record = {
    created,
    blank,
    empty: spaces.length > 0 ? Object.fromEntries(spaces) : undefined,
    entries: entries.map(({ at, key, value }) => ({ at, key, value })),
  };
  return `${JSON.stringify(record, null, 2)}\n`;
}
