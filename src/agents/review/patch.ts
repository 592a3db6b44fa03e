import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { UserError } from "../../platform/errors.ts";
import { type Bytes, decode } from "../../text/bytes.ts";
import type { ChangedFile } from "./change.ts";
import { type Comparison, contentOf, diffOf } from "./compared.ts";
import { type SharedFile, sharedFile } from "./shared-files.ts";

const MAX_PATCH = 16 * 2 ** 20;
const PATHS_PER_CALL = 200;
/** The user's config must not run a program, or change the format. */
const PLAIN_DIFF = ["--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/"];

export function tooLarge(what: string): UserError {
  return new UserError(`the change is over ${what}. Have git ignore generated files, or review it in parts.`);
}

function newFilePatch(path: string, content: Bytes): string {
  if (content.includes("\0")) return `Binary file b/${path} is new\n`;
  const lines = decode(content).match(/[^\n]*\n|[^\n]+$/g) ?? [];
  const added = lines.map((line) => `+${line.endsWith("\n") ? line : `${line}\n`}`);
  return `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n${added.join("")}`;
}

function sharedFilePatch(path: string, { shown }: SharedFile): string {
  const [before = "", after = ""] = shown.map(decode);
  return createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, "", "", { headerOptions: FILE_HEADERS_ONLY });
}

/** The unified diff of these files, not yet masked. It writes nothing to the index or the object store. */
export function patchOf(comparison: Comparison, files: ChangedFile[]): string {
  let patch = "";
  const add = (part: string): void => {
    patch += part;
    if (patch.length > MAX_PATCH) throw tooLarge("16 MiB");
  };
  const forGit: string[] = [];
  for (const { path, untracked } of files) {
    const shared = sharedFile(comparison, path);
    if (shared) add(sharedFilePatch(path, shared));
    else if (untracked) add(newFilePatch(path, contentOf(comparison, path)));
    else forGit.push(path);
  }
  for (let start = 0; start < forGit.length; start += PATHS_PER_CALL) {
    const paths = forGit.slice(start, start + PATHS_PER_CALL);
    // A path also stands for what is below it, should a folder have replaced the file.
    const specs = paths.flatMap((path) => [`:(literal)${path}`, `:(literal,exclude)${path}/`]);
    add(diffOf(comparison, [...PLAIN_DIFF, "-M"], specs));
  }
  return patch;
}
