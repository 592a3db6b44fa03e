// The dependency store: what an install wrote, kept between runs under a key, in the user's cache folder.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { ignoring } from "../../../platform/errors.ts";
import { exec } from "../../../platform/exec.ts";
import { userCachePath } from "../../../platform/folders.ts";
import { literalPattern } from "../../../text/quoting.ts";
import { copyInto, DAY_MS, readRecord, removeLarge } from "../files.ts";

const DEFAULT_LIMIT_MB = 10_240;

export interface StoreEntry {
  key: string;
  /** What the install wrote, such as `node_modules`, from the top of the checkout. */
  paths: string[];
  /** The checkout that it was installed in, and the files and links that name that checkout. */
  installedIn: string;
  absoluteFiles: string[];
  absoluteLinks: string[];
  /** Commands of the install that build the project's own code, and so must run on each tree. */
  rebuilds: string[];
  kilobytes: number;
}

function storeFolder(): string {
  return userCachePath("dependencies");
}

/** The folder that holds an entry's `paths`. */
export function filesOf({ key }: Pick<StoreEntry, "key">): string {
  return join(storeFolder(), key, "files");
}

/** Also marks it as used, since the entries that have gone longest without use are removed first. */
export function findEntry(key: string): StoreEntry | undefined {
  const folder = join(storeFolder(), key);
  ignoring(["ENOENT"], () => utimesSync(folder, new Date(), new Date()));
  return readRecord(join(folder, "entry.json"));
}

/** Moves `paths` out of the checkout. A copy is put back, which shares no hard link with a package manager's cache. */
export async function saveEntry(
  fields: Pick<StoreEntry, "key" | "paths" | "installedIn" | "rebuilds">,
): Promise<StoreEntry> {
  const { key, paths, installedIn } = fields;
  mkdirSync(storeFolder(), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(join(storeFolder(), "draft-"));
  const cwd = join(draft, "files");
  mkdirSync(cwd);
  for (const path of paths) {
    const [from, to] = [join(installedIn, path), join(cwd, path)];
    mkdirSync(dirname(to), { recursive: true });
    ignoring(["EXDEV"], () => renameSync(from, to));
    // The store is on another file system.
    if (lstatSync(from, { throwIfNoEntry: false })) await copyInto(dirname(to), [from]);
  }
  const list = async (program: string, args: string[]): Promise<string[]> =>
    (await exec(program, args, { cwd, env: { LC_ALL: "C" } })).stdout
      .split("\n")
      .filter(Boolean)
      .map((path) => path.replace(/^\.\//, ""));
  const [absoluteFiles, absoluteLinks, [size = ""]] = await Promise.all([
    list("grep", ["-rlIF", "--", installedIn, "."]),
    list("find", [".", "-type", "l", "-lname", `${literalPattern(installedIn)}*`]),
    list("du", ["-sk", "."]),
  ]);
  const entry = { ...fields, absoluteFiles, absoluteLinks, kilobytes: Number.parseInt(size, 10) || 0 };
  writeFileSync(join(draft, "entry.json"), JSON.stringify(entry));
  // Another run may have stored the same install meanwhile.
  ignoring(["ENOTEMPTY", "EEXIST"], () => renameSync(draft, join(storeFolder(), key)));
  if (!existsSync(draft)) return entry;
  await removeLarge([draft]);
  return findEntry(key) ?? entry;
}

/** The names in the store, the most recently used first. A draft counts once it is too old to be a live run's. */
export function storeEntries(): string[] {
  const names = existsSync(storeFolder()) ? readdirSync(storeFolder()) : [];
  const usedAt = new Map(
    names.map((name) => [name, statSync(join(storeFolder(), name), { throwIfNoEntry: false })?.mtimeMs ?? 0]),
  );
  const age = (name: string): number => Date.now() - (usedAt.get(name) ?? 0);
  return names.filter((name) => !name.startsWith("draft-") || age(name) > DAY_MS).sort((a, b) => age(a) - age(b));
}

export async function removeEntries(names: string[]): Promise<void> {
  if (names.length === 0) return;
  // Each goes in one step, so that no run copies half of one.
  const trash = mkdtempSync(join(storeFolder(), "removed-"));
  for (const name of names) ignoring(["ENOENT"], () => renameSync(join(storeFolder(), name), join(trash, name)));
  await removeLarge([trash]);
}

/** Brings the store under its size limit. The entries in `inUse` stay, whatever their size. */
export async function trimStore(inUse: Set<string>, limitMb = DEFAULT_LIMIT_MB): Promise<void> {
  let room = limitMb * 1024;
  const over = storeEntries().filter((name) => {
    const entry = readRecord<StoreEntry>(join(storeFolder(), name, "entry.json"));
    room -= entry?.kilobytes ?? 0;
    return !inUse.has(name) && (!entry || room < 0);
  });
  await removeEntries(over);
}
