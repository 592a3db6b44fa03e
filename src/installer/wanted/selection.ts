// Which clients a run is about, in which mode and with which packs: the request laid over what is installed.
import type { Mode } from "../../clients/client.ts";
import { CLIENT_GROUPS, CLIENT_IDS, type ClientId, DEFAULT_CLIENT } from "../../clients/index.ts";
import { applyPackChanges } from "../../packs/changes.ts";
import type { Pack } from "../../packs/pack.ts";
import type { PackSelection } from "../../packs/ref.ts";
import { UserError } from "../../platform/errors.ts";
import { isNewer, VERSION } from "../../platform/version.ts";
import { MANIFEST_FILE, ROUTES_FILE, stateFolder } from "../../state/folders.ts";
import { mergeRefs } from "../../state/read.ts";
import { formatRoutes, readRoutes } from "../../state/routes.ts";
import type { ClientState } from "../../state/state.ts";
import { hasGuestSection } from "../guest/exclude-sections.ts";
import type { ClientGoal, ExcludeScope } from "../plan/goal.ts";
import { laterReleaseAdvice } from "../plan/later-release.ts";
import type { View } from "../plan/view.ts";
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

/** A client with its mode decided. `isNamed` means that the request's flags are meant for it. */
interface ClientInMode extends FoundClient {
  isNamed: boolean;
  mode: Mode;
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

function isCommitted(view: View, id: ClientId): boolean {
  return view.isTracked(`${stateFolder(id)}/${MANIFEST_FILE}`);
}

function modeOf(context: SelectionContext, client: FoundClient & { isNamed: boolean }, found: FoundClient[]): Mode {
  const { view, target, exclude, request } = context;
  const { id, inTree, clone, traced, isNamed } = client;
  const guestIf = (isGuest: boolean): Mode => (isGuest ? "guest" : "normal");
  if (target.global) return "global";
  if (isNamed && request.guest !== undefined) return guestIf(request.guest);
  // A normal install that is not committed yet is the user's own, even if another work tree is a guest.
  if (inTree && clone?.state) return guestIf(inTree.guest || clone.isSetUpHere || isCommitted(view, id));
  const [state] = statesOf(client);
  if (state) return guestIf(state.guest);
  // A new client is a guest beside another. A first install is one if the clone has a guest install anywhere.
  const others = found.flatMap(statesOf);
  if (traced === "guest" || others.some(({ guest }) => guest)) return "guest";
  return guestIf(others.length === 0 && exclude !== undefined && hasGuestSection(view.stat(exclude.path).bytes));
}

function isOwnedByTeam({ view, request }: SelectionContext, client: ClientInMode, clients: ClientInMode[]): boolean {
  const { id, mode, inTree } = client;
  if (mode === "guest") {
    if (!inTree && isCommitted(view, id) && view.indexed(`${stateFolder(id)}/${MANIFEST_FILE}`) === undefined)
      throw new UserError(
        `${stateFolder(id)} is inside a submodule, where a guest cannot hide its files. Use --global.`,
      );
    return inTree !== undefined && isCommitted(view, id);
  }
  // A guest's runs leave the team's committed client alone, unless they are aimed at it.
  const isAimedAt =
    request.platforms?.includes(id) || request.routes?.[id] || request.resolve || request.guest === false;
  return !isAimedAt && clients.some((other) => other.mode === "guest") && isCommitted(view, id);
}

/** The work trees of a clone share one set of choices, so an install that joins them adds its own and removes none. */
function withChoicesOf(guest: ClientState, joining: ClientState): ClientState {
  return {
    ...joining,
    clients: [...new Set([...guest.clients, ...joining.clients])],
    packs: [...new Set([...guest.packs, ...joining.packs])],
    packRefs: mergeRefs([...joining.packRefs, ...guest.packRefs]),
    tracker: joining.tracker ?? guest.tracker,
    routes: guest.routes,
  };
}

/** The state that this run changes. One that is leaving git's directory, or entering it, is the two together. */
function ownState(
  { inTree, clone, mode }: ClientInMode,
  action: Selected["action"],
  ownedByTeam: boolean,
): ClientState | undefined {
  const guest = clone?.state;
  if (ownedByTeam || !inTree) {
    return guest && !clone.isSetUpHere && !ownedByTeam && action === "install"
      ? { ...guest, ...clone.inheritance() }
      : guest;
  }
  if (!guest) return inTree;
  if (!clone.isSetUpHere) return mode === "guest" ? withChoicesOf(guest, inTree) : inTree;
  const entries = new Map([...guest.entries, ...inTree.entries]);
  return { ...inTree, guest: true, entries, hosts: new Map([...guest.hosts, ...inTree.hosts]) };
}

function withAction(context: SelectionContext, client: ClientInMode, clients: ClientInMode[]): Selected {
  const { view, request } = context;
  const { id, mode, inTree, clone, traced, isNamed } = client;
  const ownedByTeam = isOwnedByTeam(context, client, clients);
  const isRemoved = isNamed && !(ownedByTeam && mode !== "guest");
  const action = !request.uninstall ? "install" : isRemoved ? "remove" : "keep";
  const state = ownState(client, action, ownedByTeam);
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
