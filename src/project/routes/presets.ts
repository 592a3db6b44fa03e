import data from "../../../templates/models.json";
import { CLIENT_IDS, type ClientId } from "../../clients/client.ts";
import { UserError } from "../../platform/errors.ts";
import { type Roster, rolesOf } from "../roster.ts";
import type { RouteChange, Routes } from "./table.ts";

/** The role `*` stands for every role. */
export const PRESETS: Record<string, { description: string; routes: Partial<Record<ClientId, Routes>> }> = data.presets;

/** Efforts by role, from cheap to thorough. */
export const TIERS: Record<string, Record<string, string>> = data.tiers;

/** What a preset sets for those of `clients` that it covers. */
function changesOf(name: string, roster: Roster, clients: readonly ClientId[]): RouteChange[] {
  const routes = PRESETS[name]?.routes ?? {};
  const changes = clients.flatMap((client) =>
    rolesOf(roster, client).flatMap((role) => {
      const route = routes[client]?.[role] ?? routes[client]?.["*"];
      return route ? [{ client, role, route }] : [];
    }),
  );
  if (changes.length > 0) return changes;
  const covered = CLIENT_IDS.filter((client) => routes[client]).join();
  throw new UserError(
    `The ${name} preset is for ${covered}, not ${clients.join()}. Choose another, or run \`domestique --platform both\` first.`,
  );
}

/** The same models, at a tier's efforts. */
export function atTier(changes: RouteChange[], tier: string | undefined): RouteChange[] {
  if (tier === undefined) return changes;
  const efforts = new Map(Object.entries(TIERS[tier] ?? {}));
  return changes.map(({ route, ...change }) => ({
    ...change,
    route: { ...route, effort: efforts.get(change.role) ?? route?.effort },
  }));
}

/** Where presets cover the same role, the last one wins. */
export function presetChanges(
  names: string[],
  roster: Roster,
  clients: readonly ClientId[],
  tier?: string,
): RouteChange[] {
  const changes = names.flatMap((name) => changesOf(name, roster, clients));
  return atTier([...new Map(changes.map((change) => [`${change.client}.${change.role}`, change])).values()], tier);
}
