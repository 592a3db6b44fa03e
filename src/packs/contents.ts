// All that a pack of a team's or from git holds, and which of it needs consent.
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { promptActions } from "./collection/actions.ts";
import { linkedFiles, pluginFiles } from "./collection/carry.ts";
import {
  type Collection,
  type CollectionPart,
  readCollection,
  textOf,
  usesPluginRoot,
} from "./collection/collection.ts";
import type { PackFiles } from "./files.ts";
import { readCache } from "./git/cache.ts";
import { manifestError } from "./load.ts";
import type { Pack } from "./pack.ts";
import { isSelected, type PartName, partFromId, partId, promptParts } from "./parts.ts";
import type { PackRef } from "./ref.ts";

const collections = new WeakMap<PackFiles, Collection>();

/** What the folder that holds a pack is called. For a whole repo it is the repo's name. */
export function folderNameOf({ pack, git }: PackRef): string {
  return posix.basename(git ? (git.folder ?? git.url.replace(/^.*:|\/?\.git$/g, "")) : pack);
}

/** The skills, agents, commands and settings of a pack. Undefined for a built-in one, and if the cache lacks it. */
export function collectionOf(pack: Pack): Collection | undefined {
  const { ref, files = ref?.git && readCache(ref.git) } = pack.origin ?? {};
  if (!ref || !files) return undefined;
  const collection = collections.get(files) ?? readCollection(files, pack.name, folderNameOf(ref));
  collections.set(files, collection);
  return collection;
}

/** Every part of a pack that has had none dropped. Where the cache lacks the pack, only the installed ones are known. */
export function allParts(pack: Pack): PartName[] {
  const installed = Object.entries(pack.origin?.ref.installed ?? {}).map(([id, { plugin }]) => partFromId(id, plugin));
  return [...promptParts(pack), ...(collectionOf(pack)?.parts ?? installed)];
}

export function checkMandatory(pack: Pack): void {
  const collection = collectionOf(pack);
  const parts = allParts(pack);
  const index = pack.mandatory.findIndex((selector) => !parts.some((part) => isSelected(part, [selector])));
  if (collection && index >= 0)
    throw manifestError(collection.files, ["mandatory", index], `the pack has no part "${pack.mandatory[index]}"`);
}

/** A part that does something by itself. Consent is given to its digest, so any change to it needs consent again. */
export interface ActingPart extends PartName {
  actions: string[];
  digest: string;
}

/** One indented line for each thing that the parts do. */
export function describeActions(parts: Omit<ActingPart, "digest">[]): string[] {
  return parts.flatMap((part) =>
    part.actions.map((action) => `  ${partId(part)} ${action.replaceAll("\n", "\n    ")}`),
  );
}

function digestOf(pieces: (string | Buffer)[]): string {
  const hash = createHash("sha256");
  for (const piece of pieces) hash.update(`${piece.length}:`).update(piece);
  return hash.digest("hex");
}

/** The files that a part could run. Prose counts only where the part names it. */
function codeOf(collection: Collection, part: CollectionPart): string[] {
  const { files, parts } = collection;
  const text = textOf(part);
  const skills = parts.filter((other) => other === part || text.includes(`skills/${other.name}/`));
  const paths = [
    ...skills.flatMap((skill) => (skill.kind === "skills" ? [...skill.assets.values()] : [])),
    ...linkedFiles(collection, part),
    ...(usesPluginRoot(part) ? pluginFiles({ files, parts }, part.root) : []),
  ];
  return paths.filter(
    (path) => !/\.md$/i.test(path) || files.files.get(path)?.executable || text.includes(posix.basename(path)),
  );
}

export function actingParts(pack: Pack): ActingPart[] {
  const source = pack.origin?.ref.git?.url ?? pack.origin?.ref.pack;
  if (source === undefined) return [];
  const workflows = pack.workflows
    .map(({ name, body }) => ({
      kind: "workflows",
      name,
      actions: promptActions({}, body),
      digest: digestOf([source, body]),
    }))
    .filter(({ actions }) => actions.length > 0);
  const collection = collectionOf(pack);
  if (!collection) return workflows;
  const published = collection.parts
    .filter(({ actions }) => actions.length > 0)
    .map((part) => {
      const code = codeOf(collection, part).flatMap((path) => [path, collection.files.files.get(path)?.read() ?? ""]);
      const { kind, name, plugin, actions } = part;
      return { kind, name, plugin, actions, digest: digestOf([source, textOf(part), ...actions, ...code]) };
    });
  return [...workflows, ...published];
}
