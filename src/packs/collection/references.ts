// A plugin's text calls its parts `PLUGIN:NAME`. Installed, they have no prefix, and a client refuses that name.
import { isUtf8 } from "node:buffer";
import { PackFiles } from "../files.ts";
import type { CollectionPart } from "./collection.ts";
import type { Plugin } from "./layout.ts";

const PREFIXED_NAME = /(?<![\w.:@-])[\w.-]+(?::[\w-]+(?:\.\d+)*)+/g;
/** What a model or a client reads. A program may mean something else by the same words. */
const NAMES_PARTS = /\.md$|(?:^|\/)hooks\.json$/i;

/** The installed name of each prompt, by the names that it has in its plugin. A skill also goes by its folder. */
function installedNames(
  plugins: Plugin[],
  published: CollectionPart[],
  installed: CollectionPart[],
): Map<string, string> {
  const prefixes = new Map(plugins.map(({ name, manifest }) => [name, manifest.name]));
  const byPath = new Map(installed.map(({ path, name }) => [path, name]));
  const names = new Map<string, string>();
  for (const part of published) {
    const [prefix, name] = [prefixes.get(part.plugin), byPath.get(part.path)];
    if (typeof prefix !== "string" || !name || !("prompt" in part)) continue;
    const folder = part.kind === "skills" ? part.path.split("/").slice(-2, -1) : [];
    for (const key of [part.name, ...folder].map((own) => `${prefix}:${own.replaceAll("/", ":")}`))
      if (!names.has(key)) names.set(key, name.replaceAll("/", ":"));
  }
  return names;
}

/** The files with each part called by its installed name. They are the same object if none has to change. */
export function withInstalledNames(
  files: PackFiles,
  plugins: Plugin[],
  published: CollectionPart[],
  installed: CollectionPart[],
): PackFiles {
  const names = installedNames(plugins, published, installed);
  if (names.size === 0) return files;
  const prompts = new Set(published.map(({ path }) => path));
  const changed = [...files.files].flatMap(([path, { executable, read }]) => {
    const bytes = NAMES_PARTS.test(path) || prompts.has(path) ? read() : undefined;
    if (!bytes || !isUtf8(bytes)) return [];
    const text = bytes.toString();
    const renamed = text.replace(PREFIXED_NAME, (written) => names.get(written) ?? written);
    return renamed === text ? [] : [[path, { executable, read: () => Buffer.from(renamed) }] as const];
  });
  if (changed.length === 0) return files;
  return new PackFiles(files.label, new Map([...files.files, ...changed]), files.skipped, files.isFolderOnDisk);
}
