// Keeps what each command did on each tree, so that a later command of ours need not run a parent again.
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { readRecord, replaceFile, shortHash } from "./files.ts";
import type { Observed } from "./observed.ts";

/** In a pool's folder. */
export const RESULTS_FOLDER = "results";
/** Things outside the tree, such as a database or the date, can change a result, so none is trusted for long. */
export const MAX_AGE_MS: number = 12 * 60 * 60 * 1000;
const MAX_BYTES = 256 * 2 ** 20;
const SAVES_BETWEEN_TRIMS = 20;

export class ResultStore {
  private saves = 0;

  /** `environment` stands for all but the tree that a result depends on. */
  constructor(
    private readonly folder: string,
    private readonly environment: string,
  ) {}

  private fileOf(key: string): string {
    return join(this.folder, `${shortHash([this.environment, key])}.json`);
  }

  find(key: string): Observed | undefined {
    const found = readRecord<{ time: number; result: Observed }>(this.fileOf(key));
    return found && Date.now() - found.time < MAX_AGE_MS ? found.result : undefined;
  }

  save(key: string, result: Observed): void {
    replaceFile(this.fileOf(key), JSON.stringify({ time: Date.now(), result }), 0o600);
    if (this.saves++ % SAVES_BETWEEN_TRIMS === 0) this.trim();
  }

  /** The most cores that a command has lately kept busy, on any tree. */
  coresOf(command: string): number {
    return readRecord<number>(this.fileOf(`cores ${command}`)) ?? 0;
  }

  noteCores(command: string, cores: number): void {
    if (cores > this.coresOf(command)) replaceFile(this.fileOf(`cores ${command}`), JSON.stringify(cores));
  }

  private trim(): void {
    const files = readdirSync(this.folder).map((name) => {
      const { mtimeMs = 0, size = 0 } = statSync(join(this.folder, name), { throwIfNoEntry: false }) ?? {};
      return { name, age: Date.now() - mtimeMs, size };
    });
    let room = MAX_BYTES;
    for (const { name, age, size } of files.sort((a, b) => a.age - b.age)) {
      room -= size;
      if (room < 0 || age > MAX_AGE_MS) rmSync(join(this.folder, name), { force: true });
    }
  }
}
