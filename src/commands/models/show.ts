import type { Route } from "../../clients/client.ts";
import { ALL_CLIENTS, CLIENT_IDS, type ClientId } from "../../clients/index.ts";
import { errorMessage } from "../../platform/errors.ts";
import { columns, palette, print, printable, printJson, warn } from "../../platform/output.ts";
import { agentLocations, type LoadedAgent, loadAgent } from "../../project/agent-files.ts";
import type { Project } from "../../project/project.ts";
import { retryRoute } from "../../project/role.ts";
import { type Roster, readRoster, roleNames } from "../../project/roster.ts";
import {
  type DecidedRoute,
  decideRoute,
  FIELDS,
  INHERIT,
  layersOf,
  packRoutes,
  projectRoutes,
  RETRY_ROUTE,
  type Routes,
  readUserRoutes,
} from "../../project/routes/table.ts";

interface Row extends Required<DecidedRoute> {
  client: ClientId;
  role: string;
  pack: string;
  installed: boolean;
  /** The agent's file has not caught up with the table. */
  stale: boolean;
  /** Why the client would not load the agent's file. */
  problem?: string;
  /** What a run or a review uses, if that is not what the agent does. */
  runs?: Required<Route>;
}

function spelledOut({ model = INHERIT, effort = INHERIT }: Route): Required<Route> {
  return { model, effort };
}

const PINNED = { model: "pin", effort: "pin" } as const;

const differ = (a: Route, b: Route): boolean => FIELDS.some((field) => a[field] !== b[field]);

/** One broken agent must not hide the other routes. */
async function agentFor(
  project: Project,
  client: ClientId,
  role: string,
): Promise<{ agent?: LoadedAgent; problem?: string }> {
  try {
    return { agent: await loadAgent(client, role, agentLocations(project, client, role)[0]) };
  } catch (error) {
    return { problem: errorMessage(error) };
  }
}

export function currentRoutes({ project, roles, packs }: Roster): Promise<Row[]> {
  const retries = CLIENT_IDS.filter((client) => retryRoute(project, client));
  const rows = [...roles, ...retries.map((client) => ({ client, role: RETRY_ROUTE, pack: "" }))].map(
    async ({ client, role, pack }): Promise<Row> => {
      const { agent, problem } = await agentFor(project, client, role);
      const stored = projectRoutes(project, client);
      const decide = (routes: Routes, withUser: boolean): DecidedRoute =>
        decideRoute(layersOf(client, routes, withUser, packRoutes(client, packs)), role, agent?.install && agent);
      const inRuns = decide(stored, true);
      // A global agent is written without the project's routes, and a committed one without the user's.
      const isCommitted = agent?.install?.mode === "normal" || agent?.install?.ownedByTeam;
      const followed = agent?.userLevel ? decide({}, true) : isCommitted ? decide(stored, false) : inRuns;
      // We never rewrite an agent that the user wrote, so it stays on what its file says.
      const route = agent && !agent.original ? { model: agent.model, effort: agent.effort, sources: PINNED } : followed;
      const stale = agent?.original !== undefined && differ(agent, route);
      const runs = differ(inRuns, route) ? spelledOut(inRuns) : undefined;
      return {
        client,
        role,
        pack,
        ...route,
        ...spelledOut(route),
        installed: agent !== undefined,
        stale,
        problem,
        runs,
      };
    },
  );
  return Promise.all(rows);
}

export function routeTable(rows: Row[]): string[] {
  const cells = rows.map(({ client, role, model, effort, sources, installed, stale, problem, runs }) => {
    const from =
      sources.model === sources.effort ? sources.model : `model: ${sources.model}, effort: ${sources.effort}`;
    const notes = [
      role === RETRY_ROUTE ? "a run's worker, once an attempt has failed" : !installed && (problem ?? "not installed"),
      stale && "not applied yet: run domestique",
      runs && `runs and reviews: ${runs.model}, ${runs.effort}`,
    ];
    return [`${client}.${role}`, model, effort, from, notes.filter(Boolean).join("; ")];
  });
  return columns([["ROLE", "MODEL", "EFFORT", "FROM"], ...cells]);
}

function warningsFor(roster: Roster): string[] {
  const strays = CLIENT_IDS.flatMap((id) =>
    Object.entries({ project: projectRoutes(roster.project, id), user: readUserRoutes()[id] ?? {} }).flatMap(
      ([scope, routes]) =>
        Object.keys(routes)
          .filter((role) => ![...roleNames(roster, id), RETRY_ROUTE].includes(role))
          .map((role) => `The ${scope} routes name ${id}.${role}, which is no role here, so that route does nothing.`),
    ),
  );
  const overrides = ALL_CLIENTS.filter(({ effortVariable }) => effortVariable && process.env[effortVariable]).map(
    ({ effortVariable, title }) =>
      `${effortVariable} is set, and ${title} puts it over every agent's effort. Unset it.`,
  );
  return [...strays, ...overrides];
}

export async function showRoutes({ json }: { json?: boolean }): Promise<void> {
  const roster = await readRoster();
  const [routes, warnings] = [await currentRoutes(roster), warningsFor(roster)];
  if (json) return printJson({ routes, warnings });
  const { bold, dim } = await palette();
  const [heading, ...lines] = routeTable(routes);
  print([bold(heading), ...lines.map((line, index) => (routes[index]?.installed ? line : dim(line)))].join("\n"));
  for (const warning of warnings) warn(printable(warning));
}
