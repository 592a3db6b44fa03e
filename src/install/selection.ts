// Which clients a run is about, in which mode and with which packs: the request laid over the state.
import { CLIENT_IDS, type ClientId, type Mode } from "../clients/client.ts";
import { DEFAULT_PACK } from "../packs/pack.ts";
import type { ClientGoal } from "../plan/goal.ts";
import { markersOf, scan } from "../plan/markers.ts";
import { readState } from "../plan/read-state.ts";
import { type State, stateFolder } from "../plan/state.ts";
import type { View } from "../plan/view.ts";
import { UserError } from "../system/errors.ts";
import type { Request } from "./request.ts";

export type Selected = Pick<ClientGoal, "id" | "fate" | "mode" | "state" | "stateless" | "force" | "packs" | "routes">;

const POLICY_FILES: Record<ClientId, string[]> = {
  claude: ["CLAUDE.md", "CLAUDE.local.md"],
  codex: ["AGENTS.md", "AGENTS.override.md"],
};

/** The policy files that show an install of this client though its state is gone. */
function markedFiles(view: View, client: ClientId, states: Map<ClientId, State | undefined>): string[] {
  const explained = [...states.values()].flatMap((state) => [...(state?.listed ?? [])]);
  return POLICY_FILES[client].filter((path) => {
    const { bytes, real } = view.look(path);
    if (!bytes?.includes("domestique") || explained.some((known) => view.look(known).real === real)) return false;
    const { block, problem } = scan(bytes, markersOf("policy"));
    return block !== undefined || problem !== undefined;
  });
}

export function selectClients(view: View, request: Request, global: boolean, warnings: string[]): Selected[] {
  const states = new Map(CLIENT_IDS.map((id) => [id, readState(view, id, warnings)]));
  const known = [...states.values()].filter((state) => state !== undefined);
  const marked = (id: ClientId): string[] => (global || states.get(id) ? [] : markedFiles(view, id, states));
  const recorded = CLIENT_IDS.filter((id) => states.get(id) || known.some(({ platforms }) => platforms.includes(id)));
  const fresh: readonly ClientId[] = global && request.with?.includes("conduct") ? CLIENT_IDS : ["claude"];
  const named = request.platforms ?? (request.uninstall ? CLIENT_IDS : recorded.length > 0 ? recorded : fresh);
  const present = (id: ClientId): boolean =>
    request.uninstall
      ? states.get(id) !== undefined || (named.includes(id) && marked(id).length > 0)
      : named.includes(id) || recorded.includes(id);

  const modeOf = (id: ClientId): Mode => {
    if (global) return "global";
    const inherited = known.some(({ guest }) => guest) || marked(id).join() === "CLAUDE.local.md";
    return ((named.includes(id) ? request.guest : undefined) ?? states.get(id)?.guest ?? inherited)
      ? "guest"
      : "normal";
  };

  const fateOf = (id: ClientId, removed: boolean): Selected["fate"] => {
    const folder = stateFolder(id);
    if (modeOf(id) === "guest" && view.isTracked(folder)) {
      const inSubmodule = view.look(`${folder}/mode`).bytes === undefined && view.isTracked(`${folder}/mode`);
      if (inSubmodule || !states.get(id)) {
        throw new UserError(
          `${folder} belongs to the repo or a submodule, so a guest cannot keep its state there. Use --global.`,
        );
      }
      return removed ? "leave" : "visit";
    }
    // A guest's runs leave the team's committed client alone, unless they are aimed at it.
    const aimedAt =
      request.platforms?.includes(id) || request.routes?.[id] || request.resolve || request.guest === false;
    const besideGuest = CLIENT_IDS.some((other) => present(other) && modeOf(other) === "guest");
    if (besideGuest && !aimedAt && modeOf(id) === "normal" && view.isTracked(folder)) return "visit";
    return removed ? "remove" : request.uninstall ? "stay" : "install";
  };

  return CLIENT_IDS.filter(present).map((id) => {
    const [state, mode] = [states.get(id), modeOf(id)];
    const removed = request.uninstall === true && named.includes(id);
    const fate = fateOf(id, removed);

    const before = state?.packs ?? (known.length > 0 ? known.flatMap(({ packs }) => packs) : [DEFAULT_PACK]);
    // A guest's choice of packs does not reach the team's install, nor the reverse.
    const addressed = named.some((other) => modeOf(other) === mode);
    const packs = addressed
      ? [...before, ...(request.with ?? [])].filter((pack) => !request.without?.includes(pack))
      : before;
    const routes = request.routes?.[id];
    const routesText = routes && Object.keys(routes).length > 0 ? `${JSON.stringify(routes, null, 2)}\n` : undefined;
    return {
      id,
      fate,
      mode,
      state,
      stateless: marked(id).length > 0,
      force: request.force === true && named.includes(id),
      packs: [...new Set(packs)].sort(),
      routes: routes ? routesText : state?.routes,
    };
  });
}
