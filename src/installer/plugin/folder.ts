// Writes rendered files to a folder. A record of their digests tells them from anyone else's on the next run.

import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { RenderedFile } from "../../clients/client.ts";
import { digest } from "../../git/fingerprint.ts";
import { ancestors } from "../../git/repository.ts";
import { UserError } from "../../platform/errors.ts";
import { parseObject } from "../../project/routes/table.ts";
import { type Bytes, decode, encode, plain } from "../../text/bytes.ts";
import { replaceFile } from "../apply/apply.ts";
import type { Change } from "../plan/plan.ts";

const RECORD = ".domestique-plugin.json";
/** The record may come from a stranger, so it counts only for the places that a plugin has. */
const RECORDED_PATH = /^plugins\/(?:claude|codex)(?:\/\.?\w[\w.-]*)+$/;

/** Plain content. Null if a link or a file is on the way, or it is no file. */
function contentIn(root: string, path: string): Bytes | undefined | null {
  const file = join(root, path);
  for (const at of ancestors(file, root).reverse().slice(1)) {
    const stats = lstatSync(at, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (at === file ? !stats.isFile() : !stats.isDirectory()) return null;
  }
  return plain(readFileSync(file, "latin1"));
}

function write(root: string, path: string, bytes: Bytes): void {
  const file = join(root, path);
  mkdirSync(dirname(file), { recursive: true });
  replaceFile(file, `${file}.domestique-tmp`, bytes);
}

function remove(root: string, path: string): void {
  rmSync(join(root, path));
  for (const folder of ancestors(dirname(join(root, path)), root)) {
    if (folder !== root && readdirSync(folder).length === 0) rmdirSync(folder);
  }
}

/** Writes nothing at all if one of the files would replace something that we did not write, or that was edited. */
export function writeFolder(folder: string, files: RenderedFile[], dryRun: boolean): Change[] {
  const root = existsSync(folder) ? realpathSync.native(folder) : resolve(folder);
  if (existsSync(root) && !lstatSync(root).isDirectory())
    throw new UserError(`${folder} is not a directory. Name a folder, or a path that is free.`);
  const paths = new Set<string>();
  const twice = files.find(({ path }) => paths.has(path) || !paths.add(path));
  if (twice) throw new UserError(`Two packs both write ${twice.path}. Rename one's prompt, or drop a pack.`);
  const recorded = contentIn(root, RECORD);
  const record = parseObject(decode(recorded ?? ""), join(folder, RECORD));
  const isOurs = (path: string, live: Bytes | null): boolean => live !== null && record[path] === digest(live);

  const wanted = files.map(({ path, text }) => ({ path, bytes: encode(text), live: contentIn(root, path) }));
  const blocked = wanted.filter(({ path, bytes, live }) => live !== undefined && live !== bytes && !isOurs(path, live));
  const inTheWay = [...(recorded === null ? [RECORD] : []), ...blocked.map(({ path }) => path)];
  if (inTheWay.length > 0) {
    throw new UserError(
      `Nothing was written, as these in ${folder} were edited, or are not domestique's: ${inTheWay.join(", ")}. ` +
        "Move them away, or name another folder.",
    );
  }
  const dropped = Object.keys(record).flatMap((path): Change[] => {
    const live = RECORDED_PATH.test(path) && !paths.has(path) ? contentIn(root, path) : undefined;
    if (live === undefined) return [];
    return [isOurs(path, live) ? { path, action: "removed" } : { path, action: "kept", note: "edited, so now yours" }];
  });

  if (!dryRun) {
    for (const { path, action } of dropped) if (action === "removed") remove(root, path);
    for (const { path, bytes, live } of wanted) if (live !== bytes) write(root, path, bytes);
    const digests = Object.fromEntries(wanted.map(({ path, bytes }) => [path, digest(bytes)]));
    const text = `${JSON.stringify(digests, null, 2)}\n`;
    if (text !== recorded) write(root, RECORD, text);
  }
  const written = wanted.map(
    ({ path, bytes, live }): Change => ({
      path,
      action: live === undefined ? "created" : live === bytes ? "skipped" : "updated",
    }),
  );
  return [...written, ...dropped];
}
