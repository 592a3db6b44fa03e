// What hooks remember about one client session: small files, outside the work tree.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../platform/errors.ts";
import { userFolder } from "../platform/folders.ts";
import type { Project } from "../project/installs.ts";

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;
const SWEPT_PER_SESSION = 20;

const fileName = (text: string): string => encodeURIComponent(text).slice(-200);

/** Undefined if `action` fails with this code, as it does when another hook got there first. */
function unless<Result>(code: string, action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) !== code) throw error;
    return undefined;
  }
}

export class Session {
  private readonly folder: string;

  constructor({ root, repository }: Project, id: string) {
    this.folder = repository
      ? join(repository.commonDir, "domestique/sessions", fileName(id))
      : join(userFolder("XDG_STATE_HOME", ".local/state"), "domestique/sessions", fileName(`${root}-${id}`));
  }

  private path(name: string): string {
    return join(this.folder, fileName(name));
  }

  read(name: string): string | undefined {
    return existsSync(this.path(name)) ? unless("ENOENT", () => readFileSync(this.path(name), "utf8")) : undefined;
  }

  /** By the file system's clock, so that it compares with other files' times. */
  writtenAt(name: string): number | undefined {
    return statSync(this.path(name), { throwIfNoEntry: false })?.mtimeMs;
  }

  names(prefix: string): string[] {
    return existsSync(this.folder) ? readdirSync(this.folder).filter((name) => name.startsWith(prefix)) : [];
  }

  write(name: string, text: string, flag = "w"): void {
    if (mkdirSync(this.folder, { recursive: true })) this.sweep();
    writeFileSync(this.path(name), text, { flag });
  }

  /** Writes a note unless it exists. Of hooks that run at once, exactly one gets true. */
  claim(name: string, text = ""): boolean {
    if (existsSync(this.path(name))) return false;
    return unless("EEXIST", () => this.write(name, text, "wx") ?? true) === true;
  }

  /** Reads and removes a note. Of hooks that run at once, exactly one gets it. */
  take(name: string): string | undefined {
    const text = this.read(name);
    return text === undefined ? undefined : unless("ENOENT", () => unlinkSync(this.path(name)) ?? text);
  }

  /** Each new session clears out a few old ones, so that starting never gets slower. */
  private sweep(): void {
    const names = readdirSync(dirname(this.folder));
    const first = Math.floor(Math.random() * names.length);
    for (const name of [...names.slice(first), ...names.slice(0, first)].slice(0, SWEPT_PER_SESSION)) {
      const folder = join(dirname(this.folder), name);
      const usedAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (Date.now() - usedAt > KEPT_MS) rmSync(folder, { recursive: true, force: true });
    }
  }
}
