// From the names that an install has stored to the packs themselves.
import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Mode } from "../clients/client.ts";
import { Exit, UserError } from "../platform/errors.ts";
import { builtInPacks, isBuiltInName } from "./catalog.ts";
import { composePacks } from "./compose.ts";
import { bareCollection, type Pack } from "./pack.ts";
import { withChosenParts } from "./parts.ts";
import { isFolderPack, type PackRef, type PackSelection } from "./ref.ts";

/** A pack as typed, in the form that the state keeps: a name, or a path from the target. */
export function storedName(typed: string, root: string): string {
  if (!isFolderPack(typed)) return typed.toLowerCase();
  const found = [resolve(typed), resolve(root, typed)].find((candidate) => existsSync(candidate));
  const path = relative(root, found ? realpathSync.native(found) : resolve(root, typed));
  return path.startsWith("../") ? path : `./${path}`;
}

/** The packs in a comma-separated list. */
export function storedNames(list: string | undefined, root: string): string[] | undefined {
  return list?.split(",").flatMap((typed) => (typed.trim() ? [storedName(typed.trim(), root)] : []));
}

export async function builtInPack(name: string): Promise<Pack> {
  const all = await builtInPacks();
  const pack = all.find((candidate) => candidate.name === name);
  if (pack) return pack;
  const names = all.map((known) => known.name).join(", ");
  throw new UserError(
    `There is no pack "${name}". Choose from ${names}, or give a folder as ./${name}, or a git URL.`,
    Exit.usage,
  );
}

/** One pack with all its parts. */
export async function loadPack(ref: PackRef, root: string, mode: Mode): Promise<Pack> {
  if (!ref.git && !isFolderPack(ref.pack)) return builtInPack(ref.pack);
  // The name becomes a folder's, and may come from a stranger's state.
  if (ref.git && (!/^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(ref.pack) || (await isBuiltInName(ref.pack))))
    throw new UserError(`"${ref.pack}" cannot be the name of a pack from git. Pass --without ${ref.pack}.`);
  // Each hook loads the packs, and a collection needs no parser for that.
  if (ref.git && !ref.prompts) return { ...bareCollection(ref.pack, ""), origin: { ref } };
  const { loadFolderPack, loadGitPack } = await import("./own-pack.ts");
  return ref.git ? loadGitPack(ref, ref.git) : loadFolderPack(ref, root, mode);
}

export function refOf({ packRefs }: PackSelection, pack: string): PackRef {
  return packRefs.find((ref) => ref.pack === pack) ?? { pack };
}

/** The packs of an install, as they are together. Each has to work in this mode. It never touches the network. */
export async function loadPacksOf(selection: PackSelection, root: string, mode: Mode): Promise<Pack[]> {
  const packs: Pack[] = [];
  for (const name of selection.packs) {
    const ref = refOf(selection, name);
    const pack = await loadPack(ref, root, mode);
    const reason = pack.unavailable[mode];
    if (reason) {
      throw new UserError(
        `The ${pack.name} pack does not work in a ${mode} install: ${reason.replace(/\.$/, "")}. Leave it out or, where it is installed, pass --without ${name}.`,
      );
    }
    const twin = selection.packs[packs.findIndex((other) => other.name === pack.name)];
    if (twin)
      throw new UserError(
        `The packs ${twin} and ${name} are both called ${pack.name}. Rename one, or pass --without ${twin}.`,
      );
    packs.push(withChosenParts(pack, ref));
  }
  return composePacks(packs, selection.plansIn !== undefined);
}
