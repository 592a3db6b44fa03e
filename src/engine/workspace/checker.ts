// Runs the project's checks on any commit, each time in a clean checkout.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { treeOf } from "../../git/snapshot.ts";
import { readIfExists } from "../../platform/files.ts";
import { isPerTask } from "../../project/stacks/commands.ts";
import { decode } from "../../text/bytes.ts";
import { pathsIn } from "../git/commits.ts";
import { NOTHING_OBSERVED } from "../results/observation.ts";
import type { Checkout } from "./checkout.ts";
import { type CommandResult, couldNotRun } from "./command.ts";
import { ALONE, coresUsed, fitsTwice, shareOfCores } from "./cores.ts";
import { shortHash } from "./files.ts";
import type { Manner, Observed } from "./observed.ts";
import { regressionIn, resultOf, runObserved } from "./observed.ts";
import type { CheckoutPool } from "./pool.ts";
import type { ResultStore } from "./result-store.ts";
import type { CheckoutSetup, SetupOptions, StepPlace } from "./setup.ts";
import type { Trial } from "./trial.ts";
import { runTrial } from "./trial.ts";

export interface CheckRequest extends Omit<Trial, "commands"> {
  place: StepPlace;
  commit: string;
  tests: string[];
  lints: string[];
  /** What the logs are named. */
  logName: string;
  timeoutSec?: number;
  /** Gets the checkout once the commands have run in it. */
  afterwards?(checkout: Checkout): Promise<void>;
}

export interface CheckOutcome {
  /** If the setup failed, nothing else ran. */
  failedSetup?: CommandResult;
  results: Observed[];
}

class SetupFailed extends Error {
  constructor(readonly result: CommandResult) {
    super();
  }
}

export class Checker {
  /** Each path that a check has written, on any tree, and whether it was new. */
  readonly written = new Map<string, { isNew: boolean }>();
  /** The results that this process has made. An older pass may rest on something that has changed, such as a database. */
  private readonly fresh = new Set<string>();
  /** By tree. A second check of a tree waits for the first, whose results it can then use. */
  private readonly lastCheck = new Map<string, Promise<unknown>>();
  /** Set once checks have got in each other's way, as over a port or the machine's cores. */
  private runsAlone = false;
  /** Cleared once they may have got in each other's way, as when a lint rewrites a file that a test reads. */
  private lintsBesideTests = true;

  constructor(
    private readonly pool: CheckoutPool,
    private readonly setup: CheckoutSetup,
    private readonly options: SetupOptions,
    private readonly store: ResultStore,
  ) {}

  /** Whether the machine has room for two runs of these commands, as far as earlier ones have shown. */
  hasRoomForTwo(commands: string[]): boolean {
    return !this.runsAlone && commands.every((command) => fitsTwice(this.store.coresOf(command)));
  }

  /** Whether each of these is known to pass on `tree`, from this process or an earlier one. */
  hasPassed(tree: string, commands: string[]): boolean {
    const results = commands.map((command) => this.store.find(shortHash([tree, command])));
    return results.every((it) => it?.passed && !it.isPartial && !it.rewrote);
  }

  /** A result for each command, or else the step of the setup that failed. */
  async results(request: CheckRequest): Promise<Observed[]> {
    if (request.tests.length + request.lints.length === 0) return [];
    const { failedSetup, results } = await this.check(request);
    return failedSetup ? [{ ...failedSetup, observation: NOTHING_OBSERVED }] : results;
  }

  async check(request: CheckRequest): Promise<CheckOutcome> {
    const tree = await treeOf(this.options.repo, request.commit);
    const earlier = this.lastCheck.get(tree);
    let release = (): void => {};
    this.lastCheck.set(
      tree,
      new Promise<void>((resolve) => {
        release = resolve;
      }),
    );
    await earlier;
    const { place, purpose } = request;
    const beforeRetry = async (): Promise<void> => {
      if (purpose !== "change" || !place.beforeRetry) return;
      // The checks that it now waits for may be waiting for this very tree.
      release();
      await place.beforeRetry();
    };
    return this.checkTree({ ...request, place: { ...place, beforeRetry } }, tree).finally(release);
  }

  private async checkTree(request: CheckRequest, tree: string): Promise<CheckOutcome> {
    const { place, purpose, parent } = request;
    const all = [...request.tests, ...request.lints];
    const keyOf = (command: string): string =>
      shortHash([tree, command, ...(isPerTask({ command }) ? [place.id, place.attempt] : [])]);
    const usable = (command: string): Observed | undefined => {
      const mayUse =
        purpose === "change" ? this.options.trustsEarlierPasses || this.fresh.has(keyOf(command)) : purpose !== "start";
      const known = mayUse ? this.store.find(keyOf(command)) : undefined;
      if (known?.isPartial && purpose !== "experiment") return undefined;
      return known && purpose === "change" && regressionIn(known, resultOf(command, parent)) ? undefined : known;
    };
    const results = new Map(all.map((command) => [command, usable(command)]));
    const commands = all.filter((command) => !results.get(command));
    try {
      if (all.length === 0) await this.runOnce(request, []);
      let hadCompany = false;
      const run = async (manners: Manner[], isRetry: boolean): Promise<Observed[]> => {
        if (isRetry) await place.beforeRetry?.();
        const demand = Math.max(...manners.map(({ command }) => this.store.coresOf(command)));
        const share = await shareOfCores(isRetry || this.runsAlone ? ALONE : demand);
        try {
          place.signal?.throwIfAborted();
          return await this.runOnce(request, manners, isRetry);
        } finally {
          hadCompany ||= share.hadCompany;
          share.release();
        }
      };
      for (const result of await runTrial({ ...request, commands }, run, place.signal)) {
        results.set(result.command, result);
        if (place.signal?.aborted) continue;
        this.store.save(keyOf(result.command), result);
        this.fresh.add(keyOf(result.command));
        this.runsAlone ||= hadCompany && result.flaky !== undefined;
        this.lintsBesideTests &&= result.flaky === undefined;
      }
    } catch (error) {
      if (error instanceof SetupFailed) return { failedSetup: error.result, results: [] };
      throw error;
    }
    return { results: [...results.values()].filter((result) => result !== undefined) };
  }

  private runOnce(request: CheckRequest, manners: Manner[], isRetry = false): Promise<Observed[]> {
    const { place, commit, tests, lints, logName, timeoutSec } = request;
    return this.pool.use("check", async (checkout) => {
      const prepare = async (): Promise<void> => {
        const first = await this.setup.prepare(checkout, place, commit);
        // A download may fail once.
        const mayPass = first && !couldNotRun(first) && first.exitCode !== null;
        const failed = mayPass ? await this.setup.prepare(checkout, place, commit) : first;
        if (failed) throw new SetupFailed(failed);
      };
      const run = async (manner: Manner): Promise<Observed> => {
        const number = [...tests, ...lints].indexOf(manner.command) + 1;
        const name = `${logName}${number > 1 ? `-${number}` : ""}${manner.logSuffix}`;
        const where = {
          top: checkout.path,
          scratch: join(checkout.path, ".git", `results-${number}`),
          environment: this.setup.environment(checkout, place),
        };
        const timesFile = `${where.scratch}.times`;
        const result = await runObserved(manner, where, (env) =>
          this.setup.run(checkout, place, name, manner.command, { env, timeoutSec, timesFile }),
        );
        this.store.noteCores(manner.command, coresUsed(readIfExists(timesFile) ?? "", result.seconds ?? 1));
        rmSync(timesFile, { force: true });
        return result;
      };
      // The first test runs beside the lints. Each later command gets the tree as it was, if one has changed it.
      // A test could find a build's output half written, or pass only because it is there.
      const builds = this.setup.commands.lints.filter(({ isBuild }) => isBuild).map(({ command }) => command);
      const mayOverlap = this.lintsBesideTests && !isRetry && tests.includes(manners[0]?.command ?? "");
      const together = manners.filter(
        ({ command }, at) => at === 0 || (mayOverlap && lints.includes(command) && !builds.includes(command)),
      );
      const steps = [together, ...manners.filter((it) => !together.includes(it)).map((it) => [it])];
      const results: Observed[] = [];
      await prepare();
      for (let step = steps.shift(); step?.length; step = steps.shift()) {
        const ran = await Promise.all(step.map(run));
        const edits = (await checkout.edits().catch(() => [])).filter(({ kind }) => kind !== "ignored");
        for (const { path, kind } of edits) this.written.set(decode(path), { isNew: kind === "added" });
        const rewrote = pathsIn(edits.filter(({ kind, isFromSetup }) => kind !== "added" && !isFromSetup));
        if (step.length > 1 && rewrote.length > 0) {
          // Nobody can tell which of them did it, or what the others then read.
          this.lintsBesideTests = false;
          steps.unshift(...step.map((it) => [it]));
        } else results.push(...ran.map((result) => (rewrote.length > 0 ? { ...result, rewrote } : result)));
        if (edits.length > 0 && steps.length > 0) await prepare();
      }
      await request.afterwards?.(checkout);
      return results;
    });
  }
}
