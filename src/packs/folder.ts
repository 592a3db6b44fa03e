// Reads the files of a pack. Nothing here follows a link out of the pack, which could pull a private file into a prompt.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../platform/errors.ts";

const MAX_PROMPT_BYTES = 1024 * 1024;
const MAX_FILES = 50_000;
/** What operating systems and package managers leave in folders. */
const LITTER = /^(?:\.git|\.DS_Store|Thumbs\.db|__pycache__|node_modules)$/i;

export class PackFolder {
  readonly root: string;

  /** `label` stands for the folder in messages. Links may lead anywhere within `boundary`. */
  constructor(
    root: string,
    readonly label: string = root,
    private readonly boundary: string = root,
  ) {
    this.root = realpathSync.native(root);
    this.boundary = realpathSync.native(boundary);
  }

  /** An error at a place in the pack, as `team/roles/a.md:3: …`. */
  error(path: string, line: number | undefined, message: string): UserError {
    return new UserError(`${this.label}/${path}${line === undefined ? "" : `:${line}`}: ${message}.`);
  }

  /** Where a path really is. Undefined if nothing is there, or if it leads out of the pack. */
  private resolve(path: string): string | undefined {
    try {
      const real = realpathSync.native(join(this.root, path));
      const isInside = `${real}/`.startsWith(`${this.boundary}/`);
      return isInside && !/\/\.git(?:\/|$)/i.test(real.slice(this.boundary.length)) ? real : undefined;
    } catch {
      return undefined;
    }
  }

  kindOf(path: string): "file" | "folder" | undefined {
    const real = this.resolve(path);
    const stats = real === undefined ? undefined : statSync(real);
    return stats?.isFile() ? "file" : stats?.isDirectory() ? "folder" : undefined;
  }

  /** The names in a folder, sorted. */
  names(folder = ""): string[] {
    if (this.kindOf(folder) !== "folder") return [];
    return readdirSync(join(this.root, folder))
      .filter((name) => !LITTER.test(name))
      .sort();
  }

  /** The path of `name` in a folder, in whichever letter case it is spelt there. */
  find(name: string, folder = ""): string | undefined {
    const found = this.names(folder).filter((candidate) => candidate.toLowerCase() === name.toLowerCase());
    if (found.length > 1)
      throw this.error(join(folder, name), undefined, `it is there as ${found.join(" and ")}. Keep one`);
    return found[0] && join(folder, found[0]);
  }

  /** Everything below a folder, from the pack's root. `strays` are links that lead nowhere, outside or in a circle. */
  walk(folder: string, enters: (path: string) => boolean = () => true): { files: string[]; strays: string[] } {
    const [files, strays]: [string[], string[]] = [[], []];
    const visit = (path: string, real: string, above: string[]): void => {
      for (const entry of readdirSync(real, { withFileTypes: true })) {
        if (LITTER.test(entry.name)) continue;
        const child = path ? `${path}/${entry.name}` : entry.name;
        const target = entry.isSymbolicLink() ? this.resolve(child) : `${real}/${entry.name}`;
        const stats = target !== undefined && entry.isSymbolicLink() ? statSync(target) : entry;
        if (target === undefined || above.includes(target)) strays.push(child);
        else if (!stats.isDirectory()) (stats.isFile() ? files : strays).push(child);
        else if (enters(child)) visit(child, target, [...above, target]);
        if (files.length > MAX_FILES)
          throw this.error(folder, undefined, `it has over ${MAX_FILES} files. Give a subfolder`);
      }
    };
    const real = this.kindOf(folder) === "folder" ? this.resolve(folder) : undefined;
    if (real) visit(folder, real, [real]);
    return { files: files.sort(), strays: strays.sort() };
  }

  /** A prompt or manifest, with LF line ends and no byte order mark. */
  text(path: string): string {
    if (this.kindOf(path) !== "file")
      throw this.error(path, undefined, "this is not a regular file within the pack. Put the text itself there");
    if (statSync(join(this.root, path)).size > MAX_PROMPT_BYTES)
      throw this.error(path, undefined, "this is over the limit of 1 MiB for a prompt");
    const bytes = readFileSync(join(this.root, path));
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
    } catch {
      throw this.error(path, undefined, "this is not UTF-8 text. Save it as UTF-8");
    }
  }
}
