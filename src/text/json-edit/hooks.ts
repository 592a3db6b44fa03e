import type { JsonDraft, JsonPath } from "./draft.ts";
import { isObject, isOurHandler, type JsonEntry, type JsonObject } from "./record.ts";

/** One of our handlers, with the group that holds it. */
interface Hook {
  group: JsonObject;
  handler: JsonObject;
}

const sameCommand = (a: Hook, b: Hook): boolean => a.handler.command === b.handler.command;
const sameMatcher = (a: Hook, b: Hook): boolean => a.group.matcher === b.group.matcher;
/** Signs that two hooks are versions of one another, surest first. */
const LIKENESSES = [(a: Hook, b: Hook) => sameCommand(a, b) && sameMatcher(a, b), sameCommand, sameMatcher, () => true];

function handlersOf(group: JsonObject): unknown[] {
  return Array.isArray(group.hooks) ? group.hooks : [];
}

function hooksIn(groups: unknown[]): Hook[] {
  return groups.filter(isObject).flatMap((group) =>
    handlersOf(group)
      .filter(isOurHandler)
      .map((handler) => ({ group, handler })),
  );
}

/** For each hook, its version among the candidates. No candidate is given twice. */
function pair(hooks: Hook[], candidates: Hook[]): (Hook | undefined)[] {
  const free = [...candidates];
  const partners: (Hook | undefined)[] = hooks.map(() => undefined);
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

function editEvent(draft: JsonDraft, at: string[], recorded: Hook[], wanted: Hook[]): void {
  const groupPath = ({ group }: Hook): JsonPath => [...at, draft.list(at).indexOf(group)];
  const handlerPath = (hook: Hook): JsonPath => [
    ...groupPath(hook),
    "hooks",
    handlersOf(hook.group).indexOf(hook.handler),
  ];
  const present = hooksIn(draft.list(at));
  const bases = pair(wanted, recorded);
  const lives = pair(
    wanted.map((hook, index) => bases[index] ?? hook),
    present,
  );
  const staying = new Set(lives);
  const arriving = new Map<JsonObject, JsonObject[]>();

  for (const [index, { group, handler }] of wanted.entries()) {
    const [base, live] = [bases[index], lives[index]];
    const arrive = (value: JsonObject): unknown => arriving.set(group, [...(arriving.get(group) ?? []), value]);
    if (!live) {
      arrive(handler);
      continue;
    }
    for (const [key, value] of upgrades(base?.handler, live.handler, handler))
      draft.set([...handlerPath(live), key], value);
    const changes = upgrades(base?.group, live.group, group);
    const shared =
      !handlersOf(live.group).every(isOurHandler) ||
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

/** Leaves exactly the wanted handlers of ours in the draft. The record only tells a user's change from upstream's. */
export function editHooks(draft: JsonDraft, recorded: JsonEntry[], wanted: JsonEntry[]): void {
  const present = draft.get(["hooks"]);
  const events = new Set([
    ...wanted.map(({ at }) => at[1] as string),
    ...Object.keys(isObject(present) ? present : {}),
  ]);
  for (const event of events) {
    const of = (entries: JsonEntry[]): Hook[] =>
      hooksIn(entries.filter(({ at }) => at[1] === event).map(({ value }) => value));
    editEvent(draft, ["hooks", event], of(recorded), of(wanted));
  }
}
