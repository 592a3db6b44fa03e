// The always-loaded text that packs give a client.
import type { Client, Mode } from "../../clients/client.ts";
import { TWINS } from "../../clients/entry.ts";
import type { BlockText, InstallContext } from "../../features/feature.ts";
import type { Pack } from "../../packs/pack.ts";
import { fill } from "../../packs/render.ts";
import type { BlockName } from "../../text/markers.ts";
import { hasBlock } from "./files.ts";

/** A pack with a contract keeps AGENTS.md and CLAUDE.md identical, so each block goes in both. */
export function mirrorsTwins(packs: Pack[]): boolean {
  return packs.some(({ texts }) => texts.contract !== undefined);
}

export function packTexts(client: Client, mode: Mode, packs: Pack[], { view, files }: InstallContext): BlockText[] {
  const needsContract = (): boolean =>
    TWINS.every((path) => files.ownText(path) === undefined) || TWINS.some((path) => hasBlock(view, path, "contract"));
  return packs.flatMap((pack) => {
    const templates: [BlockName, string | undefined][] = [
      ["contract", pack.texts.contract && needsContract() ? pack.texts.contract : undefined],
      ["conduct", pack.texts[client.id]],
      ["policy", pack.policy],
    ];
    return templates.flatMap(([name, template]) =>
      template ? [{ name, pack: pack.name, text: fill(template, client, mode, pack.installedWith) }] : [],
    );
  });
}
