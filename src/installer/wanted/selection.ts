// Which clients a run is about, in which mode and with which packs: the request laid over the state.
import { CLIENT_IDS, type ClientId, type Mode } from "../../clients/client.ts";
import { DEFAULT_PACK, type Pack } from "../../packs/pack.ts";
import { UserError } from "../../platform/errors.ts";
import { readState } from "../../state/read.ts";
import { stateFolder } from "../../state/state.ts";
import type { ClientGoal, ExcludeScope } from "../plan/goal.ts";
import type { View } from "../plan/view.ts";
import type { Request } from "../request.ts";
import { modeByTraces, packsByTraces } from "./traces.ts";

export type Selected = Pick<ClientGoal, "id" | "fate" | "mode" | "state" | "stateless" | "force" | "packs" | "routes">;

export interface Place {
  view: View;
  global: boolean;
  exclude?: ExcludeScope;
  builtIn: Pack[];
}

export function selectClients(
  { view, global, exclude, builtIn }: Place,
  request: Request,
  warnings: string[],
): Selected[] {
  const states = new Map(CLIENT_IDS.map((id) => [id, readState(view, id, warnings)]));
  const known = [...states.values()].filter((state) => state !== undefined);
  const traces = new Map(
    CLIENT_IDS.map((id) => [id, global || states.get(id) ? undefined : modeByTraces(view, id, known, exclude)]),
  );
  const recorded = CLIENT_IDS.filter((id) => states.get(id) || known.some(({ platforms }) => platforms.includes(id)));
  // A new guest is no heir to what the team has left in its files.
  const traced = CLIENT_IDS.filter((id) => traces.get(id) && (!request.guest || traces.get(id) === "guest"));
  const fresh = global && request.with?.includes("conduct") ? CLIENT_IDS : CLIENT_IDS.slice(0, 1);
  const named =
    request.platforms ?? (request.uninstall ? CLIENT_IDS : ([recorded, traced].find((ids) => ids.length > 0) ?? fresh));
  const present = (id: ClientId): boolean =>
    request.uninstall
      ? states.get(id) !== undefined || (named.includes(id) && traces.get(id) !== undefined)
      : named.includes(id) || recorded.includes(id);

  const modeOf = (id: ClientId): Mode => {
    if (global) return "global";
    const inherited = known.some(({ guest }) => guest) || [...traces.values()].includes("guest");
    const guest = (named.includes(id) ? request.guest : undefined) ?? states.get(id)?.guest ?? inherited;
    return guest ? "guest" : "normal";
  };

  const packsBefore = (id: ClientId): string[] => {
    const state = states.get(id);
    const lostManifest = state !== undefined && view.look(`${stateFolder(id)}/manifest`).bytes === undefined;
    if (lostManifest || traces.get(id)) return packsByTraces(view, id, modeOf(id), builtIn);
    return state?.packs ?? (known.length > 0 ? known.flatMap(({ packs }) => packs) : [DEFAULT_PACK]);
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

    const before = packsBefore(id);
    // A guest's choice of packs does not reach the team's install, nor the reverse.
    const addressed = fate !== "visit" && named.some((other) => modeOf(other) === mode);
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
      stateless: traces.get(id) !== undefined,
      force: request.force === true && named.includes(id),
      packs: [...new Set(packs)].sort(),
      routes: routes ? routesText : state?.routes,
    };
  });
}
