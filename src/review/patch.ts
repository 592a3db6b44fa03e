import { join } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { isInstructionFile } from "../plan/entry.ts";
import { type Bytes, decode } from "../system/bytes.ts";
import { git } from "../system/git.ts";
import { type ChangedFile, contentAtBase, contentOf } from "./changed.ts";
import { outsidersText } from "./own-files.ts";

const PATHS_PER_CALL = 200;
/** The user's config must not run a program, or change the format. */
const PLAIN_DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--no-relative",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];

function newFilePatch(path: string, content: Bytes): string {
  if (content.includes("\0")) return `Binary file b/${path} is new\n`;
  const lines = decode(content).match(/[^\n]*\n|[^\n]+$/g) ?? [];
  const added = lines.map((line) => `+${line.endsWith("\n") ? line : `${line}\n`}`);
  return `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n${added.join("")}`;
}

function instructionsPatch(top: string, base: string, path: string): string {
  const [before = "", after = ""] = [contentAtBase(top, base, path), contentOf(join(top, path))].map((text) =>
    decode(outsidersText(text)),
  );
  return createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, "", "", { headerOptions: FILE_HEADERS_ONLY });
}

/** The unified diff of these files. It writes nothing to the index or the object store. */
export function patchOf(top: string, base: string, files: ChangedFile[]): string {
  const patches: string[] = [];
  const forGit: string[] = [];
  for (const { path, untracked } of files) {
    if (isInstructionFile(path)) patches.push(instructionsPatch(top, base, path));
    else if (untracked) patches.push(newFilePatch(path, contentOf(join(top, path))));
    else forGit.push(path);
  }
  for (let start = 0; start < forGit.length; start += PATHS_PER_CALL) {
    const paths = forGit.slice(start, start + PATHS_PER_CALL);
    // A path also stands for what is below it, should a folder have replaced the file.
    const specs = paths.flatMap((path) => [`:(literal)${path}`, `:(literal,exclude)${path}/`]);
    patches.push(git(top, ["-c", "core.quotePath=false", "diff", ...PLAIN_DIFF, "-M", base, "--", ...specs]));
  }
  return patches.join("");
}
