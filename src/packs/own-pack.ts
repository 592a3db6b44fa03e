// Loads a pack that is not built in: a team's folder, or a pack from git. A stranger's committed state can name either.
import { basename, resolve } from "node:path";
import type { Mode } from "../clients/client.ts";
import { UserError } from "../platform/errors.ts";
import { realFolder } from "../platform/files.ts";
import { builtInPacks, isBuiltInName } from "./catalog.ts";
import { outsideImports } from "./collection/actions.ts";
import { statedIdentity } from "./collection/layout.ts";
import { slug } from "./collection/prompt.ts";
import { PackFiles } from "./files.ts";
import { loadOwnPack } from "./load.ts";
import { bareCollection, type Pack } from "./pack.ts";
import { describeSource, type GitPin, type PackRef } from "./ref.ts";

/** Always-loaded text cannot wait for consent, since it shares a block with other packs' text. */
function checkInstructions(files: PackFiles, pack: Pack): void {
  for (const [file, text = ""] of [
    ["policy.md", pack.policy],
    ["rules.md", pack.rules],
  ] as const) {
    if (/(?:BEGIN|END) domestique/i.test(text))
      throw files.error(file, undefined, "it has one of our block markers. Take that out");
    const [outside] = outsideImports(text);
    if (outside)
      throw files.error(file, undefined, `${outside} imports a file from outside the project. Take that out`);
  }
}

/** `impliedName` is for a pack that does not name itself. */
export async function packFrom(files: PackFiles, impliedName: string): Promise<Pack> {
  if (!files.find("pack.yaml")) {
    const misnamed = files.find("pack.yml");
    if (misnamed) throw files.error(misnamed, undefined, "name this file pack.yaml");
    const { name = slug(impliedName), description = "" } = statedIdentity(files);
    return bareCollection(name, description);
  }
  const pack = loadOwnPack(files, slug(impliedName), await builtInPacks());
  checkInstructions(files, pack);
  return pack;
}

const folders = new Map<string, PackFiles>();

export async function loadFolderPack(ref: PackRef, root: string, mode: Mode): Promise<Pack> {
  const name = ref.pack;
  const folder = realFolder(resolve(root, name));
  if (!folder) throw new UserError(`The pack folder ${name} is missing. Put it back, or pass --without ${name}.`);
  if (mode === "normal" && !`${folder}/`.startsWith(`${root}/`)) {
    throw new UserError(
      `The pack ${name} is outside the project, where teammates cannot read it. Copy it in, or pass --without ${name}.`,
    );
  }
  if (`${root}/`.startsWith(`${folder}/`))
    throw new UserError(`The pack ${name} holds the project itself, and would read its own output. Name a subfolder.`);
  const files = folders.get(folder) ?? PackFiles.ofFolder(folder, name);
  folders.set(folder, files);
  const pack = await packFrom(files, basename(folder));
  if (!pack.name || (await isBuiltInName(pack.name))) {
    const cause = pack.name ? "has the name of a built-in pack" : "has no name";
    throw new UserError(`The pack ${name} ${cause}. Rename its folder, or set a name in its pack.yaml.`);
  }
  return { ...pack, origin: { ref, files } };
}

/** A git pack that has a pack.yaml. It reads only the state, so it works with an empty cache. */
export async function loadGitPack(ref: PackRef, pin: GitPin): Promise<Pack> {
  const pack = await packFrom(PackFiles.ofTexts(describeSource(pin), ref.prompts ?? {}), ref.pack);
  const features = pack.features.filter((feature) => ref.features?.includes(feature));
  const awaitedFeatures = pack.features.filter((feature) => !features.includes(feature));
  return { ...pack, name: ref.pack, features, origin: { ref, awaitedFeatures } };
}
