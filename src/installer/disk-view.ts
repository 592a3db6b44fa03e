import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { MODES } from "../clients/client.ts";
import { ALL_CLIENTS } from "../clients/index.ts";
import { findRepository } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { errorCode, UserError } from "../platform/errors.ts";
import { isInstructionFile } from "../state/entry.ts";
import { SNAPSHOTS_FILE, STATE_FOLDER_NAME } from "../state/folders.ts";
import { gitView } from "./git-view.ts";
import type { FileInfo, View } from "./plan/view.ts";
import type { Target } from "./target.ts";

const MAX_FILE_MIB = 32;
const MAX_SNAPSHOTS_MIB = 256;
const MAX_LINK_HOPS = 40;
const CLIENT_FOLDERS = ALL_CLIENTS.flatMap(({ promptFolders }) => promptFolders.map(dirname));
const USUAL_PLACES = [
  STATE_FOLDER_NAME,
  ...ALL_CLIENTS.flatMap((client) => [...client.promptFolders, ...MODES.flatMap((mode) => client.blockFiles(mode))]),
].map((path) => path.replace(/\/.*/, ""));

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
    resolved.set(path, found);
    return found;
  }

  function read(path: string): FileInfo {
    const { stats, real, isLink, refusal } = resolvePath(target.absolute(path));
    if (!stats || refusal) return { real, isLink, refusal };
    if (stats.isDirectory()) return { real, isLink, isFolder: true };
    if (!stats.isFile()) return { real, isLink, refusal: "not a regular file; move it away" };
    const limit = path.endsWith(`/${SNAPSHOTS_FILE}`) ? MAX_SNAPSHOTS_MIB : MAX_FILE_MIB;
    if (stats.size > limit * 2 ** 20) return { real, isLink, refusal: `over the ${limit} MiB limit; shorten it` };
    return { real, isLink, bytes: readFileSync(real, "latin1"), mode: stats.mode & 0o7777 };
  }

  function stat(path: string): FileInfo {
    try {
      const found = seen.get(path) ?? read(path);
      seen.set(path, found);
      return found;
    } catch (error) {
      if (errorCode(error) !== "EACCES") throw error;
      throw new UserError(`${path} cannot be read: permission denied. Make it and its folder readable.`);
    }
  }

  return {
    stat,
    list(folder) {
      const names = listed.get(folder) ?? (stat(folder).isFolder ? readdirSync(stat(folder).real).sort() : []);
      listed.set(folder, names);
      return names;
    },
    ...gitView(target, stat, USUAL_PLACES),
  };
}
