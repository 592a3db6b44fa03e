import { basename, dirname, join } from "node:path";
import type { Draft } from "./draft.ts";
import { addressOf } from "./entry.ts";
import type { Hiding } from "./exclude.ts";
import { type ClientGoal, staysInstalled } from "./goal.ts";
import { stateFolder } from "./state.ts";
import type { NextState } from "./write-state.ts";

const SIDE_SUFFIX = /\.(?:new|(?:bak|uninstalled)\.\d+)$/;

function managedPaths(state: Pick<NextState, "snapshots"> | undefined): string[] {
  return [...(state?.snapshots.keys() ?? [])].map((key) => addressOf(key).path);
}

/** Decides what git must not see: what guest installs made, and nothing that was the host's. */
export function whatToHide(draft: Draft, clients: ClientGoal[], states: Map<ClientGoal, NextState>): Hiding {
  const guests = clients.filter((client) => client.mode === "guest" && staysInstalled(client));
  const shown = clients
    .filter((client) => client.mode !== "guest" && staysInstalled(client))
    .flatMap((client) => [stateFolder(client.id), ...managedPaths(states.get(client))]);
  const wasLegacyGuest = (client: ClientGoal): boolean => client.state?.format === 1 && client.state.guest;

  const paths = guests.flatMap((client) => {
    const state = states.get(client);
    if (!state) return [`${stateFolder(client.id)}/mode`];
    const ours = [...state.snapshots].flatMap(([key, { adopted }]) => {
      const { kind, path } = addressOf(key);
      const created = state.hosts.get(path)?.has("created") || draft.view.look(path).bytes === undefined;
      return (kind === "file" ? !adopted : created || wasLegacyGuest(client)) ? [path] : [];
    });
    const managed = [...managedPaths(state), ...managedPaths(client.state), ...client.strays.map(({ path }) => path)];
    // The backups of an install that is only now being hidden by exact paths.
    const earlier = client.state && (wasLegacyGuest(client) || !client.state.guest) ? managed.flatMap(siblings) : [];
    const sideFiles = [...draft.sideFiles, ...earlier].filter(
      (path) =>
        SIDE_SUFFIX.test(path) && managed.includes(path.replace(SIDE_SUFFIX, "")) && draft.read(path) !== undefined,
    );
    return [`${stateFolder(client.id)}/`, ...ours, ...sideFiles, ...(state.beadsOwned ? [".beads/"] : [])];
  });

  function siblings(path: string): string[] {
    const names = draft.view.list(dirname(path)).filter((name) => name.startsWith(`${basename(path)}.`));
    return names.map((name) => join(dirname(path), name));
  }

  const refused = draft.changes.filter(({ action }) => action === "conflicted").map(({ path }) => path);
  const leaving = clients.filter((client) => !staysInstalled(client)).map((client) => stateFolder(client.id));
  const isGuests = (path: string): boolean => guests.length > 0 && ![...shown, ...leaving, ".beads"].includes(path);
  return {
    paths,
    globs: guests.flatMap((client) => client.hiddenGlobs),
    keeps: (path) => isGuests(path) || (refused.includes(path) && !shown.includes(path)),
    replacesLegacy: clients.some(wasLegacyGuest),
  };
}
