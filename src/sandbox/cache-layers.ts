// Lets a command use the user's tool caches, and never change them.
//
// On Linux it finds an overlay in the place of each, of three layers: the user's cache, ours, and on top one for this
// command alone. When it ends, what it has downloaded moves down into ours, and what it has deleted is back.
// Where there is no overlay, as on macOS, it works on ours directly, into which the user's files are copied.
import {
  chmodSync,
  constants,
  cpSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { ignoring } from "../platform/errors.ts";
import { exec } from "../platform/exec.ts";
import { isWithin } from "../platform/files.ts";
import { findProgram } from "../platform/programs.ts";
import type { ChildEnd } from "../platform/supervise.ts";
import { removeFolder, withTempFolder } from "../platform/temp.ts";
import {
  buildCaches,
  leadToOwnCaches,
  madeFolder,
  ownCachesFolder,
  ownPath,
  type ToolCache,
  toolCaches,
} from "./caches.ts";
import type { Environment } from "./credentials.ts";
import { hiddenPaths } from "./hidden.ts";
import type { Confinement } from "./policy.ts";
import { typedPath } from "./settings.ts";

/** How to start a program whose commands are to have the caches. */
export interface CacheAccess {
  /** Goes before the program, and so around any sandbox. Without it, `confinement` would open the user's own caches. */
  prefix: string[];
  confinement: Confinement;
  env: Environment;
}

const ABANDONED_AFTER_MS = 7 * 24 * 60 * 60 * 1000;
/** Another command, or the user, may change a cache while we walk it. */
const CHANGED_MEANWHILE = ["ENOENT", "ENOTDIR", "EISDIR", "EEXIST", "ENOTEMPTY", "EACCES"];

/** It never follows a link, which a command may have left to lead our writes elsewhere. */
function entryAt(path: string): Stats | undefined {
  return ignoring(CHANGED_MEANWHILE, () => lstatSync(path, { throwIfNoEntry: false }));
}

function namesIn(folder: string): string[] {
  return ignoring(CHANGED_MEANWHILE, () => readdirSync(folder)) ?? [];
}

/** Moves what a command has added in `top` into `own`. Only a setup may replace a file, such as a registry's index. */
function keepDownloads(top: string, own: string, users: string, mayReplace: boolean): void {
  chmodSync(top, 0o700);
  for (const name of namesIn(top)) {
    const [from, to, original] = [join(top, name), join(own, name), join(users, name)];
    const [added, ours] = [entryAt(from), entryAt(to)];
    const existing = ours ?? entryAt(original);
    if (existing && existing.isDirectory() !== added?.isDirectory()) continue;
    ignoring(CHANGED_MEANWHILE, () => {
      if (added?.isDirectory()) {
        // The folder itself may carry a mark that hides the user's. A new one is filled first, so that nobody sees half.
        const filled = ours ? to : mkdtempSync(join(top, "new-"));
        keepDownloads(from, filled, original, mayReplace);
        if (!ours) renameSync(filled, to);
      } else if (mayReplace || !existing) {
        // An overlay records a deletion as a device.
        if (added?.isCharacterDevice()) rmSync(to, { force: true });
        else renameSync(from, to);
      }
    });
  }
}

/** Removes each file of ours of which the user has a newer one, such as a snapshot that they have built again. */
function dropOutdated(own: string, users: string): void {
  const usersNames = new Set(namesIn(users));
  for (const name of usersNames.size > 0 ? namesIn(own).filter((it) => usersNames.has(it)) : []) {
    const [ours, theirs] = [entryAt(join(own, name)), entryAt(join(users, name))];
    if (ours?.isDirectory()) dropOutdated(join(own, name), join(users, name));
    else if (ours && theirs && theirs.ctimeMs > ours.ctimeMs) rmSync(join(own, name), { force: true });
  }
}

/** Copies what `own` lacks, as clones where the file system has them. */
function copyMissing(own: string, users: string): void {
  for (const name of namesIn(users)) {
    const [to, from] = [join(own, name), join(users, name)];
    const ours = entryAt(to);
    if (ours?.isDirectory()) copyMissing(to, from);
    if (ours) continue;
    const options = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };
    ignoring(CHANGED_MEANWHILE, () => cpSync(from, to, { ...options, mode: constants.COPYFILE_FICLONE }));
  }
}

const upToDate = new Set<string>();

/** It walks the cache, so it is done once a run, and only before a setup with that tool or the tool's very first use. */
function catchUp(caches: ToolCache[], command: string, isSetup: boolean, isLayered: boolean): void {
  const words = new Set(command.split(/\W+/));
  for (const { path } of caches.filter(({ path, tools }) => !upToDate.has(path) && tools.some((it) => words.has(it)))) {
    if (!isSetup && namesIn(ownPath(path)).length > 0) continue;
    dropOutdated(ownPath(path), path);
    if (!isLayered) copyMissing(ownPath(path), path);
    upToDate.add(path);
  }
}

/** Makes the top layers in `folder`. Mount options cannot hold every path, so they name links. */
function overlayPrefix(paths: string[], folder: string): string[] {
  const table = paths.map((path, n) => {
    for (const name of ["top", "work"]) mkdirSync(join(folder, `${name}${n}`));
    symlinkSync(ownPath(path), join(folder, `own${n}`));
    symlinkSync(path, join(folder, `users${n}`));
    // Without `volatile`, the end of each command would wait until the whole disk is flushed.
    const options = `lowerdir=own${n}:users${n},upperdir=top${n},workdir=work${n},userxattr,volatile`;
    // The name is unique, since `mount -a` would skip one that seems to be mounted already.
    return `${basename(folder)} users${n} overlay ${options}\n`;
  });
  writeFileSync(join(folder, "fstab"), table.join(""));
  const mount = ["/bin/sh", "-c", '(cd "$0" && exec mount -n -a -T fstab) && exec "$@"', folder];
  const [user, group] = [process.getuid?.(), process.getgid?.()];
  // Only root may mount. Anyone else is root in a namespace for that moment, and then themselves again.
  return user === 0
    ? ["unshare", "-m", ...mount]
    : ["unshare", "-Urm", ...mount, "unshare", `--map-user=${user}`, `--map-group=${group}`, "--"];
}

function layersFolder(): string {
  return join(ownCachesFolder(), "layers");
}

/** It takes Linux 5.11, util-linux's `unshare`, and file systems that allow it. Also removes what killed runs have left. */
async function tryOverlay(paths: string[]): Promise<boolean> {
  if (process.platform !== "linux" || !madeFolder(layersFolder())) return false;
  for (const folder of namesIn(layersFolder()).map((name) => join(layersFolder(), name)))
    if (Date.now() - (entryAt(folder)?.mtimeMs ?? 0) > ABANDONED_AFTER_MS) removeFolder(folder);
  return withTempFolder(async (folder) => {
    const [program = "", ...args] = overlayPrefix(paths, folder);
    return (await exec(program, [...args, "true"], { cwd: "/", timeoutMs: 30_000 })).exitCode === 0;
  }, layersFolder());
}

const overlayTrials = new Map<string, Promise<boolean>>();

function canOverlay(paths: string[]): Promise<boolean> {
  const trial = overlayTrials.get(paths.join("\0")) ?? tryOverlay(paths);
  overlayTrials.set(paths.join("\0"), trial);
  return trial;
}

/** Without one that the user lets commands write, one that holds more than a cache, and one inside another. */
function cachesToProtect({ settings, hidden = [] }: Confinement, environment: Environment): ToolCache[] {
  const passed = (settings.sandbox_write ?? []).map(typedPath);
  const others = [...hiddenPaths(hidden, settings), ownCachesFolder()];
  const caches = toolCaches(environment)
    .map((cache) => ({ ...cache, real: realpathSync.native(cache.path) }))
    .filter(({ path, real }) => !passed.some((it) => isWithin(path, it)) && !others.some((it) => isWithin(it, real)))
    .sort((a, b) => a.real.length - b.real.length);
  return caches.filter(
    ({ path, real }, n) => !caches.slice(0, n).some((outer) => isWithin(real, outer.real)) && madeFolder(ownPath(path)),
  );
}

/** Calls `run`, which starts `command` or an agent. `changes` are those to our own environment. */
export async function withCaches<End extends Pick<ChildEnd, "endedBy">>(
  confinement: Confinement,
  changes: Environment,
  command: string,
  run: (access: CacheAccess) => Promise<End>,
): Promise<End> {
  const environment = { ...process.env, ...changes };
  const caches = cachesToProtect(confinement, environment);
  const paths = caches.map(({ path }) => path);
  const isSetup = Boolean(confinement.online);
  const isLayered = paths.length > 0 && (await canOverlay(paths));
  catchUp(caches, command, isSetup, isLayered);

  const env = buildCaches(environment);
  const mayWrite = (more: string[]): Confinement => ({
    ...confinement,
    writable: [...(confinement.writable ?? []), ...Object.values(env), ...more],
  });
  if (paths.length === 0) return run({ prefix: [], confinement: mayWrite([]), env });
  if (process.platform === "darwin") {
    const substitutes = Object.fromEntries(paths.map((path) => [path, ownPath(path)]));
    const leading = { ...env, ...leadToOwnCaches(caches, environment) };
    return run({ prefix: [], confinement: { ...mayWrite([ownPath("")]), substitutes }, env: leading });
  }
  if (!isLayered) {
    const mounts = paths.flatMap((path) => ["--bind", ownPath(path), realpathSync.native(path)]);
    const prefix = [findProgram("bwrap") ?? "bwrap", "--dev-bind", "/", "/", ...mounts, "--"];
    return run({ prefix, confinement: mayWrite(paths), env });
  }
  return withTempFolder(async (folder) => {
    const end = await run({ prefix: overlayPrefix(paths, folder), confinement: mayWrite(paths), env });
    // One that was cut short may have left half a download.
    for (const [n, path] of end.endedBy ? [] : paths.entries())
      keepDownloads(join(folder, `top${n}`), ownPath(path), path, isSetup);
    return end;
  }, layersFolder());
}
