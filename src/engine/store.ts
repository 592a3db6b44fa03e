import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Spend } from "../clients/headless-client.ts";
import type { Repository } from "../git/repository.ts";
import { isAlive, type LockAttempt, tryLock } from "../platform/lock.ts";
import { parseJson } from "../text/json.ts";

/** Beside the repository's own data, so it goes wherever that goes and no two repos can share it. */
function arcsFolder(repo: Repository): string {
  return join(repo.commonDir, "domestique-runs");
}

export function arcIds(repo: Repository): string[] {
  const names = existsSync(arcsFolder(repo)) ? readdirSync(arcsFolder(repo)) : [];
  return names.filter((name) => !name.startsWith(".")).sort();
}

/** A launch is written down before it starts, and what it cost after it ends. */
type LedgerEntry = { task: string; launch: string } | { task: string; spend: Spend };

export interface Totals {
  calls: number;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

const NOTHING: Totals = { calls: 0, input_tokens: null, output_tokens: null, cost_usd: null };

function plus(totals: Totals, entry: LedgerEntry): Totals {
  if ("launch" in entry) return { ...totals, calls: totals.calls + 1 };
  const { inputTokens, outputTokens, costUsd } = entry.spend;
  return {
    calls: totals.calls,
    input_tokens: (totals.input_tokens ?? 0) + inputTokens,
    output_tokens: (totals.output_tokens ?? 0) + outputTokens,
    cost_usd: costUsd === undefined ? totals.cost_usd : Number(((totals.cost_usd ?? 0) + costUsd).toFixed(6)),
  };
}

/** All that one arc keeps between runs. Each write is whole or not there, whenever we are killed. */
export class Store {
  readonly folder: string;
  /** Refs below this hold work that did not land. */
  readonly keptRefs: string;
  private readonly totalsByTask = new Map<string | undefined, Totals>();

  constructor(
    repo: Repository,
    readonly arcId: string,
  ) {
    this.folder = join(arcsFolder(repo), arcId);
    this.keptRefs = `refs/domestique/${arcId}`;
  }

  lock(): LockAttempt {
    return tryLock(this.lockPath);
  }

  /** Only looks, so that it can never make a run that is starting fail. */
  isRunning(): boolean {
    return existsSync(this.lockPath) && readdirSync(this.lockPath).map(Number).some(isAlive);
  }

  private get lockPath(): string {
    return join(dirname(this.folder), `.${this.arcId}.lock`);
  }

  /** The path of a file of the arc's, whose folder then exists. */
  file(name: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    return path;
  }

  read<Value>(name: string): Value | undefined {
    const path = join(this.folder, name);
    return existsSync(path) ? (parseJson(readFileSync(path, "utf8")) as Value) : undefined;
  }

  write(name: string, value: unknown): void {
    const path = this.file(name);
    writeFileSync(`${path}.tmp`, typeof value === "string" ? value : `${JSON.stringify(value, null, 2)}\n`);
    renameSync(`${path}.tmp`, path);
  }

  /** What one task, or the whole arc, has spent over all runs. */
  totals(task?: string): Totals {
    if (this.totalsByTask.size === 0) {
      this.totalsByTask.set(undefined, NOTHING);
      const ledger = join(this.folder, "calls.jsonl");
      const lines = existsSync(ledger) ? readFileSync(ledger, "utf8").split("\n") : [];
      for (const entry of lines.map(parseJson)) if (entry) this.count(entry as LedgerEntry);
    }
    return this.totalsByTask.get(task) ?? NOTHING;
  }

  record(entry: LedgerEntry): void {
    this.count(entry);
    appendFileSync(this.file("calls.jsonl"), `${JSON.stringify(entry)}\n`);
  }

  private count(entry: LedgerEntry): void {
    for (const key of [undefined, entry.task]) this.totalsByTask.set(key, plus(this.totals(key), entry));
  }
}
