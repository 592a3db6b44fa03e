import { JsonDraft } from "./draft.ts";
import { editHooks } from "./hooks.ts";
import {
  BLANK,
  containersOf,
  isHookEntry,
  isObject,
  isOurKind,
  isRuleEntry,
  type JsonEntry,
  type JsonObject,
  type JsonRecord,
  readRecord,
  writeRecord,
} from "./record.ts";

export type { JsonEntry };

const ALLOW = ["permissions", "allow"];
const BOM = "\ufeff";

/** Leaves each wanted rule in the draft, and returns those that are ours rather than the user's own. */
function editRules(draft: JsonDraft, recorded: JsonEntry[], wanted: JsonEntry[]): JsonEntry[] {
  const ours = new Set(recorded.map(({ value }) => value));
  for (const { value } of wanted) {
    if (draft.list(ALLOW).includes(value)) continue;
    draft.append(ALLOW, value);
    ours.add(value);
  }
  const rules = [...draft.list(ALLOW)];
  for (const [index, rule] of [...rules.entries()].reverse()) {
    const spare = ours.has(rule) && (rules.indexOf(rule) < index || !wanted.some(({ value }) => value === rule));
    if (spare) draft.remove([...ALLOW, index]);
  }
  return wanted.filter(({ value }) => ours.has(value));
}

function countStrings(json: string): number {
  return json.replace(/\\./g, "").split('"').length;
}

/** Whether JSON.parse alone shows that the file is sound. It drops a repeated key in silence, hence the count. */
function isPlainlySound(json: string, arrays: string[][]): boolean {
  try {
    const root: unknown = JSON.parse(json);
    if (!isObject(root) || countStrings(JSON.stringify(root)) !== countStrings(json)) return false;
    const draft = new JsonDraft(root, {});
    return arrays.every((at) => {
      const [parent = {}, list = []] = [draft.get(at.slice(0, 1)), draft.get(at)];
      return isObject(parent) && Array.isArray(list);
    });
  } catch {
    return false;
  }
}

function editDraft(
  root: JsonObject,
  before: JsonRecord,
  wanted: JsonEntry[],
): { draft: JsonDraft; entries: JsonEntry[] } {
  const draft = new JsonDraft(root, before.empty);
  const hooks = wanted.filter(isHookEntry);
  editHooks(draft, before.entries.filter(isHookEntry), hooks);
  const rules = editRules(draft, before.entries.filter(isRuleEntry), wanted.filter(isRuleEntry));
  return { draft, entries: [...hooks, ...rules] };
}

function startFile(blank: string | undefined, wanted: JsonEntry[]): { text: string; record: string } {
  const { draft, entries } = editDraft({}, { empty: {}, entries: [] }, wanted);
  const json = `${JSON.stringify(draft.root, null, 2)}\n`.replaceAll("\n", blank?.includes("\r\n") ? "\r\n" : "\n");
  const record = writeRecord({ created: blank === undefined || undefined, blank, empty: {}, entries });
  return { text: blank?.startsWith(BOM) ? BOM + json : json, record };
}

/**
 * Makes `wanted` our entries in the user's JSON file, whose text is `live`, and changes nothing else. `record` is what
 * the last call returned. An undefined text is an absent file. Rejects with a SyntaxError if the file is not fit to edit.
 */
export async function editEntries(
  live: string | undefined,
  record: string | undefined,
  wanted: JsonEntry[],
): Promise<{ text: string | undefined; record: string | undefined }> {
  const foreign = wanted.find((entry): boolean => !isOurKind(entry));
  if (foreign)
    throw new Error(`Not a domestique hook or an allow rule, so it could never be removed: ${JSON.stringify(foreign)}`);
  const distinct = [...new Map(wanted.map((entry) => [JSON.stringify(entry), entry])).values()];
  if (live === undefined || BLANK.test(live)) {
    return wanted.length > 0 ? startFile(live, distinct) : { text: live, record: undefined };
  }

  const before = readRecord(record);
  const bom = live.startsWith(BOM) ? BOM : "";
  const json = live.slice(bom.length);
  const arrays = [...wanted, ...before.entries].map(({ at }) => at);
  if (!isPlainlySound(json, arrays)) (await import("./text.ts")).checkText(json, arrays);

  const { draft, entries } = editDraft(JSON.parse(json), before, distinct);
  const { text, filled } =
    draft.edits.length > 0
      ? (await import("./text.ts")).editText(json, draft.edits, before.empty)
      : { text: json, filled: {} };
  if (wanted.length === 0) {
    const bare = Object.keys(draft.root).length === 0;
    if (bare && before.created) return { text: undefined, record: undefined };
    return { text: (bare ? before.blank : undefined) ?? bom + text, record: undefined };
  }
  // A container that held our entries and that the user has emptied is still not theirs.
  const held = containersOf(before.entries);
  const found = Object.entries(filled).filter(([container]) => !held.has(container));
  const empty = { ...before.empty, ...Object.fromEntries(found) };
  return { text: bom + text, record: writeRecord({ ...before, empty, entries }) };
}
