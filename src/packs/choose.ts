import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Mode } from "../clients/client.ts";
import { Exit, UserError } from "../platform/errors.ts";
import { builtInPacks } from "./catalog.ts";
import { composePacks } from "./compose.ts";
import type { Pack } from "./pack.ts";
import { isFolderPack, type PackSelection } from "./ref.ts";

export { isFolderPack };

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
  throw new UserError(`There is no pack "${name}". Choose from ${names}, or give a folder as ./${name}.`, Exit.usage);
}

/** The packs behind stored names, the loop first. Each has to work in this mode. */
export async function choosePacks(names: string[], root: string, mode: Mode): Promise<Pack[]> {
  const packs: Pack[] = [];
  for (const name of names) {
    const pack = isFolderPack(name)
      ? await (await import("./team-pack.ts")).loadTeamPack(name, root, mode)
      : await builtInPack(name);
    const reason = pack.unavailable[mode];
    if (reason)
      throw new UserError(
        `The ${pack.name} pack does not work in a ${mode} install: ${reason.replace(/\.$/, "")}. Leave it out or, where it is installed, pass --without ${name}.`,
      );
    packs.push(pack);
  }
  return composePacks(packs);
}

/** The packs of an install, as they are together. It never touches the network. */
export function loadPacksOf({ packs }: PackSelection, root: string, mode: Mode): Promise<Pack[]> {
  return choosePacks(packs, root, mode);
}
