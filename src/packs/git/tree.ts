// Copies one folder of a fetched commit into the cache. It reads git's objects, so no filter or line-ending setting
// of the user's changes a byte. Only the line endings that the repo's own attributes ask for are applied.
import { posix } from "node:path";
import { git, nulSeparated } from "../../git/run.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { isLicence } from "../collection/licences.ts";
import { checkPackSize, copyLinks, isPlainPath, MAX_FILE_BYTES, TOO_LARGE } from "../files.ts";
import { describeSource, type GitPin } from "../ref.ts";
import { type CacheIndex, writeCache } from "./cache.ts";

const LFS_POINTER = "version https://git-lfs.github.com/spec/";
const MAX_LINK_BYTES = 4096;

interface TreeFile {
  mode: string;
  object: string;
  size: number;
}

/** The contents of the blobs in one buffer, and where each of them starts. */
function readBlobs(repo: string, blobs: TreeFile[]): { contents: Buffer; starts: Map<string, number> } {
  const sizes = new Map(blobs.map(({ object, size }) => [object, size]));
  const input = [...sizes.keys()].map((object) => `${object}\n`).join("");
  const printed = input && git(repo, ["--git-dir=.", "cat-file", "--batch"], { input, encoding: "latin1" });
  const starts = new Map<string, number>();
  let offset = 0;
  for (const [object, size] of sizes) {
    const start = printed.indexOf("\n", offset) + 1;
    starts.set(object, start);
    offset = start + size + 1;
  }
  return { contents: Buffer.from(printed, "latin1"), starts };
}

function readTree(repo: string, pin: GitPin): { files: Map<string, TreeFile>; skipped: Map<string, string> } {
  const [files, links] = [new Map<string, TreeFile>(), new Map<string, TreeFile>()];
  const skipped = new Map<string, string>();
  for (const line of nulSeparated(git(repo, ["--git-dir=.", "ls-tree", "-r", "-l", "-z", pin.commit]))) {
    const [, mode = "", object = "", size, path = ""] = /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(line) ?? [];
    const file = { mode, object, size: Number(size) };
    if (!isPlainPath(path))
      skipped.set(path.replace(/\.(?=\.?(?:\/|$))|\p{Cc}/gu, "?"), "its name is not safe to write");
    else if (mode === "160000") skipped.set(path, "it is a submodule, which can be added as a pack of its own");
    else if (file.size > MAX_FILE_BYTES) skipped.set(path, TOO_LARGE);
    else (mode === "120000" ? links : files).set(path, file);
  }
  const { contents, starts } = readBlobs(
    repo,
    [...links.values()].filter(({ size }) => size <= MAX_LINK_BYTES),
  );
  const targets = [...links].map(([path, { object, size }]): [string, string] => {
    const start = starts.get(object);
    return [path, start === undefined ? "/" : contents.toString("utf8", start, start + size)];
  });
  const prefix = pin.folder ? `${pin.folder}/` : "";
  const needed = targets.filter(([path]) => path.startsWith(prefix) || prefix.startsWith(`${path}/`));
  return { files, skipped: new Map([...skipped, ...copyLinks(describeSource(pin), files, new Map(needed))]) };
}

/** The files that git checks out with CRLF, and for each whether it first looks if the file is text (`text=auto`). */
function crlfPaths(repo: string, files: Map<string, TreeFile>): Map<string, { isAuto: boolean }> {
  const attributeFiles = [...files].filter(([path]) => posix.basename(path) === ".gitattributes");
  if (attributeFiles.length === 0) return new Map();
  const run = (args: string[], lines: string[]): string =>
    git(repo, ["--git-dir=.", "-c", "core.attributesFile=/dev/null", ...args], {
      input: lines.map((line) => `${line}\0`).join(""),
      env: { GIT_INDEX_FILE: undefined },
    });
  run(
    ["update-index", "-z", "--index-info"],
    attributeFiles.map(([path, { object }]) => `100644 ${object}\t${path}`),
  );
  const answers = run(["check-attr", "--cached", "--stdin", "-z", "text", "eol"], [...files.keys()]);
  const found = [...answers.matchAll(/([^\0]+)\0text\0([^\0]+)\0[^\0]+\0eol\0([^\0]+)\0/g)];
  return new Map(
    found
      .filter(([, , text, eol]) => eol === "crlf" && text !== "unset")
      .map(([, path = "", text]) => [path, { isAuto: text === "auto" }]),
  );
}

function withCrlf(content: Buffer, { isAuto }: { isAuto: boolean }): Buffer {
  if (isAuto && (content.includes(0) || content.includes("\r"))) return content;
  return Buffer.from(content.toString("latin1").replace(/\r?\n/g, "\r\n"), "latin1");
}

function within<Value>(entries: Map<string, Value>, folder: string | undefined): Map<string, Value> {
  if (!folder) return entries;
  const inside = [...entries].filter(([path]) => path.startsWith(`${folder}/`));
  return new Map(inside.map(([path, value]) => [path.slice(folder.length + 1), value]));
}

export function cacheCommit(repo: string, pin: GitPin): void {
  const tree = readTree(repo, pin);
  const [files, skipped] = [within(tree.files, pin.folder), within(tree.skipped, pin.folder)];
  if (files.size === 0)
    throw new UserError(`${describeSource(pin)} has no files. Check the folder's name.`, Exit.source);
  // The licence of a subfolder is usually in a folder above it. The nearest of each name counts.
  for (const [path, file] of [...tree.files]
    .filter(([path]) => isLicence(path))
    .sort(([a], [b]) => b.length - a.length)) {
    const [folder, name] = [posix.dirname(path), posix.basename(path)];
    if (!files.has(name) && (folder === "." || pin.folder?.startsWith(`${folder}/`))) files.set(name, file);
  }
  checkPackSize(
    describeSource(pin),
    files.size,
    [...files.values()].reduce((sum, { size }) => sum + size, 0),
  );

  const { contents, starts } = readBlobs(repo, [...files.values()]);
  const crlf = within(crlfPaths(repo, tree.files), pin.folder);
  const listed: CacheIndex["files"] = [];
  const pieces = [contents];
  let end = contents.length;
  for (const [path, { mode, object, size }] of files) {
    const start = starts.get(object) as number;
    const file = { path, executable: mode === "100755", start, size };
    const isPointer = contents.toString("latin1", start, start + Math.min(size, LFS_POINTER.length)) === LFS_POINTER;
    const attributes = crlf.get(path);
    if (isPointer) skipped.set(path, "it is kept in Git LFS");
    else if (!attributes) listed.push(file);
    else {
      const converted = withCrlf(contents.subarray(start, start + size), attributes);
      listed.push({ ...file, start: end, size: converted.length });
      pieces.push(converted);
      end += converted.length;
    }
  }
  writeCache(pin, { files: listed, skipped: [...skipped] }, Buffer.concat(pieces));
}
