import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import type { Spend } from "../../clients/headless-client.ts";
import { readIfExists } from "../../platform/files.ts";
import { parseJson } from "../../text/json.ts";

/** A launch is written down before it starts, and its cost after it ends. One that the API turned away is refunded. */
type LedgerEntry = { task: string } & ({ launch: string } | { refund: string } | { spend: Spend });

export interface SpendTotals {
  calls: number;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

const NOTHING: SpendTotals = { calls: 0, input_tokens: null, output_tokens: null, cost_usd: null };

function plus(totals: SpendTotals, entry: LedgerEntry): SpendTotals {
  if (!("spend" in entry)) return { ...totals, calls: totals.calls + ("launch" in entry ? 1 : -1) };
  const { inputTokens, outputTokens, costUsd } = entry.spend;
  return {
    calls: totals.calls,
    input_tokens: (totals.input_tokens ?? 0) + inputTokens,
    output_tokens: (totals.output_tokens ?? 0) + outputTokens,
    cost_usd: costUsd === undefined ? totals.cost_usd : Number(((totals.cost_usd ?? 0) + costUsd).toFixed(6)),
  };
}

/** What a run has spent, over all its invocations. The file is append-only, so a kill loses at most a line. */
export class SpendLedger {
  /** The key `undefined` holds the whole run's. */
  private readonly byTask = new Map<string | undefined, SpendTotals>();

  constructor(private readonly file: string) {
    for (const entry of (readIfExists(file) ?? "").split("\n").map(parseJson)) {
      if (entry) this.count(entry as LedgerEntry);
    }
  }

  totals(task?: string): SpendTotals {
    return this.byTask.get(task) ?? NOTHING;
  }

  add(entry: LedgerEntry): void {
    this.count(entry);
    mkdirSync(dirname(this.file), { recursive: true });
    appendFileSync(this.file, `${JSON.stringify(entry)}\n`);
  }

  clear(): void {
    this.byTask.clear();
    rmSync(this.file, { force: true });
  }

  private count(entry: LedgerEntry): void {
    for (const key of [undefined, entry.task]) this.byTask.set(key, plus(this.totals(key), entry));
  }
}
