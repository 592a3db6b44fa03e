import type { ClientId } from "../../clients/client.ts";
import { formatManifest } from "../../migrate/key-value.ts";
import { addressOf } from "../../state/entry.ts";
import { stateFiles } from "../../state/read.ts";
import { STATE_FORMAT, type State, stateFolder } from "../../state/state.ts";
import { type Bytes, encode, plain } from "../../text/bytes.ts";
import type { Draft } from "./draft.ts";
import { HOST_TRAITS } from "./host-file.ts";

export type NextState = Omit<State, "format" | "listed">;

const OUR_STATE_FILE = /^(?:base\/|conflicts\/|(?:manifest|platforms|mode|beads-owned|guest-excludes|models\.json)$)/;

function manifestOf(client: ClientId, state: NextState, version: string): Bytes {
  const entries = [...state.snapshots].map(([key, snapshot]) => ({ ...addressOf(key), ...snapshot }));
  const sorted = (paths: string[]): string[] => [...new Set(paths)].sort();
  const withTrait = HOST_TRAITS.map((trait) => [
    trait,
    sorted([...state.hosts].filter(([, traits]) => traits.has(trait)).map(([path]) => path)),
  ]);
  return encode(
    formatManifest({
      snapshot_format: String(STATE_FORMAT),
      platform: client,
      domestique_version: version,
      // An empty list would be left out, and read back as the default pack.
      packs: state.packs.length > 0 ? state.packs : ",",
      files: sorted(entries.map((entry) => entry.path)),
      adopted: sorted(entries.filter((entry) => entry.adopted).map((entry) => entry.path)),
      ...Object.fromEntries(withTrait),
      kept_folders: sorted(state.keptFolders),
    }),
  );
}

/** Makes a client's state folder hold `state`, or removes it. `previous` is the release that last wrote it. */
export function writeState(draft: Draft, client: ClientId, state: NextState | undefined, previous?: string): void {
  const existing = stateFiles(draft.view, client);
  const wanted = new Set<string>();
  let templatesChanged = false;
  const put = (name: string, content: Bytes | undefined, describes?: string): boolean => {
    if (content === undefined) return false;
    wanted.add(name);
    const current = existing.get(name);
    if (current === content || (current !== undefined && plain(current) === content)) return false;
    const source = describes === undefined ? undefined : draft.view.look(describes);
    // One side of a conflict is the user's text, so it is no more readable than their file.
    const privacy = name.endsWith(".ours") ? { mode: source?.mode } : {};
    draft.write(`${stateFolder(client)}/${name}`, content, { state: true, describes: source?.real, ...privacy });
    return true;
  };

  if (state) {
    put("mode", state.guest ? "guest\n" : undefined);
    for (const [key, { base, conflict }] of state.snapshots) {
      const { path } = addressOf(key);
      if (put(`base/${key}`, base, path)) templatesChanged = true;
      put(`conflicts/${key}.ours`, conflict?.ours, path);
      put(`conflicts/${key}.theirs`, conflict?.theirs, path);
    }
    put("platforms", `${state.platforms.length > 1 ? "both" : client}\n`);
    put("beads-owned", state.beadsOwned ? "" : undefined);
    put("models.json", state.routes && encode(state.routes));
    // A release that brings nothing new leaves the version alone, so that teams see no churn.
    put("manifest", manifestOf(client, state, templatesChanged || !previous ? state.version : previous));
  }
  for (const name of existing.keys()) {
    if (wanted.has(name) || (state && !OUR_STATE_FILE.test(name))) continue;
    draft.write(`${stateFolder(client)}/${name}`, undefined, { state: true });
  }
}

/** In a team's committed state a guest has only its mark. What is left there of its own earlier install goes. */
export function markAsGuest(draft: Draft, client: ClientId, marked: boolean): void {
  for (const name of new Set(["mode", ...stateFiles(draft.view, client).keys()])) {
    const path = `${stateFolder(client)}/${name}`;
    if (!OUR_STATE_FILE.test(name) || draft.view.isTracked(path)) continue;
    draft.write(path, name === "mode" && marked ? "guest\n" : undefined, { state: true });
  }
}
