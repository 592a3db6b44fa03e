import { CLIENT_IDS, MODES } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { builtInPacks } from "../../packs/catalog.ts";
import { choosePacks, isFolderPack, storedName } from "../../packs/choose.ts";
import { fill, renderPack } from "../../packs/render.ts";
import { palette, print } from "../../platform/output.ts";
import { layersOf, routeIn } from "../../project/routes/table.ts";
import { platformsNamed } from "./options.ts";

export async function printPack(
  typed: string | undefined,
  options: { platform?: string; guest?: boolean },
): Promise<void> {
  const all = await builtInPacks();
  if (typed === undefined)
    return print(all.map(({ name, description }) => `${name.padEnd(14)}${description}`).join("\n"));

  const name = storedName(typed, process.cwd());
  const unavailable = all.find((pack) => pack.name === name)?.unavailable ?? {};
  const mode = options.guest ? "guest" : (MODES.find((candidate) => !unavailable[candidate]) ?? "normal");
  const { bold } = await palette();
  // A preview commits nothing, so a folder pack may lie anywhere.
  for (const pack of await choosePacks([name], process.cwd(), isFolderPack(name) ? "guest" : mode)) {
    const sections = (platformsNamed(options.platform) ?? CLIENT_IDS).flatMap((id) => {
      const layers = layersOf(id, {}, false, pack.routes[id]);
      const blocks = { policy: pack.policy, contract: pack.texts.contract, [`${id} conduct`]: pack.texts[id] };
      return [
        ...Object.entries(blocks).flatMap(([block, text]) =>
          text ? [{ path: `${block} block`, text: fill(text, CLIENTS[id], mode) }] : [],
        ),
        ...renderPack(pack, CLIENTS[id], mode, (role) => routeIn(layers, role.name)),
      ];
    });
    const shown = new Set(sections.map(({ path, text }) => `${bold(`==> ${path} <==`)}\n${text}`));
    print([`${pack.name}: ${pack.description}\n`, ...shown].join("\n").trimEnd());
  }
}
