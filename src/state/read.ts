import { CLIENT_IDS, type ClientId } from "../clients/client.ts";
import { HOST_TRAITS, type HostTrait } from "../installer/plan/host-file.ts";
import type { View } from "../installer/plan/view.ts";
import { packsOf, parseManifest } from "../migrate/key-value.ts";
import { DEFAULT_PACK } from "../packs/pack.ts";
import { UserError } from "../platform/errors.ts";
import { type Bytes, decode, plain } from "../text/bytes.ts";
import { addressOf } from "./entry.ts";
import { type Snapshot, STATE_FORMAT, type State, stateFolder } from "./state.ts";

const MAX_STATE_FILES = 10_000;

/** Every file in a client's state folder, by its path there. */
export function stateFiles(view: View, client: ClientId): Map<string, Bytes> {
  const top = stateFolder(client);
  const files = new Map<string, Bytes>();
  const visit = (path: string): void => {
    const { isLink, isFolder, refusal, bytes } = view.look(path);
    // A link here could pass one of the host's files off as ours.
    if (isLink)
      throw new UserError(`${path} is a symbolic link, which domestique's state never holds. Delete the link.`);
    if (refusal) throw new UserError(`${path}: ${refusal}`);
    if (files.size > MAX_STATE_FILES)
      throw new UserError(`${top} holds over ${MAX_STATE_FILES} files. Move the others out.`);
    if (isFolder) for (const name of view.list(path)) visit(`${path}/${name}`);
    else if (bytes !== undefined && path !== top) files.set(path.slice(top.length + 1), bytes);
  };
  visit(top);
  return files;
}

/** Reads a client's state, or that of domestique.sh, which is format 1. Undefined if the client is not installed. */
export function readState(view: View, client: ClientId, warnings: string[]): State | undefined {
  const files = stateFiles(view, client);
  if (files.size === 0) return undefined;
  const folder = stateFolder(client);
  const text = (name: string): string | undefined =>
    files.has(name) ? decode(plain(files.get(name) ?? "")) : undefined;
  const word = (name: string): string | undefined => text(name)?.trim().toLowerCase();

  const manifest = parseManifest(files.get("manifest") ?? "snapshot_format=1");
  const format = Number(manifest.value("snapshot_format"));
  if (format > STATE_FORMAT) {
    throw new UserError(
      `${folder} is in state format ${format}, newer than this domestique reads (${STATE_FORMAT}). ` +
        "Nothing was changed. Run `domestique update`.",
    );
  }
  if (!(format >= 1) || files.get("manifest")?.includes("<<<<<<< ")) {
    throw new UserError(
      `${folder}/manifest is damaged: it needs a snapshot_format line, in UTF-8, and no conflict markers. ` +
        `Restore it from git, or delete ${folder} to have the installed files adopted.`,
    );
  }

  const legacy = format === 1;
  const createdByLegacy = legacy ? text("guest-excludes")?.split("\n") : undefined;
  const listed = new Set(manifest.list("files"));
  const adopted = new Set(manifest.list("adopted"));
  const snapshots = new Map<string, Snapshot>();
  const hosts = new Map<string, Set<HostTrait>>();
  for (const [name, base] of files) {
    if (!name.startsWith("base/")) continue;
    const key = name.slice("base/".length);
    const { kind, path } = addressOf(key);
    const [ours, theirs] = [files.get(`conflicts/${key}.ours`), files.get(`conflicts/${key}.theirs`)];
    snapshots.set(key, {
      base: kind === "block" ? plain(base).replace(/^\n+/, "") : plain(base),
      adopted: kind === "file" && (adopted.has(path) || createdByLegacy?.includes(path) === false),
      legacy,
      conflict: ours === undefined || theirs === undefined ? undefined : { ours: plain(ours), theirs: plain(theirs) },
    });
    if (kind !== "file" && !legacy && listed.has(path))
      hosts.set(path, new Set(HOST_TRAITS.filter((trait) => manifest.list(trait).includes(path))));
  }

  const mode = word("mode");
  if (mode !== undefined && mode !== "guest") {
    warnings.push(`${folder}/mode has unexpected content; staying in guest mode. Pass --no-guest to leave it.`);
  }
  const named = word("platforms") ?? client;
  const platforms = CLIENT_IDS.filter((id) => named === "both" || named === id);
  if (platforms.length === 0) warnings.push(`${folder}/platforms has unexpected content, and is ignored.`);

  return {
    format,
    version: legacy ? "0" : (manifest.value("domestique_version") ?? "0"),
    guest: mode !== undefined,
    platforms,
    packs: packsOf(manifest, DEFAULT_PACK),
    snapshots,
    listed,
    hosts,
    keptFolders: manifest.list("kept_folders"),
    beadsOwned: files.has("beads-owned"),
    routes: text("models.json"),
  };
}
