// What is installed at a root. Every hook asks this, so it starts no git and reads no snapshot.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Mode } from "../clients/client.ts";
import { CLIENT_IDS, CLIENTS, type ClientId } from "../clients/index.ts";
import { inMainCheckout, type Repository } from "../git/repository.ts";
import { oldSnapshot } from "../migrate/old-state.ts";
import { ignoring } from "../platform/errors.ts";
import { readIfExists } from "../platform/files.ts";
import type { Bytes } from "../text/bytes.ts";
import {
  guestFolder,
  MANIFEST_FILE,
  ROUTES_FILE,
  STATE_FOLDER_NAME,
  stateFolder,
  worktreeFolder,
  worktreeName,
} from "./folders.ts";
import { type Choices, emptyManifest } from "./manifest.ts";
import { guestRoutes, readRoutes } from "./routes.ts";
import type { ReadStateFile } from "./snapshots.ts";
import { readStored, type StoredState } from "./stored.ts";

export interface InstalledClient {
  id: ClientId;
  choices: Choices;
  mode: Mode;
  /** A guest is using the install that the team committed. The packs, paths and routes are then the team's. */
  ownedByTeam: boolean;
  /**
   * The folder that `paths` start from. In a work tree that has no files of a guest yet, it is in the main checkout.
   * A global install has none: its paths in the client's folder are under `userFolder()`.
   */
  filesRoot?: string;
  /** Our whole files, and the files that hold a block or entries of ours. They may come from a stranger's repo. */
  paths: string[];
  /** The text of the project's `models.json`. */
  routes?: string;
  /** Changes whenever the state does. Unlike the packs and paths, it does not need the manifest to be parsed. */
  stamp: string;
  /** A whole file as we last installed it. */
  snapshot(path: string): Bytes | undefined;
}

function filesIn(folder: string): ReadStateFile {
  return (name) => readIfExists(join(folder, name), "latin1");
}

function snapshotIn(stored: StoredState | undefined, path: string): Bytes | undefined {
  const entry = stored?.manifest.entries.find(({ address }) => address.kind === "file" && address.path === path);
  return entry && stored?.textOf(entry.base);
}

/** The size and time of a folder's manifest. Undefined if it has none. */
function stampOf(folder: string): string | undefined {
  const stats = ignoring(["ENOTDIR"], () => statSync(`${folder}/${MANIFEST_FILE}`, { throwIfNoEntry: false }));
  return stats?.size ? `${stats.size} ${stats.mtimeMs}` : undefined;
}

/** The state that is beside the client's files. A large collection makes a long manifest, so it is read on demand. */
function inFolder(id: ClientId, folder: string, filesRoot?: string): InstalledClient | undefined {
  const stamp = stampOf(folder);
  if (!stamp) return undefined;
  const read = filesIn(folder);
  let parsed: StoredState | undefined;
  const stored = (): StoredState | undefined => (parsed ??= readStored(read, id));
  return {
    id,
    filesRoot,
    stamp,
    ownedByTeam: false,
    get mode() {
      return filesRoot === undefined ? "global" : stored()?.manifest.guest ? "guest" : "normal";
    },
    get choices() {
      return stored()?.manifest ?? emptyManifest();
    },
    get paths() {
      return stored()?.paths ?? [];
    },
    get routes() {
      return readRoutes(read(ROUTES_FILE));
    },
    snapshot: (path) => snapshotIn(stored(), path) ?? oldSnapshot(read, path),
  };
}

function inProject(id: ClientId, root: string, repository: Repository | undefined): InstalledClient | undefined {
  const inTree = inFolder(id, join(root, stateFolder(id)), root);
  if (!repository) return inTree;
  const folder = join(guestFolder(root, repository), id);
  const choices = readStored(filesIn(folder), id);
  const main = inMainCheckout(root, repository);
  if (!choices) {
    // An older release kept a guest's state in the work tree where it was installed.
    const inMain = inTree || !main ? undefined : inFolder(id, join(main, stateFolder(id)), main);
    return inMain?.mode === "guest" ? inMain : inTree;
  }

  if (inTree?.mode === "guest") return inTree;

  const recordOf = (name: string): StoredState | undefined =>
    readStored(filesIn(join(folder, worktreeFolder(name))), id);
  const here = recordOf(worktreeName(repository));
  if (here?.manifest.optedOut) return inTree;
  if (inTree) return { ...inTree, mode: "guest", ownedByTeam: true };
  const [record, filesRoot] = here || !main ? [here, root] : [recordOf(""), main];
  const file = readRoutes(filesIn(join(filesRoot, stateFolder(id)))(ROUTES_FILE));
  const routes = guestRoutes(choices.manifest.routes, record?.manifest.routes, file);
  const snapshot = (path: string): Bytes | undefined => snapshotIn(record, path);
  const paths = record?.paths ?? [];
  const stamp = `${stampOf(folder)} ${paths.length}`;
  return {
    id,
    mode: "guest",
    ownedByTeam: false,
    choices: choices.manifest,
    stamp,
    snapshot,
    filesRoot,
    paths,
    routes,
  };
}

/** The clients that are installed in the project at the real path `root`. None means that it has no install. */
export function readInstall(
  root: string,
  repository: Repository | undefined,
  clients: ClientId[] = CLIENT_IDS,
): InstalledClient[] {
  return clients.flatMap((id) => inProject(id, root, repository) ?? []);
}

/** The clients that are installed in the user's own folders. */
export function readGlobalInstall(clients: ClientId[] = CLIENT_IDS): InstalledClient[] {
  return clients.flatMap((id) => inFolder(id, join(CLIENTS[id].userFolder(), STATE_FOLDER_NAME)) ?? []);
}
