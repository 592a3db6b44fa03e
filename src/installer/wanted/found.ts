// What each client has installed now, by its state or, failing that, by its traces.
import type { Mode } from "../../clients/client.ts";
import { CLIENT_IDS, type ClientId } from "../../clients/index.ts";
import { fixableError } from "../../platform/errors.ts";
import { MANIFEST_FILE, stateFolder } from "../../state/folders.ts";
import { readState } from "../../state/read.ts";
import type { ClientState } from "../../state/state.ts";
import type { View } from "../../state/view.ts";
import type { CloneGuest } from "../guest/clone.ts";
import { readCloneGuest, readMovedGuest } from "../guest/clone.ts";
import { formerRoot } from "../guest/exclude-sections.ts";
import type { ExcludeScope } from "../plan/goal.ts";
import type { Target } from "../target.ts";
import { modeByTraces } from "./traces.ts";

export interface FoundClient {
  id: ClientId;
  /** The state beside the client's files. */
  inTree?: ClientState;
  /** What git's directory has. Undefined outside git. */
  clone?: CloneGuest;
  /** With no state, the mode that our markers or exclude patterns show. */
  traced?: Mode;
}

export function statesOf({ inTree, clone }: FoundClient): ClientState[] {
  return [inTree, clone?.state].filter((state) => state !== undefined);
}

export function findClients(view: View, { root, repository, global }: Target, exclude?: ExcludeScope): FoundClient[] {
  const inTree = CLIENT_IDS.map((id) => readState(view, stateFolder(id), id));
  const former = exclude && !inTree.some(Boolean) ? formerRoot(view, exclude) : undefined;
  const found = CLIENT_IDS.map((id, index) => ({
    id,
    inTree: inTree[index],
    clone:
      repository &&
      (former ? readMovedGuest(view, root, former, repository, id) : readCloneGuest(view, root, repository, id)),
  }));
  const known = found.flatMap(statesOf);
  return found.map((client) => {
    const traced = global || statesOf(client).length > 0 ? undefined : modeByTraces(view, client.id, known, exclude);
    if (traced === "normal") refuseAbsentState(view, stateFolder(client.id));
    return { ...client, traced };
  });
}

/** Starting afresh would forget the packs and routes that the committed state records. */
function refuseAbsentState(view: View, folder: string): void {
  const manifest = `${folder}/${MANIFEST_FILE}`;
  if (view.stat(manifest).bytes !== undefined || !view.isTracked(manifest)) return;
  const fix = view.isSparse(manifest) ? `git sparse-checkout add ${folder}` : `git restore ${folder}`;
  throw fixableError(`${folder} is tracked by git, but missing from disk. Nothing was changed.`, fix);
}
