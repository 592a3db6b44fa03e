// Puts our entries into a JSON file that may be the user's, and takes them out again, changing no other byte.
import { JsonDraft } from "./draft.ts";
import { editHooks } from "./hooks.ts";
import {
  BLANK,
  containersOf,
  isHookEntry,
  isMemberEntry,
  isOurKind,
  isRuleEntry,
  isSame,
  type JsonEntry,
  type JsonObject,
  type JsonRecord,
  readRecords,
  writeRecord,
} from "./record.ts";
import { checkText, editText } from "./text.ts";

export type { JsonEntry };

const BOM = "\ufeff";

export interface EditOptions {
  /** Put back the entries that the user has removed. */
  restoresRemoved?: boolean;
  /** The record is lost, so a wanted entry that is already there is ours, not the user's own. */
  claimsPresent?: boolean;
}

export interface EditedEntries {
  /** Undefined is an absent file. */
  text: string | undefined;
  record: string | undefined;
  /** How many wanted entries are not in the file, because the user removed them. */
  leftOut: number;
}

/** What the editors of each kind of entry share. */
export interface EntryEdit extends EditOptions {
  draft: JsonDraft;
  recorded: JsonEntry[];
  /** For an entry that is not in the file: whether to leave it out. `base` is its recorded version. */
  staysOut(entry: JsonEntry, base: JsonEntry | undefined): boolean;
}

/** Returns the wanted rules that are ours rather than the user's own. */
function editRules({ draft, recorded, staysOut, claimsPresent }: EntryEdit, wanted: JsonEntry[]): JsonEntry[] {
  const known = recorded.filter(isRuleEntry);
  const ours = wanted.filter((entry) => {
    const base = known.find((other) => isSame(other, entry));
    if (draft.list(entry.at).includes(entry.value)) return base !== undefined || claimsPresent;
    if (!staysOut(entry, base)) draft.append(entry.at, entry.value);
    return true;
  });
  for (const entry of known) {
    const copiesWanted = wanted.some((other) => isSame(other, entry)) ? 1 : 0;
    const places = draft.list(entry.at).flatMap((rule, index) => (rule === entry.value ? [index] : []));
    for (const index of places.slice(copiesWanted).reverse()) draft.remove([...entry.at, index]);
  }
  return ours;
}

/** The same for the members of an object. One that the user has changed is neither upgraded nor removed. */
function editMembers({ draft, recorded, staysOut, claimsPresent }: EntryEdit, wanted: JsonEntry[]): JsonEntry[] {
  const pathOf = ({ at, key = "" }: JsonEntry): string[] => [...at, key];
  const isLive = (entry: JsonEntry): boolean => isSame(entry, { ...entry, value: draft.get(pathOf(entry)) });
  const samePlace = (a: JsonEntry) => (b: JsonEntry) => pathOf(a).join("\0") === pathOf(b).join("\0");
  const known = recorded.filter(isMemberEntry);
  const ours = wanted.filter((entry) => {
    const bases = known.filter(samePlace(entry));
    const isAbsent = draft.get(pathOf(entry)) === undefined;
    if (isAbsent ? !staysOut(entry, bases[0]) : !isLive(entry) && bases.some(isLive))
      draft.set(pathOf(entry), entry.value);
    return isAbsent || bases.length > 0 || (claimsPresent && isLive(entry));
  });
  for (const entry of known) if (!wanted.some(samePlace(entry)) && isLive(entry)) draft.remove(pathOf(entry));
  return ours;
}

function editDraft(
  root: JsonObject,
  before: JsonRecord,
  wanted: JsonEntry[],
  options: EditOptions,
): { draft: JsonDraft; entries: JsonEntry[]; leftOut: number } {
  const draft = new JsonDraft(root, before.empty);
  let leftOut = 0;
  const staysOut = (entry: JsonEntry, base: JsonEntry | undefined): boolean => {
    const wasRemoved = base !== undefined && !options.restoresRemoved && !before.unsure?.includes(base);
    if (wasRemoved && !entry.held) leftOut++;
    return wasRemoved || entry.held === true;
  };
  const edit: EntryEdit = { ...options, draft, recorded: before.entries, staysOut };
  const hooks = wanted.filter(isHookEntry);
  editHooks(edit, hooks);
  const entries = [
    ...hooks,
    ...editRules(edit, wanted.filter(isRuleEntry)),
    ...editMembers(edit, wanted.filter(isMemberEntry)),
  ];
  return { draft, entries, leftOut };
}

/** A missing file comes back whole. */
function startFile(blank: string | undefined, wanted: JsonEntry[]): EditedEntries {
  const { draft, entries } = editDraft({}, { empty: {}, entries: [] }, wanted, {});
  const json = `${JSON.stringify(draft.root, null, 2)}\n`.replaceAll("\n", blank?.includes("\r\n") ? "\r\n" : "\n");
  const record = writeRecord({ created: blank === undefined || undefined, blank, empty: {}, entries });
  const text = draft.edits.length === 0 ? blank : blank?.startsWith(BOM) ? BOM + json : json;
  return { text, record, leftOut: 0 };
}

/**
 * Makes `wanted` our entries in the user's JSON file, whose text is `live`. `records` has what the last call returned,
 * or after a merge that of each branch. Throws a SyntaxError if the file is not fit to edit.
 */
export function editEntries(
  live: string | undefined,
  records: string[],
  wanted: JsonEntry[],
  options: EditOptions = {},
): EditedEntries {
  const foreign = wanted.find((entry): boolean => !isOurKind(entry));
  if (foreign)
    throw new Error(`Not a hook, a rule or a member, so it could never be removed: ${JSON.stringify(foreign)}`);
  const isLost = options.claimsPresent && records.length === 0 && live !== undefined && wanted.length > 0;
  const created = isLost && usersPart(live, [JSON.stringify({ entries: wanted })]) === "{}" && !/^\W*$/.test(live);
  const before: JsonRecord = { ...readRecords(records), ...(created && { created }) };
  const distinct = wanted
    .filter((entry, index) => wanted.findIndex((other) => isSame(other, entry)) === index)
    .filter((entry) => !entry.held || before.entries.some((other) => isSame(other, entry)));
  if (live === undefined || BLANK.test(live))
    return distinct.length > 0 ? startFile(live, distinct) : { text: live, record: undefined, leftOut: 0 };

  const bom = live.startsWith(BOM) ? BOM : "";
  const json = live.slice(bom.length);
  checkText(
    json,
    [...distinct, ...before.entries].map(({ at, key }) => [...at, key ?? 0]),
  );
  const { draft, entries, leftOut } = editDraft(JSON.parse(json), before, distinct, options);
  const { text, filled } = editText(json, draft.edits, before.empty);
  if (distinct.length === 0) {
    const bare = Object.keys(draft.root).length === 0;
    const rest = bare && before.created ? undefined : ((bare ? before.blank : undefined) ?? bom + text);
    return { text: rest, record: undefined, leftOut };
  }
  // A container that held our entries and that the user has emptied is still not theirs.
  const held = containersOf(before.entries);
  const found = Object.entries(filled).filter(([container]) => !held.has(container));
  const empty = { ...before.empty, ...Object.fromEntries(found) };
  return { text: bom + text, record: writeRecord({ ...before, empty, entries }), leftOut };
}

/** The file without the recorded entries, in one line. Undefined if it is not fit to edit. */
export function usersPart(text: string, records: string[]): string | undefined {
  try {
    return JSON.stringify(JSON.parse(editEntries(text, records, []).text?.trim() || "{}"));
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
