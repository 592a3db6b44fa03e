// The whole files and the settings that one client's packs want.
import type { Setting } from "../../clients/carrier.ts";
import type { Entry, FileEntry } from "../../clients/entry.ts";
import { refsToStore } from "../../packs/changes.ts";
import { refOf } from "../../packs/choose.ts";
import type { Pack } from "../../packs/pack.ts";
import { isSelected, type PartName, partId } from "../../packs/parts.ts";
import type { PackRef } from "../../packs/ref.ts";
import { UserError } from "../../platform/errors.ts";
import type { View } from "../../state/view.ts";
import type { InstallRequest } from "../request.ts";
import type { Target } from "../target.ts";
import type { Selected } from "./selection.ts";

export interface WantedPart extends PartName {
  files: Omit<FileEntry, "kind">[];
  settings?: Setting[];
}

export interface PackContext {
  view: View;
  target: Target;
  changes: InstallRequest;
  /** What the user should hear about the packs. */
  notes: string[];
}

interface OwnedPart extends WantedPart {
  pack: Pack;
}

/** How the user names the part, such as `loop/goal` or `kit/skills/pdf`. */
function labelOf({ pack, ...part }: OwnedPart): string {
  return `${pack.name}/${pack.origin ? partId(part) : part.name}`;
}

/** What no two parts may share. Some file systems ignore letter case, and a skill hides a command of its name. */
function claimsOf({ files, settings = [] }: WantedPart): string[] {
  return [
    ...files.map(({ path }) => path.toLowerCase().replace(/\/commands\/([^/]+)\.md$/, "/skills/$1/skill.md")),
    ...settings.flatMap(({ path, key }) => (key === undefined ? [] : `${key} in ${path}`)),
  ];
}

/** A pack's scripts and licences belong to all the parts that need them. */
function isPacksOwn(path: string, { name }: Pack): boolean {
  const [, folder, pack] = path.split("/");
  return folder === "packs" && pack === name;
}

function refuseClashes(parts: OwnedPart[]): void {
  const owners = new Map<string, OwnedPart>();
  const clashes = new Map<OwnedPart, string>();
  for (const part of parts) {
    for (const [index, claim] of claimsOf(part).entries()) {
      const other = owners.get(claim) ?? part;
      owners.set(claim, other);
      const isShared = other === part || (other.pack === part.pack && isPacksOwn(claim, part.pack));
      const what = part.files[index]?.path ?? claim;
      if (!isShared && !clashes.has(part))
        clashes.set(part, `${labelOf(other)} and ${labelOf(part)} both write ${what}.`);
    }
  }
  if (clashes.size === 0) return;
  const hint = [...clashes.keys()].some(({ kind }) => kind === "roles")
    ? " To change a role, use extends or replaces in its file."
    : "";
  const dropped = [...clashes.keys()].map(labelOf).join(",");
  throw new UserError(
    `${[...clashes.values()].join("\n")}\nKeep one of each, for example with --without ${dropped}.${hint}`,
  );
}

/** A team can make one of our roles mandatory by amending it. */
function isMandatory(part: OwnedPart, packs: Pack[]): boolean {
  const amends = (pack: Pack): boolean =>
    part.kind === "roles" && pack.amendments.some(({ name }) => name === part.name);
  return packs.some((pack) => (pack === part.pack || amends(pack)) && isSelected(part, pack.mandatory));
}

function checkAmendments(packs: Pack[], notes: string[]): void {
  const roles = packs.flatMap((pack) => pack.roles.map(({ name }) => name));
  for (const pack of packs) {
    for (const { name } of pack.amendments.filter((amendment) => !roles.includes(amendment.name))) {
      if (isSelected({ kind: "roles", name }, pack.mandatory))
        throw new UserError(
          `The pack ${pack.name} makes the role ${name} mandatory. Install that role, or drop the pack.`,
        );
      notes.push(`The pack ${pack.name} changes the role ${name}, which is not installed.`);
    }
  }
}

function entriesOf(parts: OwnedPart[], packs: Pack[]): Entry[] {
  const files = new Map<string, FileEntry>();
  for (const part of parts) {
    const [label, mandatory] = [labelOf(part), isMandatory(part, packs) || undefined];
    for (const file of part.files) {
      const other = files.get(file.path);
      const traits = {
        part: isPacksOwn(file.path, part.pack) ? undefined : label,
        mandatory: mandatory ?? other?.mandatory,
      };
      files.set(file.path, { kind: "file", ...(other?.held ? other : file), ...traits });
    }
  }
  const settings = parts.flatMap((part) => part.settings ?? []);
  return [
    ...files.values(),
    ...settings.map(({ path, ...entry }): Entry => ({ kind: "json", path, entries: [entry] })),
  ];
}

/** The entries, and the refs that record them. */
export async function wantedOfPacks(
  client: Selected,
  packs: Pack[],
  render: (pack: Pack) => WantedPart[],
  context: PackContext,
): Promise<{ entries: Entry[]; packRefs: PackRef[] }> {
  const parts: OwnedPart[] = [];
  const refs = new Map(client.packs.map((name) => [name, refOf(client, name)]));
  // Built-in packs come first, so that the advice on a clash is to drop the other pack's part.
  for (const pack of packs.toSorted((a, b) => Number(a.origin !== undefined) - Number(b.origin !== undefined))) {
    let wanted = render(pack);
    if (pack.origin) {
      const { wantedOfCollection } = await import("./collections.ts");
      const { parts: all, installed } = await wantedOfCollection(client, pack, pack.origin.ref, wanted, context);
      refs.set(pack.origin.ref.pack, { ...pack.origin.ref, installed });
      wanted = all;
    }
    parts.push(...wanted.map((part) => ({ ...part, pack })));
  }
  refuseClashes(parts);
  checkAmendments(packs, context.notes);
  return { entries: entriesOf(parts, packs), packRefs: refsToStore([...refs.values()]) };
}
