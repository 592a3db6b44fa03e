// Which clients a run is about, in which mode and with which packs: the request laid over what is installed.

import type { Mode } from "../../clients/client.ts";
import { CLIENT_GROUPS, CLIENT_IDS, type ClientId, DEFAULT_CLIENT } from "../../clients/index.ts";
import { applyPackChanges } from "../../packs/changes.ts";
import type { Pack } from "../../packs/pack.ts";
import type { PackSelection } from "../../packs/ref.ts";
import { UserError } from "../../platform/errors.ts";
import { isNewer, VERSION } from "../../platform/version.ts";
import { ROUTES_FILE, stateFolder } from "../../state/folders.ts";
import { mergeRefs } from "../../state/read.ts";
import { formatRoutes, readRoutes } from "../../state/routes.ts";
import type { ClientState } from "../../state/state.ts";
import type { View } from "../../state/view.ts";
import { type ClientInMode, isOwnedByTeam, modeOf, stateToChange } from "../mode/choose.ts";
import { isLeftToTeam } from "../mode/mode.ts";
import type { ClientGoal, ExcludeScope } from "../plan/goal.ts";
import { laterReleaseAdvice } from "../plan/later-release.ts";
import type { InstallRequest } from "../request.ts";
import type { Target } from "../target.ts";
import { type FoundClient, findClients, statesOf } from "./found.ts";
import { packsByTraces } from "./traces.ts";

export type Selected = Omit<ClientGoal, "entries" | "strays" | "hiddenGlobs">;

export interface SelectionContext {
  view: View;
  target: Target;
  exclude?: ExcludeScope;
  builtIn: Pack[];
  request: InstallRequest;
}

export function selectClients(context: SelectionContext): Selected[] {
  const { view, target, exclude, request } = context;
  const found = findClients(view, target, exclude);
  const named = namedClients(context, found);
  const clients = found
    .filter((client) => takesPart(client, found, named, request))
    .map((client) => ({ ...client, isNamed: named.includes(client.id) }))
    .map((client) => ({ ...client, mode: modeOf(context, client, found) }));
  const selected = clients.map((client) => withAction(context, client, clients));
  return withPacks(
    context,
    selected,
    clients.filter(({ isNamed }) => isNamed).map(({ mode }) => mode),
  );
}

/** Whether any state records the client, its own or that of one installed with it. */
function isRecorded({ id }: FoundClient, found: FoundClient[]): boolean {
  return found.some((other) => statesOf(other).some(({ clients }) => other.id === id || clients.includes(id)));
}

/** Those of `--platform`, else the installed ones, else the default. */
function namedClients({ request, target, builtIn }: SelectionContext, found: FoundClient[]): ClientId[] {
  if (request.platforms) return request.platforms;
  if (request.uninstall) return CLIENT_IDS;
  const recorded = found.filter((client) => isRecorded(client, found));
  // With --guest, ignore a client that only the team's committed files show, such as a block in a tracked AGENTS.md.
  const traced = found.filter((client) => client.traced === "guest" || (client.traced && !request.guest));
  const installed = recorded.length > 0 ? recorded : traced;
  if (installed.length > 0) return installed.map(({ id }) => id);
  // A pack that exists only for the whole machine, such as rules of conduct, is wanted whichever client is in use.
  const isMachineWide = builtIn.some(({ name, unavailable }) => request.with?.includes(name) && unavailable.normal);
  return target.global && isMachineWide ? CLIENT_GROUPS.both : [DEFAULT_CLIENT];
}

function takesPart(
  client: FoundClient,
  found: FoundClient[],
  named: ClientId[],
  { uninstall }: InstallRequest,
): boolean {
  if (!uninstall) return named.includes(client.id) || isRecorded(client, found);
  return statesOf(client).length > 0 || (named.includes(client.id) && client.traced !== undefined);
}

function withAction(context: SelectionContext, client: ClientInMode, clients: ClientInMode[]): Selected {
  const { view, request } = context;
  const { id, mode, inTree, clone, traced, isNamed } = client;
  const ownedByTeam = isOwnedByTeam(context, client, clients);
  const isRemoved = isNamed && !isLeftToTeam({ mode, ownedByTeam });
  const action = !request.uninstall ? "install" : isRemoved ? "remove" : "keep";
  const state = stateToChange(client, { ownedByTeam, isInstalling: action === "install" });
  const current = ownedByTeam ? inTree : state;
  const force = request.force === true && isNamed;
  const newRoutes = request.routes?.[id];
  return {
    id,
    action,
    ownedByTeam,
    mode,
    state,
    teamState: ownedByTeam ? inTree : undefined,
    stateFolder: stateFolder(id),
    guestHome: clone?.home,
    stateless: traced !== undefined,
    isFromLaterRelease: !ownedByTeam && state !== undefined && isFromLaterRelease(state, action, force, request),
    force,
    packs: current?.packs ?? [],
    packRefs: current?.packRefs ?? [],
    routes: newRoutes
      ? formatRoutes(newRoutes)
      : (current?.routes ?? readRoutes(view.stat(`${stateFolder(id)}/${ROUTES_FILE}`).bytes)),
  };
}

/** An older binary must not roll a teammate's templates back unasked. */
function isFromLaterRelease(
  state: ClientState,
  action: Selected["action"],
  force: boolean,
  request: InstallRequest,
): boolean {
  const { version, isNewerFormat } = state;
  if (!isNewerFormat && (!isNewer(version, VERSION) || force || request.downgrade || action === "remove")) return false;
  const { platforms, guest, routes, resolve, uninstall, forcePaths } = request;
  const asksForChange = [request.with, request.without, routes, resolve, forcePaths].some(Boolean) || force;
  const changesClients =
    uninstall || platforms?.some((id) => !state.clients.includes(id)) || (guest ?? state.guest) !== state.guest;
  if (asksForChange || changesClients || request.downgrade)
    throw new UserError(`${laterReleaseAdvice(version, isNewerFormat)} Nothing was changed.`);
  return true;
}

/** The packs that the clients in one mode have, taken together, so that a client added on another branch gets them all. */
function packsBefore(
  { view, builtIn, exclude }: SelectionContext,
  client: Selected,
  selected: Selected[],
): PackSelection {
  const { id, mode, state, stateless } = client;
  if (stateless || state?.lacksPacks) return { packs: packsByTraces(view, id, mode, builtIn, exclude), packRefs: [] };
  const installed = selected.filter((other) => (other.teamState ?? other.state) && !other.state?.lacksPacks);
  const alike = installed.filter((other) => other.mode === mode && !other.ownedByTeam);
  const sources = alike.length > 0 ? alike : installed;
  if (sources.length === 0)
    return { packs: builtIn.filter((pack) => pack.default).map(({ name }) => name), packRefs: [] };
  // What a pack installed is each client's own record.
  const borrowed = sources.flatMap(({ packRefs }) => packRefs.map(({ installed: _, ...ref }) => ref));
  return { packs: sources.flatMap(({ packs }) => packs), packRefs: mergeRefs([...client.packRefs, ...borrowed]) };
}

/** A guest's choice of packs does not reach the team's install, nor the reverse. */
function withPacks(context: SelectionContext, selected: Selected[], namedModes: Mode[]): Selected[] {
  const { request } = context;
  return selected.map((client) => {
    if (client.ownedByTeam || client.isFromLaterRelease) return client;
    const asked = namedModes.includes(client.mode) ? request : { packRefs: request.packRefs };
    return { ...client, ...applyPackChanges(packsBefore(context, client, selected), asked) };
  });
}
