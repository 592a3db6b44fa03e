// State formats 1 (domestique.sh's) and 2 (release 1.0.0's). Both keep a `key=value` manifest, a few one-word files,
// and a plain copy of each installed text under `base/`.

import type { Address } from "../clients/entry.ts";
import { CLIENT_GROUPS, type ClientId, isClientId } from "../clients/index.ts";
import { isNewer } from "../platform/version.ts";
import { emptyManifest, formatsOf, type Manifest } from "../state/manifest.ts";
import type { ReadStateFile } from "../state/snapshots.ts";
import { type InstalledEntry, StoredText } from "../state/state.ts";
import { type Bytes, decode, plain } from "../text/bytes.ts";
import { HOST_TRAITS } from "../text/host-file.ts";
import { BLOCK_NAMES } from "../text/markers.ts";

const OLD_FILE = /^(?:base\/|conflicts\/|(?:platforms|mode|beads-owned|guest-excludes)$)/;

/** Its model set-up script put a comment into the live agent only. In the base too, it counts as the tool's, not as an edit. */
function withSetupComment(base: Bytes, live: Bytes = ""): Bytes {
  const lines = plain(live).split("\n");
  const at = lines.findIndex((line) => line.startsWith("# domestique-model-setup:"));
  return at < 0
    ? base
    : base
        .split("\n")
        .toSpliced(at, 0, lines[at] ?? "")
        .join("\n");
}

/** Whether a file in a state folder belongs to an older format, and so goes once the state is converted. */
export function isOldStateFile(name: string): boolean {
  return OLD_FILE.test(name);
}

/** The items of a key. Every line counts, so a manifest with git's conflict markers reads as the union of its sides. */
function listIn(manifest: Bytes, key: string): string[] {
  const lines = decode(plain(manifest)).matchAll(new RegExp(`^[ \\t]*${key}[ \\t]*=(.*)`, "gim"));
  const items = [...lines].flatMap(([, value = ""]) => value.split(","));
  return [...new Set(items.map((item) => item.replace(/%(?:25|2C|0A|0D)/g, decodeURIComponent).trim()))].filter(
    Boolean,
  );
}

/** A whole file as an old state last installed it. */
export function oldSnapshot(read: ReadStateFile, path: string): Bytes | undefined {
  return read(`base/${path}`);
}

/** The paths that an old manifest lists. */
export function oldPaths(manifest: Bytes): string[] {
  return listIn(manifest, "files");
}

/** A guest's mark. Whatever the file holds, it counts: junk must never make a guest's files visible. */
export function hasOldGuestMark(read: ReadStateFile): boolean {
  return read("mode") !== undefined;
}

/** All that an old state says, but for its entries. */
export function readOldManifest(manifest: Bytes, read: ReadStateFile, client: ClientId): Manifest {
  const isBash = !formatsOf(manifest).includes(2);
  const versions = isBash ? [] : listIn(manifest, "domestique_version");
  const words = (read("platforms") ?? "").toLowerCase().split(/\W+/);
  const hosts = new Set(HOST_TRAITS.flatMap((trait) => listIn(manifest, trait)));
  return {
    ...emptyManifest(),
    version: versions.reduce((newest, version) => (isNewer(version, newest) ? version : newest), "0"),
    guest: hasOldGuestMark(read),
    clients: [...new Set([client, ...(words.includes("both") ? CLIENT_GROUPS.both : words.filter(isClientId))])],
    packs: /^\W*packs[ \t]*=/im.test(manifest) ? listIn(manifest, "packs") : ["loop"],
    tracker: read("beads-owned") === undefined ? undefined : "beads",
    hosts: [...hosts].map((path) => ({
      path,
      traits: HOST_TRAITS.filter((trait) => listIn(manifest, trait).includes(path)),
    })),
    keptFolders: listIn(manifest, "kept_folders"),
  };
}

/** The entry that a name under `base/` stands for, such as `CLAUDE.md.facts.block`. */
function oldAddress(name: string): Address {
  if (name.endsWith(".entries")) return { kind: "json", path: name.slice(0, -".entries".length) };
  if (!name.endsWith(".block")) return { kind: "file", path: name };
  const block = BLOCK_NAMES.find((known) => name.endsWith(`.${known}.block`));
  return { kind: "block", name: block ?? "policy", path: name.slice(0, -`${block ? `.${block}` : ""}.block`.length) };
}

/** The entries of an old state, from the names of its files. */
export function readOldEntries(
  names: string[],
  read: ReadStateFile,
  readLive: (path: string) => Bytes | undefined,
): InstalledEntry[] {
  const manifest = read("manifest") ?? "";
  const isBash = !formatsOf(manifest).includes(2);
  const adopted = listIn(manifest, "adopted");
  // domestique.sh took snapshots of the user's own files too. For Codex alone, it listed those that it had created.
  const created = isBash ? read("guest-excludes")?.split(/\r?\n/) : undefined;
  return names
    .filter((name) => name.startsWith("base/"))
    .map((name) => {
      const key = name.slice("base/".length);
      const address = oldAddress(key);
      const base = plain(read(name) ?? "");
      const [ours, theirs] = [read(`conflicts/${key}.ours`), read(`conflicts/${key}.theirs`)];
      const isAdopted = adopted.includes(address.path) || created?.includes(address.path) === false;
      const whole = (): Bytes => (isBash ? withSetupComment(base, readLive(address.path)) : base);
      return {
        address,
        base: StoredText.of(address.kind === "block" ? base.replace(/^\n+/, "") : whole()),
        adopted: (address.kind === "file" && isAdopted) || undefined,
        unproven: isBash || undefined,
        conflict:
          ours === undefined || theirs === undefined
            ? undefined
            : { ours: StoredText.of(plain(ours)), theirs: StoredText.of(plain(theirs)) },
      };
    });
}

/** Stands in for the manifest of an old state that has lost it. */
export const BARE_MANIFEST = "snapshot_format=1";
