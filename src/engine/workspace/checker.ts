// Runs the project's checks on any commit, each time in a clean checkout.
import { treeOf } from "../../git/snapshot.ts";
import { isPerTask } from "../../project/stacks/commands.ts";
import { sandboxProblem } from "../../sandbox/sandbox.ts";
import { decode } from "../../text/bytes.ts";
import type { Checkout, CheckoutEdit } from "./checkout.ts";
import { type CommandResult, couldNotRun } from "./command.ts";
import type { CheckoutPool } from "./pool.ts";
import type { CheckoutSetup, SetupOptions, StepPlace } from "./setup.ts";

export interface CheckRequest {
  place: StepPlace;
  commit: string;
  tests: string[];
  lints: string[];
  /** What the logs are named. */
  logName: string;
  /** Commands that fail already, and so are not tried a second time. */
  expectedToFail?: string[];
  /** Gets the checkout once the commands have run in it. */
  afterwards?(checkout: Checkout): Promise<void>;
}

export interface CheckOutcome {
  /** If the setup failed, nothing else ran. */
  failedSetup?: CommandResult;
  results: CommandResult[];
  /** The files that the commands wrote, apart from ignored ones. */
  written: CheckoutEdit[];
}

type TreeCheck = CheckRequest & { tree: string };

/** Runs jobs side by side, except that an exclusive one runs alone. Each waits only for jobs that came before it. */
class ReadWriteLock {
  private readonly running = new Set<Promise<unknown>>();
  private lastExclusive: Promise<unknown> = Promise.resolve();

  run<Result>(isExclusive: boolean, job: () => Promise<Result>): Promise<Result> {
    const result = Promise.all(isExclusive ? [...this.running] : [this.lastExclusive]).then(job);
    const ended: Promise<unknown> = result.catch(() => {}).then(() => this.running.delete(ended));
    this.running.add(ended);
    if (isExclusive) this.lastExclusive = ended;
    return result;
  }
}

export class Checker {
  /** Each path that a check has written, on any tree. */
  readonly written = new Set<string>();
  /** By tree and command. A tree that has passed is not checked again. */
  private readonly passed = new Map<string, CommandResult>();
  /** By tree. A second check of a tree waits for the first, whose passes it can then use. */
  private readonly lastCheck = new Map<string, Promise<unknown>>();
  private readonly lock = new ReadWriteLock();
  /** Set once checks have got in each other's way, as over a port, where they share the machine's network. */
  private runsAlone = false;
  /** Cleared once they may have got in each other's way, as when a lint rewrites a file that a test reads. */
  private lintsBesideTests = true;

  constructor(
    private readonly pool: CheckoutPool,
    private readonly setup: CheckoutSetup,
    private readonly options: SetupOptions,
  ) {}

  private keyOf(tree: string, command: string, { id, attempt }: StepPlace): string {
    return JSON.stringify([tree, command, ...(isPerTask({ command }) ? [id, attempt] : [])]);
  }

  /** A result for each command, or else the step of the setup that failed. */
  async results(request: CheckRequest): Promise<CommandResult[]> {
    if (request.tests.length + request.lints.length === 0) return [];
    const { failedSetup, results } = await this.check(request);
    return failedSetup ? [failedSetup] : results;
  }

  async check(request: CheckRequest): Promise<CheckOutcome> {
    const tree = await treeOf(this.options.repo, request.commit);
    const outcome = (this.lastCheck.get(tree) ?? Promise.resolve()).then(() => this.checkTwice({ ...request, tree }));
    this.lastCheck.set(
      tree,
      outcome.then(
        ({ written }) => written.map(({ path }) => this.written.add(path)),
        () => {},
      ),
    );
    return outcome;
  }

  /** A failure may be a flake, and a second run costs less than a model's attempt at a fix. */
  private async checkTwice(request: TreeCheck): Promise<CheckOutcome> {
    const { signal } = request.place;
    const failures = ({ failedSetup, results }: CheckOutcome): CommandResult[] =>
      [failedSetup ?? results]
        .flat()
        .filter(({ passed, command }) => !passed && !request.expectedToFail?.includes(command));
    // With no task there is no model call to save, and a second time-out would take as long again.
    const isFinal = (result: CommandResult): boolean =>
      couldNotRun(result) || (result.exitCode === null && !request.place.id);
    const first = await this.lock.run(this.runsAlone, () => this.checkOnce(request, this.lintsBesideTests));
    if (!first.isVoid && (signal?.aborted || failures(first).every(isFinal))) return first;
    const isAlone = await this.sharesNetwork();
    const second = await this.lock.run(isAlone, () => this.checkOnce(request, false));
    if (failures(second).length < failures(first).length) {
      this.runsAlone ||= isAlone;
      this.lintsBesideTests = false;
    }
    return { ...second, written: [...first.written, ...second.written] };
  }

  /** On Linux each sandboxed command has a loopback of its own, so no two can want one port. */
  private async sharesNetwork(): Promise<boolean> {
    const { sandbox, sandbox_network } = this.options.settings;
    return (
      process.platform !== "linux" ||
      sandbox === "off" ||
      sandbox_network === "host" ||
      (await sandboxProblem()) !== undefined
    );
  }

  /** `isVoid` means that a file changed while the lints ran beside a test, so neither result can be trusted. */
  private async checkOnce(request: TreeCheck, lintsBesideTests: boolean): Promise<CheckOutcome & { isVoid?: boolean }> {
    const { place, commit, tree, tests, lints, logName } = request;
    const all = [...tests, ...lints];
    const results = new Map(all.map((command) => [command, this.passed.get(this.keyOf(tree, command, place))]));
    const todo = all.filter((command) => !results.get(command));
    const known = (): CommandResult[] => [...results.values()].filter((result) => result !== undefined);
    if (todo.length === 0 && all.length > 0) return { results: known(), written: [] };

    return this.pool.use("check", async (checkout: Checkout) => {
      const written: CheckoutEdit[] = [];
      const run = async (command: string): Promise<void> => {
        const number = all.indexOf(command) + 1;
        results.set(
          command,
          await this.setup.run(checkout, place, number > 1 ? `${logName}-${number}` : logName, command),
        );
      };
      // The first test runs beside the lints. Each later command gets the tree as it was, if one has changed it.
      const [first, ...rest] = todo;
      const beside =
        lintsBesideTests && first !== undefined && tests.includes(first) ? rest.filter((it) => lints.includes(it)) : [];
      const steps = [
        ...(first === undefined ? [] : [[first, ...beside]]),
        ...rest.filter((it) => !beside.includes(it)).map((it) => [it]),
      ];
      let failedSetup = await this.setup.prepare(checkout, place, commit);
      for (const [index, step] of steps.entries()) {
        if (failedSetup) break;
        await Promise.all(step.map(run));
        const edits = (await checkout.edits().catch(() => [])).filter(({ kind }) => kind !== "ignored");
        written.push(...edits.map((edit) => ({ ...edit, path: decode(edit.path) })));
        if (step.length > 1 && edits.some(({ kind }) => kind !== "added")) {
          this.lintsBesideTests = false;
          return { results: [], written, isVoid: true };
        }
        if (edits.length > 0 && index + 1 < steps.length)
          failedSetup = await this.setup.prepare(checkout, place, commit);
      }
      for (const result of known()) if (result.passed) this.passed.set(this.keyOf(tree, result.command, place), result);
      if (!failedSetup) await request.afterwards?.(checkout);
      return { failedSetup, results: known(), written };
    });
  }
}
