// The part of a run that may use the network or ask a question. It comes first, so that planning does neither.
import type { Target } from "../../installer/target.ts";
import { defaultPacks } from "../../packs/catalog.ts";
import type { PackChanges } from "../../packs/changes.ts";
import { type PackSelection, readPackRefs } from "../../packs/ref.ts";
import { PackRequest } from "../../packs/request.ts";
import { type InstalledClient, readGlobalInstall, readInstall } from "../../state/installed.ts";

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
    packs: [...new Set(ordered.flatMap(({ packs }) => packs))],
    packRefs: ordered.flatMap(({ packRefs }) => readPackRefs(packRefs)),
  };
}

function items(list = ""): string[] {
  return list.split(",").flatMap((item) => item.trim() || []);
}

/** What the pack options ask for. Undefined if there are none. */
export async function lookUpPacks(target: Target, options: PackOptions): Promise<PackChanges | undefined> {
  const [added, dropped, allowed] = [items(options.with), items(options.without), items(options.allow)];
  if (added.length + dropped.length + allowed.length === 0 && !options.fetch) return undefined;
  const clients = target.global ? readGlobalInstall() : readInstall(target.root, target.repository);
  const installed = clients.length > 0 ? selectionOf(clients) : { packs: await defaultPacks(), packRefs: [] };
  // The mode is not settled yet. The planner refuses a folder that the mode does not allow.
  const request = new PackRequest(installed, target.root, "guest");
  await request.resolve({ with: added, without: dropped, fetch: options.fetch });
  if (allowed.length > 0 || request.fetchedOrAdded.length > 0) {
    const mayAsk = !(options.dryRun || options.check || options.json || options.quiet);
    await (await import("./consent.ts")).gatherConsent(request, target, allowed, mayAsk);
  }
  return request.changes;
}
