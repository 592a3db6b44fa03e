import { CLIENT_IDS } from "../../clients/index.ts";
import { instructionFiles } from "../../clients/instruction-files.ts";
import type { InstructionFiles } from "../../clients/instructions.ts";
import type { BlockName } from "../../state/entry.ts";
import { stateFolder } from "../../state/folders.ts";
import { readState } from "../../state/read.ts";
import { markersOf, scan } from "../../text/markers.ts";
import type { View } from "../plan/view.ts";
import type { Target } from "../target.ts";

/** What the packs and their features may look at while they say what they want installed. */
export interface InstallContext {
  view: View;
  files: InstructionFiles;
  warnings: string[];
}

export function installContext(view: View, { root, repository }: Target, warnings: string[]): InstallContext {
  return { view, warnings, files: instructionFiles(root, repository, (path) => view.stat(path).bytes, view.isTracked) };
}

export function hasBlock(view: View, path: string, name: BlockName): boolean {
  return scan(view.stat(path).bytes ?? "", markersOf(name)).block !== undefined;
}

/** Whether a repo in a workspace has its own install, to which its facts block belongs. */
export function keepsItsOwnFacts(view: View, folder: string): boolean {
  return CLIENT_IDS.some((id) =>
    [...(readState(view, `${folder}/${stateFolder(id)}`, id)?.entries.values() ?? [])].some(
      ({ address }) => address.kind === "block" && address.name === "facts",
    ),
  );
}
