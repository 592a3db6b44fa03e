// How a command reaches a run that is going. Only the run's own process writes its log, so the command leaves a file,
// and the run records what it makes of it.
import { randomUUID } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ignoring } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { replaceFile } from "../workspace/files.ts";
import type { RunFolder } from "./log.ts";

/** `task` is an id, as the user sees it. */
export type Feedback =
  | { kind: "answer" | "redo"; task: string; text: string }
  | { kind: "drop"; task: string }
  /** `isPasted` means from standard input, and so not in the user's own words. */
  | { kind: "add"; text: string; isPasted: boolean };

export class Inbox {
  private readonly path: string;

  constructor(folder: RunFolder) {
    this.path = folder.file("inbox");
  }

  /** Returns its name. */
  post(feedback: Feedback[]): string {
    const name = `${Date.now()}-${randomUUID()}.json`;
    replaceFile(join(this.path, name), JSON.stringify(feedback), 0o600);
    return name;
  }

  oldest(): { name: string; feedback: Feedback[] } | undefined {
    const names = ignoring(["ENOENT"], () => readdirSync(this.path)) ?? [];
    const [name] = names.filter((it) => /^\d.*\.json$/.test(it)).sort();
    const text = name && readIfExists(join(this.path, name));
    return name && text ? { name, feedback: JSON.parse(text) } : undefined;
  }

  remove(name: string): void {
    rmSync(join(this.path, name), { force: true });
  }
}
