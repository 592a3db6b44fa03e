import { instructionFiles } from "../../clients/instruction-files.ts";
import type { InstallContext } from "../../features/feature.ts";
import type { View } from "../../state/view.ts";
import { type BlockName, markersOf, scan } from "../../text/markers.ts";
import type { Target } from "../target.ts";

export function installContext(view: View, { root, repository }: Target, warnings: string[]): InstallContext {
  return { view, warnings, files: instructionFiles(root, repository, (path) => view.stat(path).bytes, view.isTracked) };
}

export function hasBlock(view: View, path: string, name: BlockName): boolean {
  return scan(view.stat(path).bytes ?? "", markersOf(name)).block !== undefined;
}
