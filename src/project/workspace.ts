import { CLIENT_IDS } from "../clients/index.ts";
import { stateFolder } from "../state/folders.ts";
import { readState } from "../state/read.ts";
import type { View } from "../state/view.ts";

/** Whether a repo in a workspace has its own install, to which its facts block belongs. */
export function keepsItsOwnFacts(view: View, folder: string): boolean {
  return CLIENT_IDS.some((id) =>
    [...(readState(view, `${folder}/${stateFolder(id)}`, id)?.entries.values() ?? [])].some(
      ({ address }) => address.kind === "block" && address.name === "facts",
    ),
  );
}
