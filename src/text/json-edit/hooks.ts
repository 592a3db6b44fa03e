// Edits the hook groups of a settings file. A handler is ours if the record has its very command, under that event.
import type { JsonPath } from "./draft.ts";
import type { EntryEdit } from "./entries.ts";
import { isHookEntry, isObject, isOurHandler, type JsonEntry, type JsonObject } from "./record.ts";

/** A handler, with the group that holds it. One that is wanted or recorded has its entry too. */
interface PlacedHandler {
  group: JsonObject;
  handler: JsonObject;
  entry?: JsonEntry;
}

type Likeness = (a: PlacedHandler, b: PlacedHandler) => boolean;

const actionOf = ({ command, prompt, url }: JsonObject): unknown => command ?? prompt ?? url;
const sameAction: Likeness = (a, b) => actionOf(a.handler) === actionOf(b.handler);
const sameMatcher: Likeness = (a, b) => a.group.matcher === b.group.matcher;
const bothRunUs: Likeness = (a, b) => isOurHandler(a.handler) && isOurHandler(b.handler);

/** Signs that two handlers are versions of one another, surest first. */
const LIKENESSES: Likeness[] = [
  (a, b) => sameAction(a, b) && sameMatcher(a, b),
  sameAction,
  (a, b) => bothRunUs(a, b) && sameMatcher(a, b),
  bothRunUs,
];

function handlersOf(group: JsonObject): unknown[] {
  return Array.isArray(group.hooks) ? group.hooks : [];
}

function handlersIn(group: unknown, entry?: JsonEntry): PlacedHandler[] {
  return isObject(group)
    ? handlersOf(group)
        .filter(isObject)
        .map((handler) => ({ group, handler, entry }))
    : [];
}

/** For each handler, its version among the candidates. No candidate is given twice. */
function pair(hooks: PlacedHandler[], candidates: PlacedHandler[]): (PlacedHandler | undefined)[] {
  const free = [...candidates];
  const partners: (PlacedHandler | undefined)[] = hooks.map(() => undefined);
  for (const alike of LIKENESSES) {
    hooks.forEach((hook, index) => {
      const found = partners[index] ? -1 : free.findIndex((candidate) => alike(hook, candidate));
      if (found >= 0) partners[index] = free.splice(found, 1)[0];
    });
  }
  return partners;
}

/** The fields that upstream changed and the file has yet to follow. Undefined stands for a field that went. */
function upgrades(base: JsonObject | undefined, live: JsonObject, wanted: JsonObject): [string, unknown][] {
  const differs = (side: JsonObject | undefined, key: string): boolean =>
    JSON.stringify(side?.[key]) !== JSON.stringify(wanted[key]);
  return Object.keys({ ...wanted, ...base })
    .filter((key) => key !== "hooks" && differs(base, key) && differs(live, key))
    .map((key) => [key, wanted[key]]);
}

function editEvent(edit: EntryEdit, at: string[], recorded: PlacedHandler[], wanted: PlacedHandler[]): void {
  const { draft, staysOut } = edit;
  const actions = new Set([...recorded, ...wanted].map(({ handler }) => actionOf(handler)));
  const isOurs = (handler: unknown): boolean =>
    isObject(handler) && (actions.has(actionOf(handler)) || (edit.recorded.length === 0 && isOurHandler(handler)));
  const groupPath = ({ group }: PlacedHandler): JsonPath => [...at, draft.list(at).indexOf(group)];
  const handlerPath = (hook: PlacedHandler): JsonPath => [
    ...groupPath(hook),
    "hooks",
    handlersOf(hook.group).indexOf(hook.handler),
  ];
  const present = draft
    .list(at)
    .flatMap((group) => handlersIn(group))
    .filter(({ handler }) => isOurs(handler));
  const bases = pair(wanted, recorded);
  const lives = pair(
    wanted.map((hook, index) => bases[index] ?? hook),
    present,
  );
  const staying = new Set(lives);
  const arriving = new Map<JsonObject, JsonObject[]>();

  for (const [index, { group, handler, entry }] of wanted.entries()) {
    const [base, live] = [bases[index], lives[index]];
    const arrive = (value: JsonObject): unknown => arriving.set(group, [...(arriving.get(group) ?? []), value]);
    if (!live) {
      if (entry && !staysOut(entry, base?.entry)) arrive(handler);
      continue;
    }
    for (const [key, value] of upgrades(base?.handler, live.handler, handler))
      draft.set([...handlerPath(live), key], value);
    const changes = upgrades(base?.group, live.group, group);
    const shared =
      !handlersOf(live.group).every(isOurs) ||
      lives.some((other, place) => other?.group === live.group && wanted[place]?.group !== group);
    if (!shared) for (const [key, value] of changes) draft.set([...groupPath(live), key], value);
    else if (base && changes.length > 0) {
      // A new matcher must not reach the other handlers of the group, so ours moves out.
      staying.delete(live);
      arrive(live.handler);
    }
  }

  for (const [group, hooks] of arriving) draft.append(at, { ...group, hooks });
  for (const hook of present.filter((hook) => !staying.has(hook))) {
    draft.remove(handlersOf(hook.group).length === 1 ? groupPath(hook) : handlerPath(hook));
  }
}

/** Leaves the wanted handlers in the draft, and no other of ours. */
export function editHooks(edit: EntryEdit, wanted: JsonEntry[]): void {
  const present = edit.draft.get(["hooks"]);
  const events = new Set([
    ...wanted.map(({ at }) => at[1] as string),
    ...Object.keys(isObject(present) ? present : {}),
  ]);
  for (const event of events) {
    const of = (entries: JsonEntry[]): PlacedHandler[] =>
      entries
        .filter((entry) => isHookEntry(entry) && entry.at[1] === event)
        .flatMap((entry) => handlersIn(entry.value, entry));
    editEvent(edit, ["hooks", event], of(edit.recorded), of(wanted));
  }
}
