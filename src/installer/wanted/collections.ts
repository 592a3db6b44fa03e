// What a team's pack, or a pack from git, wants in one client.

import { keyOf } from "../../clients/entry.ts";
import { CLIENTS } from "../../clients/index.ts";
import { actsAsCarried, carrierOf, carryLicences, carryPart, type Destination } from "../../packs/collection/carry.ts";
import type { Collection } from "../../packs/collection/collection.ts";
import { type ActingPart, actingParts, checkMandatory, collectionOf, describeActions } from "../../packs/contents.ts";
import type { Pack } from "../../packs/pack.ts";
import { isChosen, isSelected, type PartName, partFromId, partId, promptParts } from "../../packs/parts.ts";
import type { InstalledPart, PackRef } from "../../packs/ref.ts";
import { Exit, fixableError, UserError } from "../../platform/errors.ts";
import { counted } from "../../platform/output.ts";
import { isNewer, VERSION } from "../../platform/version.ts";
import { isUnedited } from "../../state/state.ts";
import { plain } from "../../text/bytes.ts";
import { isGuest } from "../mode/mode.ts";
import { contentOf } from "../plan/file-entry.ts";
import { derivesFrom } from "../plan/likeness.ts";
import type { InstallRequest } from "../request.ts";
import { readConsent } from "./consent.ts";
import { KeptParts } from "./kept-parts.ts";
import type { PackContext, WantedPart } from "./packs.ts";
import type { Selected } from "./selection.ts";

/** The record lists licence files as parts of this kind. They go with the last part of their plugin. */
const LICENCES = "licences";

interface FreshPart extends WantedPart {
  /** The folders that stand for its files in the record. */
  folders?: string[];
  lost?: string[];
  /** It acts by itself as it was published, but this client is not given what makes it so. */
  needsNoConsent?: boolean;
}

function recordOf({ files, settings = [], folders = [], plugin }: FreshPart): InstalledPart {
  const singles = files.map(({ path }) => path).filter((path) => !folders.some((folder) => path.startsWith(folder)));
  const paths = [...folders, ...singles];
  return { paths: paths.length > 0 ? paths : undefined, settings: settings.length > 0 ? settings : undefined, plugin };
}

function licenceParts(collection: Collection, kept: PartName[], destination: Destination): FreshPart[] {
  const plugins = new Set(kept.map(({ plugin }) => plugin));
  const roots = new Map(
    collection.parts.filter(({ plugin }) => plugins.has(plugin)).map(({ root, plugin }) => [root, plugin]),
  );
  return [...new Map<string, string | undefined>([...roots, ["", undefined]])]
    .map(([root, plugin]) => ({
      kind: LICENCES,
      name: plugin ?? LICENCES,
      plugin,
      files: carryLicences(collection, root, destination),
    }))
    .filter(({ files }) => files.length > 0);
}

/** Whether installing the part now would change nothing, as when a teammate has allowed and committed it. */
function isInstalledAlready({ state }: Selected, part: FreshPart, record: InstalledPart | undefined): boolean {
  const isSame = (file: WantedPart["files"][number]): boolean => {
    const installed = state?.entries.get(keyOf({ kind: "file", path: file.path }));
    return installed !== undefined && isUnedited(installed, contentOf({ kind: "file", ...file }));
  };
  return JSON.stringify(record) === JSON.stringify(recordOf(part)) && part.files.every(isSame);
}

/** Our files would mix with those of the user's skill, or their agent would silently stand in for the pack's. */
function refuseUsersNames({ state, force }: Selected, pack: Pack, parts: WantedPart[], { view }: PackContext): void {
  const taken = parts.filter(({ files: [main] }) => {
    const live = main && !main.held && !main.asInstalled ? view.stat(main.path).bytes : undefined;
    if (!main || live === undefined || force || state?.entries.has(keyOf({ kind: "file", path: main.path })))
      return false;
    const wanted = plain(contentOf({ kind: "file", ...main }));
    return plain(live) !== wanted && !derivesFrom(plain(live), wanted);
  });
  if (taken.length === 0) return;
  const lines = taken.map(
    (part) => `${part.files[0]?.path} is your own file, and ${pack.name} has a part of that name.`,
  );
  const labels = taken.map((part) => `${pack.name}/${partId(part)}`).join(",");
  throw new UserError(`${lines.join("\n")}\nMove yours away, or keep it with --without ${labels}.`);
}

function consentNote({ name, origin }: Pack, waiting: ActingPart[]): string[] {
  const features = (origin?.awaitedFeatures ?? []).map(
    (feature) => `  It switches on the built-in ${feature} feature, with its hooks.`,
  );
  const lines = [...describeActions(waiting), ...features];
  if (lines.length === 0) return [];
  const drop = waiting[0] ? ` To leave one out for good, pass --without ${name}/${partId(waiting[0])}.` : "";
  return [
    [
      `These parts of ${name} act by themselves, and wait for your consent:`,
      ...lines,
      `To install them, pass --allow ${name}.${drop}`,
    ].join("\n"),
  ];
}

function lossNote({ id }: Selected, pack: Pack, parts: FreshPart[]): string[] {
  const partsByLoss = new Map<string, string[]>();
  for (const part of parts)
    for (const lost of new Set(part.lost))
      if (!partsByLoss.get(lost)?.push(partId(part))) partsByLoss.set(lost, [partId(part)]);
  const lines = [...partsByLoss].map(([lost, ids]) => {
    const where = ids.length > 3 ? counted(ids.length, "part") : ids.join(", ");
    return where === lost ? `  ${lost}` : `  ${lost}, in ${where}`;
  });
  return lines.length > 0
    ? [[`${CLIENTS[id].title} has no place for these in ${pack.name}:`, ...lines].join("\n")]
    : [];
}

/**
 * Whether carrying the pack again would give what is installed: this release has carried this very ref, and the run
 * asks for no change. A collection can be a hundred megabytes, so then it is not read at all.
 */
function isCarriedAlready({ state, mode }: Selected, ref: PackRef, request: InstallRequest): boolean {
  const settled = state?.settledRefs?.find(({ pack }) => pack === ref.pack);
  if (!state || !settled?.git || settled.prompts || isNewer(VERSION, state.version)) return false;
  const { packRefs, consent, force, forcePaths, resolve, downgrade, platforms = [] } = request;
  const asksForChange = [packRefs, consent, force, forcePaths, resolve, downgrade].some(Boolean);
  const keepsClients = state.guest === isGuest({ mode }) && platforms.every((id) => state.clients.includes(id));
  return keepsClients && !asksForChange && JSON.stringify(settled) === JSON.stringify(ref);
}

/** `prompts` are its roles and workflows, rendered. `installed` is the new record for its ref. */
export async function wantedOfCollection(
  client: Selected,
  pack: Pack,
  ref: PackRef,
  prompts: WantedPart[],
  context: PackContext,
): Promise<{ parts: WantedPart[]; installed: PackRef["installed"] }> {
  const { view, target, changes, notes } = context;
  if (!pack.clients.includes(client.id)) return { parts: [], installed: undefined };
  const carrier = await carrierOf(CLIENTS[client.id]);
  const kept = new KeptParts(view, client, carrier);
  const before = new Map(Object.entries(ref.installed ?? {}));
  if (
    ref.installed &&
    isCarriedAlready(client, ref, changes) &&
    [...before.values()].every((record) => kept.isInPlace(record))
  )
    return { parts: [...before].map(([id, record]) => kept.asInstalled(id, record)), installed: ref.installed };

  const collection = collectionOf(pack);
  if (!collection && !ref.installed) {
    const cause = `The pack ${pack.name} has to be fetched before ${CLIENTS[client.id].title} can have it.`;
    throw fixableError(cause, `domestique --platform ${client.id} --with ${pack.name}`, Exit.source);
  }
  if (collection?.parts.length === 0 && promptParts(pack).length === 0 && !collection.files.find("pack.yaml"))
    throw new UserError(
      [`${collection.files.label} has no skills, agents or commands, and no pack.yaml.`, ...collection.omitted].join(
        "\n",
      ),
    );
  checkMandatory(pack);

  const destination = {
    client: CLIENTS[client.id],
    carrier,
    mode: client.mode,
    packName: pack.name,
    absolute: target.absolute,
  };
  const isWanted = (part: PartName): boolean => isChosen(part, ref) || isSelected(part, pack.mandatory);
  const published = (collection?.parts ?? []).filter(isWanted).map((part): FreshPart => {
    const carried = carryPart(collection as Collection, part, destination);
    const needsNoConsent = part.actions.length > 0 && !actsAsCarried(part, carried, destination);
    return { kind: part.kind, name: part.name, plugin: part.plugin, ...carried, needsNoConsent };
  });
  const consent = changes.consent?.[ref.pack] ?? readConsent(target)[ref.pack] ?? [];
  const unallowed = new Map(
    actingParts(pack)
      .filter(({ digest }) => !consent.includes(digest))
      .map((part) => [partId(part), part]),
  );

  const parts: WantedPart[] = [];
  const installed: Record<string, InstalledPart> = {};
  const waiting: ActingPart[] = [];
  const add = (part: WantedPart, record: InstalledPart): void => {
    parts.push(part);
    installed[partId(part)] = record;
  };
  const fresh: FreshPart[] = [...prompts, ...published];
  for (const part of fresh.filter(({ files, settings = [] }) => files.length + settings.length > 0)) {
    const acting = part.needsNoConsent ? undefined : unallowed.get(partId(part));
    const record = before.get(partId(part));
    if (!acting) add(part, recordOf(part));
    else if (record) add(kept.held(partId(part), record), record);
    if (acting && !isInstalledAlready(client, part, record)) waiting.push(acting);
  }
  if (collection) for (const part of licenceParts(collection, parts, destination)) add(part, recordOf(part));
  else {
    const recorded = [...before].map(([id, record]) => ({ id, record, ...partFromId(id, record.plugin) }));
    const staying = recorded.filter(
      (part) => !["roles", "workflows", "rules", LICENCES].includes(part.kind) && isWanted(part),
    );
    const licences = recorded.filter(
      ({ kind, plugin }) => kind === LICENCES && (!plugin || staying.some((part) => part.plugin === plugin)),
    );
    for (const { id, record } of [...staying, ...licences]) add(kept.restorable(id, record), record);
  }
  refuseUsersNames(
    client,
    pack,
    parts.filter(({ kind, plugin }) => plugin && ["skills", "agents", "commands", "instructions"].includes(kind)),
    context,
  );

  // What a pack leaves out is said when the pack changes, and not on every run.
  const oldCommit = client.state?.packRefs.find(({ pack: name }) => name === ref.pack)?.git?.commit;
  const hasChanged =
    changes.with?.includes(ref.pack) ||
    oldCommit !== ref.git?.commit ||
    Object.keys(installed).some((id) => !before.has(id));
  const omitted = (collection?.omitted ?? []).map((line) => `  ${line}`);
  if (omitted.length > 0 && (hasChanged || !ref.git))
    notes.push([`Not carried as it is, from ${pack.name}:`, ...omitted].join("\n"));
  notes.push(...(hasChanged ? lossNote(client, pack, published) : []), ...consentNote(pack, waiting));
  // A run without the cache has the parts in the record's order, and must come to the same settings.
  parts.sort((a, b) => (partId(a) < partId(b) ? -1 : 1));
  return { parts, installed: Object.fromEntries(parts.map((part) => [partId(part), installed[partId(part)] ?? {}])) };
}
