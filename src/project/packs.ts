import type { ClientId } from "../clients/index.ts";
import { builtInPacks } from "../packs/catalog.ts";
import { loadPacksOf } from "../packs/choose.ts";
import type { Pack } from "../packs/pack.ts";
import { readPackRefs } from "../packs/ref.ts";
import { homeFolder } from "../platform/folders.ts";
import { installsOf, type Project } from "./project.ts";

function firstOfEachName(packs: Pack[]): Pack[] {
  return packs.filter(({ name }, index) => packs.findIndex((pack) => pack.name === name) === index);
}

/** The packs that are installed in the project or for the user. With `client`, only that client's. */
export async function installedPacks(project: Project, client?: ClientId): Promise<Pack[]> {
  const loading = installsOf(project, client).map((install) =>
    loadPacksOf(
      { packs: install.choices.packs, packRefs: readPackRefs(install.choices.packRefs) },
      install.filesRoot ?? homeFolder(),
      install.mode,
    ),
  );
  return firstOfEachName((await Promise.all(loading)).flat());
}

/** The installed packs, then the other built-in ones, whose roles a run uses without an install. */
export async function availablePacks(project: Project, client?: ClientId): Promise<Pack[]> {
  const packs = firstOfEachName([...(await installedPacks(project, client)), ...(await builtInPacks())]);
  return packs.toSorted((a, b) => Number(b.default) - Number(a.default));
}
