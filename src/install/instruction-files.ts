import { relative } from "node:path";
import type { InstructionFiles } from "../clients/instructions.ts";
import type { BlockName } from "../plan/entry.ts";
import { hasOwnText, markersOf, scan, withoutBlocks } from "../plan/markers.ts";
import type { View } from "../plan/view.ts";
import { ancestors } from "../system/repository.ts";
import type { Target } from "../workspace/target.ts";

export function hasBlock(view: View, path: string, name: BlockName): boolean {
  return scan(view.look(path).bytes ?? "", markersOf(name)).block !== undefined;
}

export function instructionFiles(view: View, { root, repository }: Target): InstructionFiles {
  const ownTexts = new Map<string, string | undefined>();
  return {
    parents: ancestors(root, repository?.top ?? root)
      .slice(1)
      .map((folder) => `${relative(root, folder)}/`),
    size: (path) => view.look(path).bytes?.length,
    ownText(path) {
      if (!ownTexts.has(path)) {
        const text = withoutBlocks(view.look(path).bytes ?? "");
        ownTexts.set(path, hasOwnText(text) ? text : undefined);
      }
      return ownTexts.get(path);
    },
    hasImportBlock: (path) => hasBlock(view, path, "import"),
    isTracked: (path) => view.look(path).bytes !== undefined && view.isTracked(path),
  };
}
