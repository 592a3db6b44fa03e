// The one answer to "which paths are ours", as opposed to the project's source. Paths are from the work tree's top.
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { isInstructionFile } from "../clients/entry.ts";
import { ALL_CLIENTS, CLIENT_IDS } from "../clients/index.ts";
import { git, nulSeparated } from "../git/run.ts";
import { builtInPacks } from "../packs/catalog.ts";
import { readIfExists } from "../platform/files.ts";
import { MANIFEST_FILE, STATE_FOLDER_NAME, stateFolder } from "../state/folders.ts";
import { pathsInManifest } from "../state/stored.ts";
import { isTrackerPath, TRACKERS } from "../trackers/index.ts";

export type PathTest = (path: string) => boolean;

const BACKUP_SUFFIX = /\.(?:new|(?:bak|uninstalled)[.\d-]*)$/;

/** Matches each glob, and all below it, in any folder: an install need not be at the top. */
function atAnyDepth(globs: string[]): PathTest {
  const patterns = globs.map((glob) => `**/${glob.replace(/\/(?:\*\*)?$/, "")}`);
  return picomatch([...patterns, ...patterns.map((pattern) => `${pattern}/**`)], { dot: true });
}

/** Files that grant a client permissions, or make it run code. */
export const isClientConfig: PathTest = atAnyDepth(ALL_CLIENTS.flatMap(({ configPaths }) => configPaths));

/** Where the clients keep prompts, ours and the user's alike. */
export const isInPromptFolder: PathTest = atAnyDepth(ALL_CLIENTS.flatMap(({ promptFolders }) => promptFolders));

/** Our state, a tracker's database and plans, and what agents write down as they follow a pack, such as journals. */
export async function bookkeepingPaths(): Promise<PathTest> {
  const created = (await builtInPacks()).flatMap(({ creates }) => creates);
  const plans = TRACKERS.flatMap(({ plansFolder }) => (plansFolder ? `${plansFolder}/*.md` : []));
  const matches = atAnyDepth([STATE_FOLDER_NAME, ...plans, ...created]);
  return (path) => matches(path) || isTrackerPath(path);
}

/** The paths that the manifests in the work tree name, now or at the commit `base`. */
function pathsInManifests(top: string, base: string): string[] {
  const manifestOf = (client: (typeof CLIENT_IDS)[number]): string => `${stateFolder(client)}/${MANIFEST_FILE}`;
  const patterns = CLIENT_IDS.map((client) => `:(glob)**/${manifestOf(client)}`);
  const found = git(top, ["ls-files", "-z", "-co", "--exclude-standard", `--with-tree=${base}`, "--", ...patterns]);
  return nulSeparated(found).flatMap((file) => {
    const client = CLIENT_IDS.find((id) => file.endsWith(manifestOf(id)));
    if (!client) return [];
    const root = file.slice(0, -manifestOf(client).length);
    const before = git(top, ["cat-file", "blob", `${base}:${file}`], { allow: [128], encoding: "latin1" });
    const now = readIfExists(join(top, file), "latin1") ?? "";
    return [before, now].flatMap((bytes) => pathsInManifest(bytes, client)).map((path) => posix.join(root, path));
  });
}

/** Bookkeeping, the prompts that any install in the work tree has now or had at `base`, and backups of them. */
export async function ownPaths(top: string, base: string): Promise<PathTest> {
  const isBookkeeping = await bookkeepingPaths();
  const shipped = (await builtInPacks()).flatMap(({ files }) => Object.keys(files));
  const isShipped = atAnyDepth(shipped);
  // A manifest can come with the change under review, so it cannot claim source files or scripts.
  const isPrompt: PathTest = (path) => (isInPromptFolder(path) && /\.(?:md|toml|yaml)$/.test(path)) || isShipped(path);
  const installed = new Set(pathsInManifests(top, base).filter(isPrompt));
  return (path) => {
    const original = path.replace(BACKUP_SUFFIX, "");
    const isBackup = original !== path && (isPrompt(original) || isInstructionFile(original));
    return isBookkeeping(path) || installed.has(path) || isBackup;
  };
}
