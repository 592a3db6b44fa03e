import { parseJson } from "../json.ts";
/** One element of the array at a key path: a hook group under `hooks.<event>`, or a rule in `permissions.allow`. */
export interface JsonEntry {
  at: string[];
  value: unknown;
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
}

export const BLANK: RegExp = /^\ufeff?[ \t\r\n]*$/;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function pointer(path: (string | number)[]): string {
  return `/${path.join("/")}`;
}

export function isHookEntry({ at, value }: JsonEntry): boolean {
  const isGroup = isObject(value) && Array.isArray(value.hooks) && value.hooks.every(isOurHandler);
  return at.length === 2 && at[0] === "hooks" && isGroup;
}

export function isRuleEntry({ at, value }: JsonEntry): boolean {
  return at.length === 2 && pointer(at) === "/permissions/allow" && typeof value === "string";
}

export function isOurHandler(handler: unknown): handler is JsonObject {
  return isObject(handler) && typeof handler.command === "string" && handler.command.includes("domestique hook");
}

export function isOurKind(entry: unknown): entry is JsonEntry {
  if (!isObject(entry) || !Array.isArray(entry.at) || entry.at.some((key) => typeof key !== "string")) return false;
  const candidate = { at: entry.at, value: entry.value };
  return isHookEntry(candidate) || isRuleEntry(candidate);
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

/** The pointers of the containers that lead to these entries, the root included. */
export function containersOf(entries: JsonEntry[]): Set<string> {
  return new Set(entries.flatMap(({ at }) => [pointer([]), pointer(at.slice(0, 1)), pointer(at)]));
}

export function writeRecord({ created, blank, empty, entries }: JsonRecord): string {
  const used = containersOf(entries);
  const spaces = Object.entries(empty).filter(([container]) => used.has(container));
  const record = { created, blank, empty: spaces.length > 0 ? Object.fromEntries(spaces) : undefined, entries };
  return `${JSON.stringify(record, null, 2)}\n`;
}
