// A skill is installed away from its plugin, so the files that it names outside its own folder have to come along.
import { posix } from "node:path";
import type { PackFiles } from "../files.ts";
import { pathFrom } from "./layout.ts";

/** Such as `../../references/style.md`, also after a variable for the skill's folder. */
const UPWARD_PATH = /(?<![\w.-]|[\w.-]\/)(?:\.\.\/)+[\w@.-][\w@./-]*(?<!\.)/g;
/** Such as `references/style.md`. */
const DOCUMENT_PATH = /(?<![\w./-])(?:\w[\w.-]*\/)+[\w.-]+\.(?:md|txt)\b/g;
/** Where a plugin keeps what is installed in its own right, or not at all. */
const NO_DOCUMENTS = /^(?:skills|agents|commands|hooks|plugins|tests?)\//i;

/** A path in one of a skill's Markdown files that leads out of the skill's folder, and to something in the pack. */
export interface Link {
  /** The file that has the link, from the skill's folder. */
  from: string;
  written: string;
  /** From the pack's root. It may be a folder. */
  target: string;
}

/** `names` are the skill's files, from its folder. A Markdown link that leaves the pack is named in `omitted`. */
export function upwardLinks(files: PackFiles, folder: string, names: string[], omitted: string[]): Link[] {
  return names.flatMap((from) => {
    const path = pathFrom(folder, from);
    const content = /\.md$/i.test(from) ? files.files.get(path)?.read() : undefined;
    if (!content?.includes("../")) return [];
    const text = content.toString();
    return [...new Set(text.match(UPWARD_PATH))].flatMap((written) => {
      const target = pathFrom(posix.dirname(path), written);
      if (target.startsWith("../") && text.includes(`](${written}`))
        omitted.push(files.error(path, undefined, `it links to ${written}, which is outside the pack`).message);
      const isAroundOrWithin = `${folder}/`.startsWith(`${target}/`) || target.startsWith(`${folder}/`) || !folder;
      const exists = files.files.has(target) || files.isFolder(target);
      return exists && target !== "" && !isAroundOrWithin ? { from, written, target } : [];
    });
  });
}

/** The documents that a skill names from its plugin's root. A model looks for them in the skill's folder. */
export function documentsFromRoot(files: PackFiles, root: string, folder: string, body: string): string[] {
  return [...new Set(body.match(DOCUMENT_PATH))].filter(
    (name) =>
      !NO_DOCUMENTS.test(name) && files.files.has(pathFrom(root, name)) && !files.files.has(pathFrom(folder, name)),
  );
}

/** The text of the file `from`, with each link leading to where `placeOf` says that its target is installed. */
export function relinked(text: string, from: string, links: Link[], placeOf: (target: string) => string): string {
  return text.replace(UPWARD_PATH, (written) => {
    const link = links.find((candidate) => candidate.written === written);
    if (!link || pathFrom(posix.dirname(from), written) === placeOf(link.target)) return written;
    return posix.relative(`/${posix.dirname(from)}`, `/${placeOf(link.target)}`) + (written.endsWith("/") ? "/" : "");
  });
}
