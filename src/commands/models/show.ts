import { CLIENT_IDS, type ClientId, type Route } from "../../clients/client.ts";
import { errorMessage } from "../../platform/errors.ts";
import { columns, palette, print, printable, printJson, warn } from "../../platform/output.ts";
import { type DecidedRoute, decideRoute, type InstalledRole, installedRole } from "../../project/roles.ts";
import { type Roster, readRoster, rolesOf } from "../../project/roster.ts";
import { FIELDS, INHERIT, layersOf, readProjectRoutes, readUserRoutes } from "../../project/routes/table.ts";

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
function agentFor(client: ClientId, role: string): { agent?: InstalledRole; problem?: string } {
  try {
    return { agent: installedRole(process.cwd(), client, role) };
  } catch (error) {
    return { problem: errorMessage(error) };
  }
}

export function currentRoutes({ project, roles, packDefaults }: Roster): Row[] {
  return roles.map(({ client, role, pack }) => {
    const { agent, problem } = agentFor(client, role);
    const projects = readProjectRoutes(client, project?.target.root);
    const decide = (routes: typeof projects, withUser: boolean): DecidedRoute =>
      decideRoute(layersOf(client, routes, withUser, packDefaults[client]), role, agent);
    const inRuns = decide(projects, true);
    // A global agent knows no project, and a committed one no user.
    const isCommitted = agent && project?.states[client]?.guest === false;
    const followed = agent?.userLevel ? decide({}, true) : isCommitted ? decide(projects, false) : inRuns;
    // We never rewrite an agent that the user wrote, so it stays on what its file says.
    const route = agent && !agent.original ? { model: agent.model, effort: agent.effort, sources: PINNED } : followed;
    const stale = agent?.original !== undefined && differ(agent, route);
    const runs = differ(inRuns, route) ? spelledOut(inRuns) : undefined;
    return { client, role, pack, ...route, ...spelledOut(route), installed: agent !== undefined, stale, problem, runs };
  });
}

export function routeTable(rows: Row[]): string[] {
  const cells = rows.map(({ client, role, model, effort, sources, installed, stale, problem, runs }) => {
    const from =
      sources.model === sources.effort ? sources.model : `model: ${sources.model}, effort: ${sources.effort}`;
    const notes = [
      !installed && (problem ?? "not installed"),
      stale && "not applied yet: run domestique",
      runs && `runs and reviews: ${runs.model}, ${runs.effort}`,
    ];
    return [`${client}.${role}`, model, effort, from, notes.filter(Boolean).join("; ")];
  });
  return columns([["ROLE", "MODEL", "EFFORT", "FROM"], ...cells]);
}

function warningsFor(roster: Roster): string[] {
  const strays = CLIENT_IDS.flatMap((id) =>
    Object.entries({ project: readProjectRoutes(id, roster.project?.target.root), user: readUserRoutes()[id] }).flatMap(
      ([scope, routes]) =>
        Object.keys(routes)
          .filter((role) => !rolesOf(roster, id).includes(role))
          .map((role) => `The ${scope} routes name ${id}.${role}, which is no role here, so that route does nothing.`),
    ),
  );
  const override = "CLAUDE_CODE_EFFORT_LEVEL is set, and Claude Code puts it over every agent's effort. Unset it.";
  return [...strays, ...(process.env.CLAUDE_CODE_EFFORT_LEVEL ? [override] : [])];
}

export async function showRoutes({ json }: { json?: boolean }): Promise<void> {
  const roster = await readRoster();
  const [routes, warnings] = [currentRoutes(roster), warningsFor(roster)];
  if (json) return printJson({ routes, warnings });
  const { bold, dim } = await palette();
  const [heading, ...lines] = routeTable(routes);
  print([bold(heading), ...lines.map((line, index) => (routes[index]?.installed ? line : dim(line)))].join("\n"));
  for (const warning of warnings) warn(printable(warning));
}
