import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { upgradeRun } from "../../migrate/runs.ts";
import { UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { type LockAttempt, lockHolder, tryLock } from "../../platform/lock.ts";
import { parseJson } from "../../text/json.ts";
import { SpendLedger } from "./ledger.ts";

/** What the latest invocation has printed. */
export const PROGRESS_LOG = "progress.txt";

/** Beside the repository's own data, so it goes wherever that goes and no two repos can share it. */
function runsFolder(repo: Repository): string {
  return join(repo.commonDir, "domestique-runs");
}

export function runNames(repo: Repository): string[] {
  const names = existsSync(runsFolder(repo)) ? readdirSync(runsFolder(repo)) : [];
  return names.filter((name) => !name.startsWith(".")).sort();
}

/** All that one run keeps between invocations. Each write is atomic. */
export class RunStore {
  readonly folder: string;
  /** Refs below this hold work that has not landed. */
  readonly keptRefs: string;
  readonly ledger: SpendLedger;
  private readonly lockPath: string;

  private constructor(
    repo: Repository,
    readonly name: string,
  ) {
    this.folder = join(runsFolder(repo), name);
    this.keptRefs = `refs/domestique/${name}`;
    this.lockPath = join(runsFolder(repo), `.${name}.lock`);
    this.ledger = new SpendLedger(this.path("calls.jsonl"));
  }

  static async open(repo: Repository, name: string): Promise<RunStore> {
    const store = new RunStore(repo, name);
    await upgradeRun(store);
    return store;
  }

  lock(): LockAttempt {
    return tryLock(this.lockPath);
  }

  /** The process at work on this run. It only looks, so it can never make a run that is starting fail. */
  runningAs(): number | undefined {
    return lockHolder(this.lockPath);
  }

  requireIdle(): void {
    const pid = this.runningAs();
    if (pid) throw this.alreadyRunning(pid);
  }

  alreadyRunning(pid: number): UserError {
    const stop = `domestique runs stop ${this.name}`;
    return new UserError(`${this.name} is already running, as process ${pid}. Wait for it, or run \`${stop}\`.`);
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  /** The same, for a file that is about to be written: its folder then exists. */
  file(name: string): string {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    return this.path(name);
  }

  read<Value>(name: string): Value | undefined {
    return parseJson(readIfExists(this.path(name)) ?? "") as Value | undefined;
  }

  /** Text is written as it is, and anything else as JSON. */
  write(name: string, value: unknown): void {
    const path = this.file(name);
    writeFileSync(`${path}.tmp`, typeof value === "string" ? value : `${JSON.stringify(value, null, 2)}\n`);
    renameSync(`${path}.tmp`, path);
  }

  /** Forgets the tasks and the spend, so that the name can serve another plan. */
  startAfresh(): void {
    for (const name of ["tasks", "answers.json", "rounds.json"]) this.remove(name);
    this.ledger.clear();
  }

  remove(name: string): void {
    rmSync(this.path(name), { recursive: true, force: true });
  }
}
