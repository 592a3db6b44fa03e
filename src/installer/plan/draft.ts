import { basename, dirname } from "node:path";
import { filesBelow, type View } from "../../state/view.ts";
import type { Bytes } from "../../text/bytes.ts";
import type { PlanChange, Write } from "./plan.ts";

type WriteDetails = Pick<Write, "mode" | "modeBefore" | "userText" | "state" | "local" | "prunesFolder">;

/** The target as it will be once the plan so far is carried out. */
export class Draft {
  readonly changes: PlanChange[] = [];
  readonly warnings: string[] = [];
  /** What the user should know, though nothing is wrong. */
  readonly notes: string[] = [];
  /** Paths besides the entries that a guest has to hide. */
  readonly hidden: string[] = [];
  /** Backups and `.new` files that this plan makes. */
  readonly sideFiles: string[] = [];
  private readonly pending = new Map<string, Write>();

  constructor(
    readonly view: View,
    /** Asked only for a backup, since working out local time is slow. */
    private readonly timestamp: () => string,
  ) {}

  get writes(): Write[] {
    return [...this.pending.values()].filter((write) => write.before !== write.after || write.modeBefore !== undefined);
  }

  read(path: string): Bytes | undefined {
    const seen = this.view.stat(path);
    const write = this.pending.get(seen.real);
    return write ? write.after : seen.bytes;
  }

  /** Whether the plan deletes files in this folder, and leaves none. */
  empties(folder: string): boolean {
    const inside = `${this.view.stat(folder).real}/`;
    const writes = this.writes.filter(({ real }) => real.startsWith(inside));
    return (
      writes.length > 0 &&
      writes.every(({ after }) => after === undefined) &&
      filesBelow(this.view, folder).every((path) => this.changesFile(`${folder}/${path}`))
    );
  }

  changesFile(path: string): boolean {
    return this.pending.has(this.view.stat(path).real);
  }

  /** Whether a file is there. */
  has(path: string): boolean {
    return this.changesFile(path) ? this.read(path) !== undefined : this.view.stat(path).size !== undefined;
  }

  /** Undefined content deletes the file. */
  write(path: string, after: Bytes | undefined, details: WriteDetails = {}): void {
    const { real, bytes: before, mode } = this.view.stat(path);
    this.pending.set(real, { path, real, before, after, mode, ...details });
  }

  /** In a guest install, keeps this file out of git's sight. */
  hide(path: string): void {
    this.hidden.push(path);
  }

  /** Writes a file next to `path` that is no more readable than it. */
  writeBeside(path: string, suffix: string, content: Bytes): void {
    this.write(path + suffix, content, { mode: this.view.stat(path).mode, userText: true });
    this.sideFiles.push(path + suffix);
  }

  /** Copies `path` to `<path>.<label>.<timestamp>`, counting up past any name that is taken, and returns the copy. */
  setAside(path: string, label: string, content = this.read(path) ?? ""): string {
    for (let stamp = Number(this.timestamp()); ; stamp++) {
      const suffix = `.${label}.${stamp}`;
      const { isLink, isFolder, refusal } = this.view.stat(path + suffix);
      if (isLink || isFolder || refusal || this.read(path + suffix) !== undefined) continue;
      this.writeBeside(path, suffix, content);
      return path + suffix;
    }
  }

  /** The backups of `path` that hold exactly this content. */
  backupsOf(path: string, content = this.read(path)): string[] {
    const onDisk = this.view.list(dirname(path)).map((name) => path.slice(0, -basename(path).length) + name);
    return [...onDisk, ...this.sideFiles]
      .filter((other) => other.replace(/\.bak\.\d{14}$/, "") === path && other !== path)
      .filter((backup) => !this.view.stat(backup).isLink && this.read(backup) === content);
  }

  /** For when the user's text is about to be replaced, or is in conflict. Returns the backup. */
  backUp(path: string, content = this.read(path)): string {
    const [existing] = this.backupsOf(path, content);
    if (existing) return existing;
    const backup = this.setAside(path, "bak", content);
    this.changes.push({ path: backup, action: "backed-up" });
    return backup;
  }
}
