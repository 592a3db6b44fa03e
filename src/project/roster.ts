// The roles that can be routed from where the user stands.
import { CLIENT_IDS, type ClientId } from "../clients/index.ts";
import type { Pack } from "../packs/pack.ts";
import { availablePacks } from "./packs.ts";
import { findProject, type Project } from "./project.ts";

export interface Roster {
  project: Project;
  packs: Pack[];
  /** Every built-in role, installed or not, since a run needs no install; and those of the other packs in use. */
  roles: { client: ClientId; role: string; pack: string }[];
}

export async function readRoster(): Promise<Roster> {
  const project = findProject(process.cwd());
  const packs = await availablePacks(project);
  const roles = CLIENT_IDS.flatMap((client) =>
    packs
      .filter((pack) => pack.clients.includes(client))
      .flatMap((pack) => pack.roles.map(({ name }) => ({ client, role: name, pack: pack.name }))),
  );
  return { project, packs, roles };
}

export function roleNames({ roles }: Roster, id: ClientId): string[] {
  return [...new Set(roles.filter(({ client }) => client === id).map(({ role }) => role))];
}
