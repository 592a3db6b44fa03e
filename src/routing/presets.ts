import data from "../../templates/models.json";
import { CLIENT_IDS, type ClientId } from "../clients/client.ts";
import { Exit, UserError } from "../system/errors.ts";
import { type Roster, rolesOf } from "./roster.ts";
import type { RouteChange } from "./save.ts";
import type { Routes } from "./table.ts";

/** The role `*` stands for every role. */
export const PRESETS: Record<string, { description: string; routes: Partial<Record<ClientId, Routes>> }> = data.presets;

/** Efforts by role, from cheap to thorough. */
export const TIERS: Record<string, Record<string, string>> = data.tiers;

function chosen<Value>(kind: string, table: Record<string, Value>, typed: string): Value {
  const found = Object.entries(table).find(([name]) => name === typed.trim().toLowerCase());
  if (found) return found[1];
  throw new UserError(`There is no ${kind} "${typed}". Choose from ${Object.keys(table).join(", ")}.`, Exit.usage);
}

/** What a preset sets for those of `clients` that it covers. */
export function presetChanges(name: string, roster: Roster, clients: readonly ClientId[]): RouteChange[] {
  const { routes } = chosen("preset", PRESETS, name);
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
  const efforts = new Map(Object.entries(chosen("tier", TIERS, tier)));
  return changes.map(({ route, ...change }) => ({
    ...change,
    route: { ...route, effort: efforts.get(change.role) ?? route?.effort },
  }));
}
