import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import shipped from "../../templates/models.json";
import type { Route } from "../clients/client.ts";
import type { ClientId } from "../clients/index.ts";
import { errorMessage, UserError } from "../platform/errors.ts";

type ByClient<Value> = Partial<Record<ClientId, Value>>;

/** `templates/models.json`, the only place that names a model. */
export interface ModelCatalog {
  /** The route of each role that has not been given one. */
  defaults: ByClient<Record<string, Route>>;
  known: ByClient<string[]>;
  /** Parts of the names of the most expensive models. */
  frontier: ByClient<string[]>;
  efforts: ByClient<string[]>;
  launchers: Record<string, string>;
  /** In a preset's routes, the role `*` stands for every role. */
  presets: Record<string, { description: string; routes: ByClient<Record<string, Route>> }>;
  /** Efforts by role, from cheap to thorough. */
  tiers: Record<string, Record<string, string>>;
  /** Roles by the kind of work that they do. */
  groups: Record<string, string[]>;
}

/** The catalog that goes with the templates in use, which `DOMESTIQUE_TEMPLATES` may have swapped. */
export function modelCatalog(): ModelCatalog {
  const folder = process.env.DOMESTIQUE_TEMPLATES;
  const path = folder && join(folder, "models.json");
  if (!path || !existsSync(path)) return shipped;
  try {
    return { ...shipped, ...JSON.parse(readFileSync(path, "utf8").trim()) };
  } catch (error) {
    throw new UserError(`${path} is not valid JSON (${errorMessage(error)}). Correct it.`);
  }
}
