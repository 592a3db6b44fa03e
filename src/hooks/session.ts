// What hooks remember about one client session: small files, outside the work tree.

import { existsSync, mkdirSync, readdirSync, rmSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { clonePath } from "../git/repository.ts";
import { ignoring } from "../platform/errors.ts";
import { readIfExists } from "../platform/files.ts";
import { userStatePath } from "../platform/folders.ts";
import type { Project } from "../project/project.ts";

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;
const SWEPT_PER_SESSION = 20;

const fileName = (text: string): string => encodeURIComponent(text).slice(-200);

export class Session {
  private readonly folder: string;

  constructor({ root, repository }: Project, id: string) {
    this.folder = repository
      ? clonePath(repository, "sessions", fileName(id))
      : userStatePath("sessions", fileName(`${root}-${id}`));
  }

  private path(name: string): string {
    return join(this.folder, fileName(name));
  }

  read(name: string): string | undefined {
    return readIfExists(this.path(name));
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
    return ignoring(["EEXIST"], () => this.write(name, text, "wx") ?? true) === true;
  }

  /** Reads and removes a note. Of hooks that run at once, exactly one gets it. */
  take(name: string): string | undefined {
    const text = this.read(name);
    return text === undefined ? undefined : ignoring(["ENOENT"], () => unlinkSync(this.path(name)) ?? text);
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
