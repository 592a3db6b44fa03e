// The files of a pack, whether they come from a folder, from git or from the state.
import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { posix } from "node:path";
import { UserError } from "../platform/errors.ts";

export const MAX_PACK_FILES = 20_000;
export const MAX_PACK_BYTES = 100 * 2 ** 20;
/** The installer reads no larger file, so it could never upgrade or remove one. */
export const MAX_FILE_BYTES = 32 * 2 ** 20;
export const TOO_LARGE = "it is over the limit of 32 MiB for a file";
const MAX_PROMPT_BYTES = 2 ** 20;
const MAX_LINK_HOPS = 8;
/** What operating systems and package managers leave in folders. */
const IGNORED_NAME = /^(?:\.git|\.DS_Store|Thumbs\.db|__pycache__|node_modules|\.venv)$/i;

export interface PackFile {
  executable: boolean;
  read(): Buffer;
}

/** An error at a place in a pack, such as `team/roles/a.md:3: …`. */
export class PackFileError extends UserError {}

export function checkPackSize(label: string, files: number, bytes = 0): void {
  if (files <= MAX_PACK_FILES && bytes <= MAX_PACK_BYTES) return;
  const limit = files > MAX_PACK_FILES ? `${MAX_PACK_FILES} files` : `${MAX_PACK_BYTES / 2 ** 20} MiB`;
  throw new UserError(`${label} is over the limit of ${limit} for a pack. Name the subfolder that holds the pack.`);
}

/** Whether a path stays below the folder that it is joined to, and out of git's own directory. */
export function isPlainPath(path: string): boolean {
  return !/[\p{Cc}\\]/u.test(path) && path.split("/").every((name) => !/^(?:\.{0,2}|\.git)$/i.test(name));
}

/**
 * Adds to `files` a copy of what each link leads to. The links are never followed on disk, so none can pull in a
 * private file. Returns why each of the others is left out.
 */
export function copyLinks<File>(
  label: string,
  files: Map<string, File>,
  links: Map<string, string>,
): Map<string, string> {
  const paths = [...files.keys()];
  const folders = new Set(paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))));
  const skipped = new Map<string, string>();
  for (const link of links.keys()) {
    let target = link;
    for (let hops = 0; links.has(target) && hops < MAX_LINK_HOPS; hops++) {
      const text = links.get(target) as string;
      target = text.startsWith("/") ? text : posix.join(posix.dirname(target), text).replace(/\/$/, "");
    }
    if (files.has(target)) files.set(link, files.get(target) as File);
    else if (folders.has(target) && !link.startsWith(`${target}/`)) {
      for (const path of paths.filter((candidate) => candidate.startsWith(`${target}/`)))
        files.set(link + path.slice(target.length), files.get(path) as File);
    } else skipped.set(link, "it is a link that leads to no file of the pack");
    checkPackSize(label, files.size);
  }
  return skipped;
}

export class PackFiles {
  private readonly children = new Map<string, Set<string>>();

  constructor(
    /** What stands for the pack's root in messages. */
    readonly label: string,
    readonly files: Map<string, PackFile>,
    /** Why each path that is there cannot be read, such as a link that leads outside. */
    readonly skipped: Map<string, string> = new Map(),
    /** A folder on disk also has files that were never meant to be published. */
    readonly isFolderOnDisk: boolean = false,
  ) {
    for (const path of [...files.keys(), ...skipped.keys()].sort()) {
      let folder = "";
      for (const name of path.split("/")) {
        this.children.set(folder, (this.children.get(folder) ?? new Set<string>()).add(name));
        folder = folder ? `${folder}/${name}` : name;
      }
    }
  }

  static ofTexts(label: string, texts: Record<string, string>): PackFiles {
    const fileOf = (text: string): PackFile => ({ executable: false, read: () => Buffer.from(text) });
    return new PackFiles(label, new Map(Object.entries(texts).map(([path, text]) => [path, fileOf(text)])));
  }

  static ofFolder(root: string, label: string = root): PackFiles {
    const files = new Map<string, PackFile>();
    const links = new Map<string, string>();
    const odd = new Map<string, string>();
    let bytes = 0;
    const visit = (folder: string): void => {
      for (const entry of readdirSync(`${root}/${folder}`, { withFileTypes: true })) {
        const path = folder + entry.name;
        const absolute = `${root}/${path}`;
        if (IGNORED_NAME.test(entry.name)) continue;
        if (!isPlainPath(entry.name)) odd.set(path, "its name has a backslash or a control character");
        else if (entry.isDirectory()) visit(`${path}/`);
        else if (entry.isSymbolicLink()) links.set(path, readlinkSync(absolute));
        else if (!entry.isFile()) odd.set(path, "it is not a regular file");
        else {
          const { mode, size } = statSync(absolute);
          if (size > MAX_FILE_BYTES) odd.set(path, TOO_LARGE);
          else files.set(path, { executable: (mode & 0o100) !== 0, read: () => readFileSync(absolute) });
          bytes += size;
          checkPackSize(label, files.size, bytes);
        }
      }
    };
    visit("");
    return new PackFiles(label, files, new Map([...odd, ...copyLinks(label, files, links)]), true);
  }

  error(path: string, line: number | undefined, message: string): PackFileError {
    return new PackFileError(`${this.label}/${path}${line === undefined ? "" : `:${line}`}: ${message}.`);
  }

  isFolder(path: string): boolean {
    return this.children.has(path);
  }

  /** The names in a folder. The root is "". */
  names(folder = ""): string[] {
    return [...(this.children.get(folder) ?? [])];
  }

  /** The path of `name` in a folder, in whichever letter case it is spelt there. */
  find(name: string, folder = ""): string | undefined {
    const [found, other] = this.names(folder).filter((candidate) => candidate.toLowerCase() === name.toLowerCase());
    if (other) throw this.error(posix.join(folder, other), undefined, `${found} is there too. Keep one of them`);
    return found && posix.join(folder, found);
  }

  /** The paths below a folder, from the pack's root. They include the skipped ones. */
  below(folder: string): string[] {
    return this.names(folder).flatMap((name) => {
      const path = folder ? `${folder}/${name}` : name;
      return this.isFolder(path) ? this.below(path) : [path];
    });
  }

  /** A text file with its line endings and byte order mark as they are. */
  original(path: string): string {
    return this.files.get(path)?.read().toString() ?? "";
  }

  /** A prompt or a manifest, with LF line endings and no byte order mark. */
  text(path: string): string {
    const bytes = this.files.get(path)?.read();
    if (!bytes)
      throw this.error(path, undefined, `${this.skipped.get(path) ?? "it is no file"}. Put the text itself there`);
    if (bytes.length > MAX_PROMPT_BYTES)
      throw this.error(path, undefined, "it is over the limit of 1 MiB for a prompt");
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
    } catch {
      throw this.error(path, undefined, "it is not UTF-8 text. Save it as UTF-8");
    }
  }
}
