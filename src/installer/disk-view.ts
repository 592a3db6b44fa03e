import { closeSync, lstatSync, openSync, readdirSync, readFileSync, readlinkSync, readSync, type Stats } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { MODES } from "../clients/client.ts";
import { isInstructionFile } from "../clients/entry.ts";
import { ALL_CLIENTS } from "../clients/index.ts";
import { findRepository } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { errorCode, UserError } from "../platform/errors.ts";
import { STATE_FOLDER_NAME } from "../state/folders.ts";
import { isSnapshotsFile } from "../state/snapshots.ts";
import type { FileInfo, View } from "../state/view.ts";
import type { Bytes } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";
import { gitView } from "./git-view.ts";
import type { Target } from "./target.ts";

const MAX_FILE_MIB = 32;
const MAX_SNAPSHOTS_MIB = 256;
const MAX_LINK_HOPS = 40;
const CLIENT_FOLDERS = ALL_CLIENTS.flatMap(({ promptFolders }) => promptFolders.map(dirname));
const USUAL_PLACES = [
  STATE_FOLDER_NAME,
  ...ALL_CLIENTS.flatMap((client) => [...client.promptFolders, ...MODES.flatMap((mode) => client.blockFiles(mode))]),
].map((path) => path.replace(/\/.*/, ""));

/** A plain file, which is read when its bytes are first asked for. */
class DiskFile implements FileInfo {
  private static buffer = new Uint8Array();
  private content?: Bytes;

  constructor(
    readonly real: string,
    readonly isLink: boolean,
    readonly mode: number,
    readonly size: number,
  ) {}

  get bytes(): Bytes {
    this.content ??= reading(this.real, () => readFileSync(this.real, "latin1"));
    return this.content;
  }

  /** All files pass through one buffer, since the runtime is slow to free one for each. */
  digest(): string {
    if (this.content !== undefined) return digest(this.content);
    if (DiskFile.buffer.length < this.size) DiskFile.buffer = new Uint8Array(this.size);
    const descriptor = reading(this.real, () => openSync(this.real, "r"));
    const length = readSync(descriptor, DiskFile.buffer);
    closeSync(descriptor);
    return digest(DiskFile.buffer.subarray(0, length));
  }
}

function reading<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) !== "EACCES") throw error;
    throw new UserError(`${path} cannot be read: permission denied. Make it and its folder readable.`);
  }
}

interface Resolved {
  real: string;
  stats?: Stats;
  isLink: boolean;
  refusal?: string;
}

/** Reads the target, each path at most once. It follows links one at a time, to see where each leads. */
export function diskView(target: Target): View {
  const { root, repository } = target;
  const resolved = new Map<string, Resolved>([[root, { real: root, stats: lstatSync(root), isLink: false }]]);
  const seen = new Map<string, FileInfo>();
  const listed = new Map<string, string[]>();

  /** A link that came with a repo may lead only to another place of the same kind in that repo. */
  function isUntrustedLink(link: string, { real, stats }: Resolved): boolean {
    const inProject = !target.global && link.startsWith(`${repository?.top ?? root}/`);
    const top = inProject ? findRepository(dirname(link))?.top : undefined;
    if (top === undefined || link.startsWith(`${repository?.commonDir}/`)) return false;
    const name = (path: string): string => basename(path).replace(/^\./, "");
    const inClientFolder = CLIENT_FOLDERS.some((folder) => `${real}/`.startsWith(`${root}/${folder}/`));
    const sameKind = isInstructionFile(link)
      ? isInstructionFile(real)
      : stats?.isDirectory() === true && (inClientFolder || name(link) === name(real));
    const inRepo = real.startsWith(`${top}/`) && !/\/\.git(?:\/|$)/i.test(real.slice(top.length));
    return !(sameKind && inRepo) && git(top, ["ls-files", "--", `:(literal)${link}`]) !== "";
  }

  function follow(path: string, hops: number): Resolved {
    const folder = dirname(path);
    const parent = path === folder ? undefined : resolvePath(folder, hops);
    const here = parent && parent.real !== folder ? join(parent.real, basename(path)) : path;
    const stats = !parent || parent.stats?.isDirectory() ? lstatSync(here, { throwIfNoEntry: false }) : undefined;
    if (!stats?.isSymbolicLink()) return { real: here, stats, isLink: false, refusal: parent?.refusal };
    const stopped = (why: string): Resolved => ({
      real: here,
      isLink: true,
      refusal: `${relative(root, here)} ${why}`,
    });
    if (hops > MAX_LINK_HOPS) return stopped("is a loop of links; delete it");
    const destination = resolvePath(resolve(dirname(here), readlinkSync(here)), hops + 1);
    if (isUntrustedLink(here, destination)) {
      return stopped(
        `is a tracked link to ${readlinkSync(here)}, which is not ours to write; replace the link with a real one of its kind`,
      );
    }
    return { ...destination, isLink: true, refusal: parent?.refusal ?? destination.refusal };
  }

  function resolvePath(path: string, hops = 0): Resolved {
    const found = resolved.get(path) ?? follow(path, hops);
    // A file is asked for once, and thousands of their stats take much memory.
    if (!found.stats?.isFile()) resolved.set(path, found);
    return found;
  }

  function read(path: string): FileInfo {
    const { stats, real, isLink, refusal } = resolvePath(target.absolute(path));
    if (!stats || refusal) return { real, isLink, refusal };
    if (stats.isDirectory()) return { real, isLink, isFolder: true };
    if (!stats.isFile()) return { real, isLink, refusal: "not a regular file; move it away" };
    const limit = isSnapshotsFile(basename(path)) ? MAX_SNAPSHOTS_MIB : MAX_FILE_MIB;
    if (stats.size > limit * 2 ** 20) return { real, isLink, refusal: `over the ${limit} MiB limit; shorten it` };
    return new DiskFile(real, isLink, stats.mode & 0o7777, stats.size);
  }

  function stat(path: string): FileInfo {
    const found = seen.get(path) ?? reading(path, () => read(path));
    seen.set(path, found);
    return found;
  }

  return {
    stat,
    digest(path) {
      const found = stat(path);
      return found instanceof DiskFile ? found.digest() : undefined;
    },
    list(folder) {
      const names = listed.get(folder) ?? (stat(folder).isFolder ? readdirSync(stat(folder).real).sort() : []);
      listed.set(folder, names);
      return names;
    },
    ...gitView(target, stat, USUAL_PLACES),
  };
}
