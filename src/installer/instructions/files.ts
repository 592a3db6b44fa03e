import { relative } from "node:path";
import { CLIENT_IDS } from "../../clients/client.ts";
import type { InstructionFiles } from "../../clients/instructions.ts";
import { ancestors } from "../../git/repository.ts";
import type { BlockName } from "../../state/entry.ts";
import { stateFolder } from "../../state/state.ts";
import { hasOwnText, markersOf, scan, withoutBlocks } from "../../text/markers.ts";
import type { View } from "../plan/view.ts";
import type { Target } from "../target.ts";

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

/** Whether a repo in a workspace has its own install, to which its facts block belongs. */
export function keepsItsOwnFacts(view: View, folder: string): boolean {
  return CLIENT_IDS.some((id) =>
    view.list(`${folder}/${stateFolder(id)}/base`).some((key) => key.endsWith(".facts.block")),
  );
}
