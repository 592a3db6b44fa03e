// A part is one thing in a pack that can be picked or dropped, such as a role, a skill or a plugin's hooks.
import type { Pack } from "./pack.ts";
import type { PackRef } from "./ref.ts";

export interface PartName {
  /** The folder that such parts are in, such as `skills`. */
  kind: string;
  name: string;
  plugin?: string;
}

export const EVERY_PART = "*";

/** Such as `skills/pdf`, or just `policy`. */
export function partId({ kind, name }: PartName): string {
  return kind === name ? kind : `${kind}/${name}`;
}

export function partFromId(id: string, plugin?: string): PartName {
  const [kind = "", ...name] = id.split("/");
  return { kind, name: name.join("/") || kind, plugin };
}

/** What a user may type after `PACK/` to mean this part, the most specific first. */
export function selectorsOf(part: PartName): string[] {
  const plugin = part.plugin ? [`plugins/${part.plugin}`, part.plugin] : [];
  // A plugin's hooks bear its name, which as a selector means the whole plugin.
  const name = part.name === part.plugin ? [] : [part.name];
  return [partId(part), ...name, ...plugin, part.kind, EVERY_PART].map((selector) => selector.toLowerCase());
}

/** A selector as typed. The path of a part's file, such as `roles/auditor.md`, means the part. */
export function selectorFrom(typed: string): string {
  return typed.toLowerCase().replace(/(?:\/skill)?\.md$|\/+$/, "");
}

export function isSelected(part: PartName, selectors: string[]): boolean {
  return selectors.length > 0 && selectorsOf(part).some((selector) => selectors.includes(selector));
}

/** The most specific selector decides, so one agent can be kept while `agents` is dropped. */
export function isChosen(part: PartName, { with: picked = [], without: dropped = [] }: PackRef): boolean {
  if (dropped.length === 0) return true;
  const deciding = selectorsOf(part).find((selector) => picked.includes(selector) || dropped.includes(selector));
  return deciding === undefined || !dropped.includes(deciding);
}

/** The ref after the user has picked or dropped what `selector` means among `parts`. */
export function withChoice(ref: PackRef, selector: string, isPicked: boolean, parts: PartName[]): PackRef {
  const meant = (by: string): PartName[] => parts.filter((part) => isSelected(part, [by]));
  const isOverruled = (earlier: string): boolean =>
    selector === EVERY_PART ||
    earlier === selector ||
    (earlier !== EVERY_PART &&
      meant(earlier).length > 0 &&
      meant(earlier).every((part) => isSelected(part, [selector])));
  const [picked = [], dropped = []] = [ref.with, ref.without].map((list) =>
    list?.filter((earlier) => !isOverruled(earlier)),
  );
  const next = { ...ref, with: picked, without: dropped };
  if (!isPicked) dropped.push(selector);
  else if (!meant(selector).every((part) => isChosen(part, next))) picked.push(selector);
  // The latest choice wins, also over an earlier one that is more specific and overlaps it.
  for (const part of meant(selector).filter((one) => isChosen(one, next) !== isPicked))
    (isPicked ? picked : dropped).push(partId(part).toLowerCase());
  const stored = (list: string[]): string[] | undefined => (list.length > 0 ? list.sort() : undefined);
  return { ...ref, with: stored(picked), without: stored(dropped) };
}

/** The parts that a `pack.yaml` and its prompts give. */
export function promptParts(pack: Pack): PartName[] {
  return [
    ...(["policy", "rules"] as const).filter((kind) => pack[kind]).map((kind) => ({ kind, name: kind })),
    ...[...pack.roles, ...pack.amendments].map(({ name }) => ({ kind: "roles", name })),
    ...pack.workflows.map(({ name }) => ({ kind: "workflows", name })),
    ...Object.keys(pack.files).map((name) => ({ kind: "files", name })),
  ];
}

/** The pack without the prompts that the user has dropped. A mandatory one stays. */
export function withChosenParts(pack: Pack, ref: PackRef): Pack {
  const keeps = (kind: string, name = kind): boolean =>
    isChosen({ kind, name }, ref) || isSelected({ kind, name }, pack.mandatory);
  return {
    ...pack,
    policy: keeps("policy") ? pack.policy : undefined,
    rules: keeps("rules") ? pack.rules : undefined,
    roles: pack.roles.filter(({ name }) => keeps("roles", name)),
    amendments: pack.amendments.filter(({ name }) => keeps("roles", name)),
    workflows: pack.workflows.filter(({ name }) => keeps("workflows", name)),
    files: Object.fromEntries(Object.entries(pack.files).filter(([path]) => keeps("files", path))),
  };
}
