import type { Pack } from "./pack.ts";

/** The build parses `templates/` and puts the result here, so an install loads no parser. */
declare const BUILT_IN_PACKS: Pack[];

/** The packs that we ship. `DOMESTIQUE_TEMPLATES` swaps in a templates folder, to try a change without a build. */
export async function builtInPacks(): Promise<Pack[]> {
  const folder = process.env.DOMESTIQUE_TEMPLATES;
  return folder ? (await import("./load.ts")).loadPacks(folder) : BUILT_IN_PACKS;
}

/** The names of the packs that a fresh install starts with. */
export async function defaultPacks(): Promise<string[]> {
  return (await builtInPacks()).filter((pack) => pack.default).map(({ name }) => name);
}

export async function isBuiltInName(name: string): Promise<boolean> {
  return (await builtInPacks()).some((builtIn) => builtIn.name === name);
}
