import { instructionFiles } from "../../clients/instruction-files.ts";
import type { InstructionFiles } from "../../clients/instructions.ts";
import { type BlockName, markersOf, scan } from "../../text/markers.ts";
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
