// The goal for a plugin folder. It goes through the same plan as an install, so it has a diff, an undo and a state.
import { join } from "node:path";
import { keyOf } from "../../clients/entry.ts";
import { OLD_PLUGIN_RECORD, readOldPluginState } from "../../migrate/plugin-record.ts";
import { builtInPacks, defaultPacks } from "../../packs/catalog.ts";
import { builtInPack, loadPacksOf } from "../../packs/choose.ts";
import { actingParts, collectionOf } from "../../packs/contents.ts";
import type { Pack } from "../../packs/pack.ts";
import { isFolderPack } from "../../packs/ref.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { isNewer, VERSION } from "../../platform/version.ts";
import { findProject } from "../../project/project.ts";
import { readState } from "../../state/read.ts";
import type { ClientState } from "../../state/state.ts";
import type { View } from "../../state/view.ts";
import { encode, plain } from "../../text/bytes.ts";
import type { Draft } from "../plan/draft.ts";
import type { ClientGoal, Goal } from "../plan/goal.ts";
import { laterReleaseAdvice } from "../plan/later-release.ts";
import type { InstallRequest } from "../request.ts";
import type { Target } from "../target.ts";
import { type PluginTarget, pluginFolder, pluginTargets, renderPlugin } from "./render.ts";

const stateFolderOf = ({ client }: PluginTarget): string => `.domestique-plugin/${client.id}`;

/** State may come from a stranger, so it counts only for the places that a plugin has. */
function isPluginPath(target: PluginTarget, path: string): boolean {
  const isInFolder = path.startsWith(`${pluginFolder(target)}/`) && /^(?:\/\.?\w[\w.-]*)+$/.test(`/${path}`);
  return isInFolder || path === target.plugin.marketplacePath;
}

async function stateOf(view: View, target: PluginTarget, warnings: string[]): Promise<ClientState | undefined> {
  const { client, plugin } = target;
  const current = readState(view, stateFolderOf(target), client.id);
  const manifest = `${pluginFolder(target)}/${plugin.manifestPath}`;
  const old = current ? undefined : readOldPluginState(view, client.id, manifest, (path) => isPluginPath(target, path));
  if (!old) return current;
  const builtIn = (await builtInPacks()).map(({ name }) => name);
  for (const name of old.packs.filter((pack) => !builtIn.includes(pack)))
    warnings.push(`An earlier release did not record the folder of the pack ${name}. To keep it, name it in --with.`);
  return { ...old, packs: old.packs.filter((pack) => builtIn.includes(pack)) };
}

async function loadPluginPacks(names: string[], root: string): Promise<Pack[]> {
  if (names.length === 0) throw new UserError("That leaves no pack. Name one with --with.", Exit.usage);
  for (const name of names.filter((pack) => !isFolderPack(pack))) {
    const reason = (await builtInPack(name)).unavailable.global;
    if (reason) throw new UserError(`A plugin cannot carry the ${name} pack. ${reason}`);
  }
  const packs = await loadPacksOf({ packs: names, packRefs: [] }, root, "global");
  const tooRich = packs.find((pack) => collectionOf(pack)?.parts.length || actingParts(pack).length > 0);
  if (tooRich) {
    throw new UserError(
      `A plugin carries only the policy, roles and workflows of a pack, and ${tooRich.name} has other parts too. ` +
        "Leave it out, and install it with `domestique --with`.",
    );
  }
  return packs;
}

/** A plugin is output, so nothing in it is merged: it is written whole, or not at all. */
function refuseToReplace(view: View, { root }: Target, clients: ClientGoal[]): void {
  const inTheWay = clients.flatMap(({ entries, state }) =>
    entries.filter((entry) => {
      const { bytes, real, isFolder, refusal } = view.stat(entry.path);
      if (isFolder || refusal || real !== join(root, entry.path)) return true;
      const ours = [entry.kind === "file" && encode(entry.text), state?.entries.get(keyOf(entry))?.base.read()];
      return bytes !== undefined && !ours.includes(plain(bytes));
    }),
  );
  if (inTheWay.length === 0) return;
  throw new UserError(
    `Nothing was written, as these in ${root} were edited, or are not domestique's: ` +
      `${inTheWay.map(({ path }) => path).join(", ")}. Move them away, or name another folder.`,
  );
}

function removeOldRecord(draft: Draft): void {
  if (draft.read(OLD_PLUGIN_RECORD) !== undefined) draft.write(OLD_PLUGIN_RECORD, undefined, { state: true });
}

/** The roles take the routes of the project around `routesFrom`. */
export async function pluginGoal(
  { view, warnings }: Draft,
  target: Target,
  request: InstallRequest,
  routesFrom: string,
): Promise<Goal> {
  const targets = await pluginTargets();
  const states = await Promise.all(targets.map((one) => stateOf(view, one, warnings)));
  const later = states.find(
    (state) => state?.isNewerFormat || (state && !request.downgrade && isNewer(state.version, VERSION)),
  );
  if (later) throw new UserError(`${laterReleaseAdvice(later.version, later.isNewerFormat)} Nothing was changed.`);

  const before = states.some(Boolean) ? states.flatMap((state) => state?.packs ?? []) : await defaultPacks();
  const names = [...new Set([...before, ...(request.with ?? [])])]
    .filter((name) => !request.without?.includes(name))
    .sort();
  const [packs, project] = [await loadPluginPacks(names, target.root), findProject(routesFrom)];
  const clients = await Promise.all(
    targets.map(
      async (one, index): Promise<ClientGoal> => ({
        id: one.client.id,
        action: "install",
        ownedByTeam: false,
        mode: "normal",
        state: states[index],
        stateFolder: stateFolderOf(one),
        stateless: false,
        isFromLaterRelease: false,
        force: false,
        packs: names,
        packRefs: [],
        entries: (await renderPlugin(one, packs, project)).map((file) => ({ kind: "file", ...file })),
        strays: [],
        hiddenGlobs: [],
      }),
    ),
  );
  refuseToReplace(view, target, clients);
  return {
    clients,
    version: VERSION,
    mayOwn: ({ id }, { kind, path }) =>
      kind === "file" && targets.some((one) => one.client.id === id && isPluginPath(one, path)),
    forcedPaths: [],
    repin: [],
    trackers: [],
    steps: [removeOldRecord],
  };
}
