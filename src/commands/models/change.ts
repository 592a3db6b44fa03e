// The commands that change routes.
import { CLIENT_IDS, CLIENTS, type ClientId } from "../../clients/index.ts";
import { hasConflict, type InstallPlan } from "../../installer/plan/plan.ts";
import { planDocument, report } from "../../installer/report/report.ts";
import { modelCatalog } from "../../packs/models.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { columns, print, printJson, warn } from "../../platform/output.ts";
import { editedPins } from "../../project/agent-files.ts";
import { findProject } from "../../project/project.ts";
import { type Roster, readRoster, roleNames } from "../../project/roster.ts";
import { presetChanges } from "../../project/routes/presets.ts";
import type { RouteChange } from "../../project/routes/table.ts";
import {
  checkRoutes,
  INHERIT,
  projectRoutes,
  RETRY_ROUTE,
  readUserRoutes,
  userRoutesPath,
} from "../../project/routes/table.ts";
import { platformsNamed } from "../install/options.ts";
import { clientsIn, installedProject, type RouteScope, saveProjectRoutes, saveUserRoutes } from "./save.ts";
import { currentRoutes, routeTable } from "./show.ts";

export interface ChangeOptions {
  user?: boolean;
  dryRun?: boolean;
  json?: boolean;
  platform?: string;
  effort?: string;
  tier?: string;
}

const scopeOf = ({ user }: ChangeOptions): RouteScope => (user ? "user" : "project");

export function chosenClients(roster: Roster, options: ChangeOptions): ClientId[] {
  return platformsNamed(options.platform) ?? clientsIn(roster, scopeOf(options));
}

export function previewOf(changes: RouteChange[]): string {
  const cells = changes.map(({ client, role, route }) => [
    `${client}.${role}`,
    route ? (route.model ?? "") : "(removed)",
    route?.effort ?? "",
  ]);
  return columns(cells).join("\n");
}

function warnOfUnknownModels(changes: RouteChange[]): void {
  const unknown = changes.flatMap(({ client, route: { model = INHERIT } = {} }) =>
    [...(modelCatalog().known[client] ?? []), INHERIT].includes(model)
      ? []
      : [`${model} goes to ${CLIENTS[client].title} as it is written`],
  );
  for (const text of new Set(unknown)) warn(`${text}. It is not one of the usual names, so check the spelling.`);
}

/** What changing one scope's routes came to. */
interface Saved {
  /** Where the routes are kept. */
  place: string;
  routes: RouteChange[];
  plans: [where: string, plan: InstallPlan][];
}

export async function save(roster: Roster, routes: RouteChange[], options: ChangeOptions): Promise<Saved> {
  warnOfUnknownModels(routes);
  const place = options.user ? userRoutesPath() : installedProject(roster).root;
  if (options.dryRun) return { place, routes, plans: [] };
  if (!options.user) return { place, routes, plans: [[place, await saveProjectRoutes(roster, routes)]] };
  const synced = await saveUserRoutes(roster, routes);
  return {
    place,
    routes,
    plans: synced.map(([{ global, root }, plan]) => [global ? "your user folders" : root, plan]),
  };
}

async function printSaved(roster: Roster, { place, routes, plans }: Saved): Promise<void> {
  // The install is read again, since the save has changed its routes and snapshots.
  const touched = (await currentRoutes({ ...roster, project: findProject(process.cwd()) })).filter((row) =>
    routes.some(({ client, role }) => client === row.client && role === row.role),
  );
  print(
    [`domestique: routes saved in ${place}`, ...(touched.length > 0 ? ["", ...routeTable(touched)] : [])].join("\n"),
  );
  for (const { client, role } of touched.filter(({ sources }) => Object.values(sources).includes("pin")))
    warn(`${CLIENTS[client].agentPath(role)} has a pin of your own, which this does not change. Edit it there.`);
  for (const [where, plan] of plans) {
    const eventful = plan.changes.filter(({ action }) => action !== "skipped");
    const frame = { opening: ["", `Agents in ${where}, from the next session on:`], closing: [] };
    await report({ ...plan, changes: eventful }, frame, { quiet: eventful.length === 0 });
  }
}

export async function reportSaved(roster: Roster, saves: Saved[], options: ChangeOptions): Promise<number> {
  const plans = saves.flatMap(({ plans }) => plans.map(([, plan]) => plan));
  const exitCode = plans.some(hasConflict) ? Exit.conflict : Exit.done;
  if (options.json) {
    const documents = await Promise.all(plans.map((plan) => planDocument(plan, {})));
    printJson({
      dryRun: options.dryRun === true,
      routes: saves.flatMap(({ place, routes }) =>
        routes.map(({ client, role, route }) => ({ client, role, ...route, place })),
      ),
      changes: documents.flatMap(({ changes }) => changes),
      warnings: documents.flatMap(({ warnings }) => warnings),
      exitCode,
    });
    return exitCode;
  }
  for (const saved of saves) {
    if (options.dryRun) print(`domestique: would set these routes in ${saved.place}\n${previewOf(saved.routes)}`);
    else await printSaved(roster, saved);
  }
  return exitCode;
}

export async function applyChanges(roster: Roster, changes: RouteChange[], options: ChangeOptions): Promise<number> {
  return reportSaved(roster, [await save(roster, changes, options)], options);
}

/** Splits `CLIENT.ROLE`, for one of the roles that `rolesFor` gives. */
export function roleNamed(
  typed: string,
  rolesFor: (client: ClientId) => string[],
): Pick<RouteChange, "client" | "role"> {
  const [, name, role = ""] = /^([^.]*)\.(.*)$/.exec(typed.toLowerCase()) ?? [];
  const client = CLIENT_IDS.find((id) => id === name);
  if (!client)
    throw new UserError(
      `"${typed}" names no client. Write ${CLIENT_IDS.map((id) => `${id}.ROLE`).join(" or ")}.`,
      Exit.usage,
    );
  if (rolesFor(client).includes(role)) return { client, role };
  throw new UserError(`There is no role ${client}.${role}. Choose from ${rolesFor(client).join(", ")}.`, Exit.usage);
}

export async function setRoute(typed: string, model: string, options: ChangeOptions): Promise<number> {
  const roster = await readRoster();
  const { client, role } = roleNamed(typed, (id) => [...roleNames(roster, id), RETRY_ROUTE]);
  const effort = options.effort ?? (model.toLowerCase() === INHERIT ? INHERIT : undefined);
  const route = checkRoutes(client, { [role]: { model, effort } }, "the arguments")[role];
  return applyChanges(roster, [{ client, role, route, keepsEffort: effort === undefined }], options);
}

export async function resetRoutes(typed: string | undefined, options: ChangeOptions): Promise<number> {
  const roster = await readRoster();
  const stored = (id: ClientId): string[] =>
    Object.keys(options.user ? (readUserRoutes()[id] ?? {}) : projectRoutes(roster.project, id));
  if (typed)
    return applyChanges(
      roster,
      [roleNamed(typed, (id) => [...new Set([...roleNames(roster, id), ...stored(id)])])],
      options,
    );
  const project = options.user ? roster.project : installedProject(roster);
  const changes: RouteChange[] = [];
  for (const client of chosenClients(roster, options)) {
    for (const role of new Set([...stored(client), ...roleNames(roster, client)])) {
      const pins = await editedPins(project, client, role, options.user === true);
      if (stored(client).includes(role) || Object.keys(pins).length > 0) changes.push({ client, role });
    }
  }
  if (changes.length > 0) return applyChanges(roster, changes, options);
  if (!options.json) print(`domestique: there is no ${scopeOf(options)} route to reset`);
  return reportSaved(roster, [], options);
}

export async function applyPresets(names: string[], options: ChangeOptions): Promise<number> {
  const roster = await readRoster();
  return applyChanges(roster, presetChanges(names, roster, chosenClients(roster, options), options.tier), options);
}
