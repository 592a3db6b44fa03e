// The planner sees to mandatory files. A pack's policy and settings share their files with other text, so for them
// it is enough that they are still there, word for word.
import { CLIENTS } from "../../clients/index.ts";
import { loadPacksOf } from "../../packs/choose.ts";
import type { Pack } from "../../packs/pack.ts";
import { isSelected, partFromId } from "../../packs/parts.ts";
import { fill } from "../../packs/render.ts";
import { decode, plain } from "../../text/bytes.ts";
import { parseJson } from "../../text/json.ts";
import { isSame } from "../../text/json-edit/record.ts";
import type { Draft } from "../plan/draft.ts";
import type { ClientGoal, Goal } from "../plan/goal.ts";
import type { Target } from "../target.ts";

function pathsWithEdits(draft: Draft, { id, mode, entries, packRefs }: ClientGoal, pack: Pack): string[] {
  const textAt = (path: string): string => decode(plain(draft.read(path) ?? ""));
  const isMandatory = (part: string, plugin?: string): boolean => isSelected(partFromId(part, plugin), pack.mandatory);
  const policy = pack.policy && isMandatory("policy") ? fill(pack.policy, CLIENTS[id], mode, pack.installedWith) : "";
  const hosts = entries.filter((entry) => entry.kind === "block" && entry.name === "policy");
  const { installed = {} } = packRefs.find((ref) => ref.pack === pack.origin?.ref.pack) ?? {};
  const missing = Object.entries(installed)
    .flatMap(([part, { settings = [], plugin }]) => (isMandatory(part, plugin) ? settings : []))
    .filter(({ path, at, key, value }) => {
      const found = [...at, ...(key === undefined ? [] : [key])].reduce(
        (json, name) => Object(json)[name],
        parseJson(textAt(path)),
      );
      return ![found].flat().some((item) => isSame({ at, value: item }, { at, value }));
    });
  return [...hosts.filter(({ path }) => !textAt(path).includes(policy)), ...missing].map(({ path }) => path);
}

/** A step of the plan, for after the entries. */
export async function checkMandatoryText(draft: Draft, { root }: Target, goal: Goal): Promise<void> {
  const note = "edited, but a pack makes its part of this file mandatory";
  for (const client of goal.clients.filter(({ entries, packRefs }) => entries.length > 0 && packRefs.length > 0)) {
    const packs = client.isFromLaterRelease ? [] : await loadPacksOf(client, root, client.mode);
    const paths = packs
      .filter(({ mandatory }) => mandatory.length > 0)
      .flatMap((pack) => pathsWithEdits(draft, client, pack));
    for (const path of new Set(paths)) {
      const change = draft.changes.find((other) => other.path === path);
      if (change && change.action !== "conflicted") Object.assign(change, { reason: "mandatory-edited", note });
    }
  }
}
