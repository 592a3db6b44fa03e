import { CLIENT_IDS, type ClientId } from "../../clients/index.ts";
import { modelCatalog } from "../../packs/models.ts";
import { UserError } from "../../platform/errors.ts";
import { type Roster, roleNames } from "../roster.ts";
import type { RouteChange } from "./table.ts";

/** What a preset sets for those of `clients` that it covers. */
function changesOf(name: string, roster: Roster, clients: readonly ClientId[]): RouteChange[] {
  const routes = modelCatalog().presets[name]?.routes ?? {};
  const changes = clients.flatMap((client) =>
    roleNames(roster, client).flatMap((role) => {
      const route = routes[client]?.[role] ?? routes[client]?.["*"];
      return route ? [{ client, role, route }] : [];
    }),
  );
  if (changes.length > 0) return changes;
  const covered = CLIENT_IDS.filter((client) => routes[client]).join();
  throw new UserError(
    `The ${name} preset is for ${covered}, not ${clients.join()}. Choose another, or run \`domestique --platform ${covered}\` first.`,
  );
}

/** The same models, at a tier's efforts. */
export function atTier(changes: RouteChange[], tier: string | undefined): RouteChange[] {
  if (tier === undefined) return changes;
  const efforts = new Map(Object.entries(modelCatalog().tiers[tier] ?? {}));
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
