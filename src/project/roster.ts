// The roles that can be routed from where the user stands.
import { CLIENT_IDS, type ClientId } from "../clients/client.ts";
import { diskView } from "../installer/disk-view.ts";
import { globalTarget, projectTarget, type Target } from "../installer/target.ts";
import { builtInPacks } from "../packs/catalog.ts";
import { choosePacks, isFolderPack } from "../packs/choose.ts";
import { DEFAULT_PACK } from "../packs/pack.ts";
import { readState } from "../state/read.ts";
import type { State } from "../state/state.ts";
import { nearestInstall } from "./locate.ts";
import { packRoutes, type Routes } from "./routes/table.ts";

export interface Install {
  target: Target;
  states: Partial<Record<ClientId, State>>;
}

export interface Roster {
  /** The nearest project install, and the user-level one. */
  project?: Install;
  global?: Install;
  /** Every built-in role, installed or not, since a run needs no install; and those of the folder packs in use. */
  roles: { client: ClientId; role: string; pack: string }[];
  packDefaults: Record<ClientId, Routes>;
}

function installAt(target: Target): Install | undefined {
  const view = diskView(target);
  const states = Object.fromEntries(CLIENT_IDS.map((id) => [id, readState(view, id, [])]));
  return Object.values(states).some(Boolean) ? { target, states } : undefined;
}

export async function readRoster(): Promise<Roster> {
  const root = nearestInstall(process.cwd());
  const [project, global] = [root ? installAt(projectTarget(root)) : undefined, installAt(globalTarget())];
  const packs = (await builtInPacks()).toSorted(
    (a, b) => Number(b.name === DEFAULT_PACK) - Number(a.name === DEFAULT_PACK),
  );
  for (const { target, states } of [global, project].filter((install) => install !== undefined)) {
    const names = new Set(Object.values(states).flatMap((state) => state?.packs.filter(isFolderPack) ?? []));
    packs.push(...(await choosePacks([...names], target.root, target.global ? "global" : "guest")));
  }
  const roles = CLIENT_IDS.flatMap((client) =>
    packs
      .filter((pack) => pack.clients.includes(client))
      .flatMap((pack) => pack.roles.map(({ name }) => ({ client, role: name, pack: pack.name }))),
  );
  return {
    project,
    global,
    roles,
    packDefaults: { claude: packRoutes("claude", packs), codex: packRoutes("codex", packs) },
  };
}

export function rolesOf({ roles }: Roster, id: ClientId): string[] {
  return [...new Set(roles.filter(({ client }) => client === id).map(({ role }) => role))];
}
