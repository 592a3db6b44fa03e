// A pack's `.gitignore` comes along, since it keeps what a skill makes, such as its `.env`, out of the user's commits.
import { posix } from "node:path";
import ignore from "ignore";
import type { Mode, RenderedFile } from "../../clients/client.ts";
import { ancestors } from "../../git/repository.ts";
import { lineEnding } from "../../text/bytes.ts";

export function isIgnoreFile(path: string): boolean {
  return posix.basename(path) === ".gitignore";
}

function matcher(text: string): (path: string) => boolean {
  const rules = ignore({ ignorecase: false }).add(text);
  return (path) => rules.ignores(path);
}

/** Those of `paths` that an ignore file ignores, from its folder. */
export function ignoredBy({ path, text }: RenderedFile, paths: string[]): string[] {
  const folder = path.slice(0, -".gitignore".length);
  return paths
    .filter((other) => other.startsWith(folder))
    .map((other) => other.slice(folder.length))
    .filter(matcher(text));
}

/** The lines that have git see this file again. In an ignored folder, it sees nothing until the folder is excepted. */
function exceptions(path: string, isIgnored: (path: string) => boolean): string[] {
  const pattern = (name: string): string => `/${name.replace(/[[\]*? ]/g, "\\$&")}`;
  const folders = ancestors(path).slice(1, -1).reverse();
  return [
    ...folders
      .filter((folder) => isIgnored(`${folder}/`))
      .flatMap((folder) => [`!${pattern(folder)}/`, `${pattern(folder)}/*`]),
    `!${pattern(path)}`,
  ];
}

function fittedText(file: RenderedFile, paths: string[], mode: Mode): string {
  const { text } = file;
  // An exception would outrank git's exclude file, which hides a guest's files.
  if (mode === "guest") return text.replace(/^!/gm, "# !");
  // Its authors committed these by force, and teammates need them too.
  const lines = new Set(ignoredBy(file, paths).flatMap((path) => exceptions(path, matcher(text))));
  return lines.size > 0 ? [text.trimEnd(), ...lines, ""].join(lineEnding(text)) : text;
}

/** These files, with each ignore file among them changed only where it would undo the install. */
export function withIgnoreFilesFitted<File extends RenderedFile>(files: File[], mode: Mode): File[] {
  const paths = files.map(({ path }) => path);
  return files.map((file) => (isIgnoreFile(file.path) ? { ...file, text: fittedText(file, paths, mode) } : file));
}
