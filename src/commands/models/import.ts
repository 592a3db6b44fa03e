// `models import`: takes over agent-harness's routes.

import { join } from "node:path";
import { CLIENTS } from "../../clients/index.ts";
import { HARNESS_CLIENTS, type HarnessClient, parseAgentHarness } from "../../migrate/agent-harness.ts";
import { UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { homeFolder } from "../../platform/folders.ts";
import { type Roster, readRoster, roleNames } from "../../project/roster.ts";
import { checkRoutes, type RouteChange } from "../../project/routes/table.ts";
import { platformsNamed } from "../install/options.ts";
import { type ChangeOptions, reportSaved, roleNamed, save } from "./change.ts";

/** The first of a client's files that exists, as changes. */
function importedFrom(roster: Roster, client: HarnessClient, files: string[]): RouteChange[] {
  for (const file of files) {
    const text = readIfExists(file);
    if (text === undefined) continue;
    return Object.entries(checkRoutes(client, parseAgentHarness(client, text, file), file)).map(([role, route]) => ({
      ...roleNamed(`${client}.${role}`, (id) => roleNames(roster, id)),
      route,
    }));
  }
  return [];
}

export async function importRoutes(options: ChangeOptions): Promise<number> {
  const roster = await readRoster();
  const clients = HARNESS_CLIENTS.filter((id) => platformsNamed(options.platform)?.includes(id) ?? true);
  const root = roster.project.installs.length > 0 ? roster.project.root : process.cwd();
  const projects = (options.user ? [] : clients).flatMap((id) =>
    importedFrom(roster, id, [join(root, CLIENTS[id].folder, "agent-harness.local.json")]),
  );
  const users = clients.flatMap((id) => {
    const { folder, userFolder } = CLIENTS[id];
    const folders = [userFolder(), join(homeFolder(), folder)];
    return importedFrom(
      roster,
      id,
      folders.map((at) => join(at, "agent-harness.json")),
    );
  });
  if (projects.length + users.length === 0) {
    throw new UserError(
      "There is nothing to import: no routes in agent-harness.local.json in this project's client folders, " +
        "or in agent-harness.json in your own. Try `domestique models init`.",
    );
  }
  const saves = [
    ...(projects.length > 0 ? [await save(roster, projects, options)] : []),
    ...(users.length > 0 ? [await save(roster, users, { ...options, user: true })] : []),
  ];
  return reportSaved(roster, saves, options);
}
