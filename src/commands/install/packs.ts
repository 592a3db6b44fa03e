// The part of a run that may use the network or ask a question. It comes first, so that planning does neither.
import type { Target } from "../../installer/target.ts";
import { defaultPacks } from "../../packs/catalog.ts";
import type { PackChanges } from "../../packs/changes.ts";
import { type PackSelection, readPackRefs } from "../../packs/ref.ts";
import { PackRequest } from "../../packs/request.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { type InstalledClient, readGlobalInstall, readInstall } from "../../state/installed.ts";
import { DATABASE_TRACKER } from "../../trackers/index.ts";

export interface PackOptions {
  with?: string;
  without?: string;
  allow?: string;
  /** Brings each pack from git up to date, as `update` does. */
  fetch?: boolean;
  dryRun?: boolean;
  check?: boolean;
  json?: boolean;
  quiet?: boolean;
}

/** The packs of all the clients. Where a guest and the team differ over a pack, the guest's ref counts. */
export function selectionOf(clients: InstalledClient[]): PackSelection {
  const ordered = clients.toSorted((a, b) => Number(a.ownedByTeam) - Number(b.ownedByTeam));
  return {
    packs: [...new Set(ordered.flatMap(({ choices }) => choices.packs))],
    packRefs: ordered.flatMap(({ choices }) => readPackRefs(choices.packRefs)),
  };
}

function items(list = ""): string[] {
  return list.split(",").flatMap((item) => item.trim() || []);
}

/** What the pack options ask for. It is empty if there are none. */
export async function lookUpPacks(target: Target, options: PackOptions): Promise<PackChanges> {
  const [added, dropped, allowed] = [items(options.with), items(options.without), items(options.allow)];
  if (added.length + dropped.length + allowed.length === 0 && !options.fetch) return {};
  if (added.includes(DATABASE_TRACKER.id))
    throw new UserError(`${DATABASE_TRACKER.id} is no pack. Pass ${DATABASE_TRACKER.store?.setUpFlag}.`, Exit.usage);
  const clients = target.global ? readGlobalInstall() : readInstall(target.root, target.repository);
  const installed = clients.length > 0 ? selectionOf(clients) : { packs: await defaultPacks(), packRefs: [] };
  // A guest cannot change the team's install, so has nothing to fetch for it.
  const fetch = options.fetch && clients.some(({ ownedByTeam }) => !ownedByTeam);
  // The mode is not settled yet. The planner refuses a folder that the mode does not allow.
  const request = new PackRequest(installed, target.root, "guest");
  await request.resolve({ with: added, without: dropped, fetch });
  if (allowed.length > 0 || request.fetchedOrAdded.length > 0) {
    const mayAsk = !(options.dryRun || options.check || options.json || options.quiet);
    await (await import("./consent.ts")).gatherConsent(request, target, allowed, mayAsk);
  }
  const { changes } = request;
  return {
    ...changes,
    with: added.length > 0 ? changes.with : undefined,
    without: dropped.length > 0 ? changes.without : undefined,
  };
}
