// Reads the routes in agent-harness's files: Claude schemas 1 to 4, and Codex schemas 1 and 2.

import { modelCatalog } from "../packs/models.ts";
import { UserError } from "../platform/errors.ts";
import { isObject } from "../text/json-edit/record.ts";
import { parseObject } from "../text/json-object.ts";

/** The clients that agent-harness has routes for. */
export const HARNESS_CLIENTS = ["claude", "codex"] as const;
export type HarnessClient = (typeof HARNESS_CLIENTS)[number];

const NEWEST_VERSION: Record<HarnessClient, number> = { claude: 4, codex: 2 };
const INHERIT = "inherit";
const GENERATORS = ["code", "write", "research", "collect"];

type Convert = (written: Record<string, unknown>, role: string, bad: (why: string) => UserError) => object;

const CONVERTERS: Record<HarnessClient, Convert> = {
  claude({ engine, model, effort }, role, bad) {
    if (engine !== undefined && engine !== "claude") throw bad(`its engine is ${JSON.stringify(engine)}, not claude`);
    if (model === undefined) throw bad("it has no model");
    // The schemas with an engine had no efforts, and agent-harness lifts them to its balanced tier.
    return { model, effort: engine ? modelCatalog().tiers.balanced?.[role] : effort };
  },
  codex({ mode, model, reasoning_effort = INHERIT }, _, bad) {
    if (mode === INHERIT) return { model: INHERIT, effort: INHERIT };
    if (mode !== "explicit") throw bad(`its mode is ${JSON.stringify(mode)}, not inherit or explicit`);
    if (model === undefined) throw bad("it is explicit, but has no model");
    return { model, effort: reasoning_effort };
  },
};

/** Each role as written. Generators are nested, or share one route. */
function byRole({ generator, ...others }: Record<string, unknown>): [string, unknown][] {
  const nested = isObject(generator) && !("model" in generator || "mode" in generator);
  const shared = generator === undefined ? [] : GENERATORS.map((type) => [type, generator]);
  const generators = nested ? Object.entries(generator) : shared;
  return [
    ...Object.entries(others),
    ...generators.map(([type, route]): [string, unknown] => [`generator-${type}`, route]),
  ];
}

/** The routes by role, in our format and not yet checked. */
export function parseAgentHarness(client: HarnessClient, text: string, file: string): Record<string, unknown> {
  const { version = 1, host = client, models = {} } = parseObject(text, file);
  const unreadable = (why: string): UserError =>
    new UserError(`${file} cannot be imported: ${why}. Correct it, or use \`domestique models set\`.`);
  if (!(Number(version) <= NEWEST_VERSION[client])) throw unreadable(`version ${version} is not one that is known`);
  if (host !== client) throw unreadable(`its host is ${JSON.stringify(host)}, not ${client}`);
  if (!isObject(models)) throw unreadable('"models" has to be an object');
  const routes = byRole(models).map(([role, written]) => {
    const bad = (why: string): UserError => new UserError(`Bad route for ${client}.${role} in ${file}: ${why}.`);
    const fields = typeof written === "string" ? { engine: client, mode: written, model: written } : written;
    if (!isObject(fields)) throw bad("it is neither a name nor an object");
    return [role, CONVERTERS[client](fields, role, bad)];
  });
  return Object.fromEntries(routes);
}
