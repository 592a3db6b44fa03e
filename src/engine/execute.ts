import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { describeAgent } from "../agents/resolve.ts";
import type { Repository } from "../git/repository.ts";
import { Exit, type ExitCode, UserError } from "../platform/errors.ts";
import { print, printJson } from "../platform/output.ts";
import { INTERRUPTS } from "../platform/supervise.ts";
import { hireCrew } from "./agents.ts";
import { Pool } from "./checkouts/pool.ts";
import { manifestOf, noteMovedBranches, runSuite } from "./finish.ts";
import { listed } from "./gate/scope.ts";
import { ResultBranch } from "./git/branch.ts";
import { gitIn, readRefs, repositoryAt } from "./git/repo.ts";
import { readUncommitted, type Uncommitted, writtenSince } from "./git/uncommitted.ts";
import type { Settings } from "./job/schema.ts";
import { openDisplay } from "./output/display.ts";
import { report } from "./output/report.ts";
import { Halt, Run } from "./run.ts";
import { Store } from "./store.ts";

export interface Flags {
  json?: boolean;
  dryRun?: boolean;
}

/** Where a run's tasks come from: a job file, an epic or a planner. */
export interface Source {
  folder: string;
  arcId: string;
  branch: string;
  settings: Settings;
  checks: (string | undefined)[];
  oracle?: string;
  alwaysReview?: boolean;
  /** A file of the user's that is not expected to be committed. */
  jobFile?: string;
  /** Checks and says what will happen, and spends nothing. What it returns does the work. */
  plan(run: Run): Promise<() => Promise<void>>;
}

/** One run from end to end, whatever its source. */
export async function conduct(source: Source, { json = false, dryRun = false }: Flags): Promise<ExitCode> {
  const repo = repositoryAt(source.folder);
  const store = new Store(repo, source.arcId);
  const lock = dryRun ? { release() {} } : store.lock();
  if ("heldBy" in lock) {
    throw new UserError(`${source.arcId} is already running, as process ${lock.heldBy}. Wait for it, or stop it.`);
  }
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  const display = await openDisplay(json);
  let pool: Promise<Pool> | undefined;
  try {
    const uncommitted = readUncommitted(repo);
    const [head, refs] = await Promise.all([headOf(repo), readRefs(repo)]);
    const branch = new ResultBranch(repo, source.branch, head);
    await branch.open(refs);
    const base =
      branch.tip === head ? head : (await gitIn(repo, ["merge-base", head, branch.tip], { allow: [1] })).trim();
    const run = new Run({
      ...{ repo, store, branch, display, dryRun, settings: source.settings, oracle: source.oracle },
      crew: await hireCrew(source.folder, source.settings, source.alwaysReview ?? false),
      checks: [...new Set(source.checks)].filter((check) => check !== undefined),
      signal: interruption.signal,
      base: base || head,
      origin: store.read<{ origin: string }>("origin.json")?.origin ?? head,
      openPool() {
        pool ??= Pool.open(repo, refs);
        return pool;
      },
    });
    const stop = (): void => void run.end("stopped", "interrupted. Run the same command to go on");
    interruption.signal.addEventListener("abort", stop);
    if (interruption.signal.aborted) stop();

    introduce(
      run,
      [...(await uncommitted).keys()].filter((path) => resolve(repo.top, path) !== source.jobFile),
    );
    const carryOut = await source.plan(run);
    if (dryRun) {
      if (json) printJson({ ...(await manifestOf(run, true)), outcome: "dry_run" });
      return Exit.done;
    }
    const exitCode = await orStop(run, carryOut);
    // A run that never came to a task has nothing to test.
    if (!interruption.signal.aborted && (run.records.size > 0 || branch.exists)) await orStop(run, () => runSuite(run));
    const [manifest] = await Promise.all([
      manifestOf(run),
      noteMovedBranches(run, refs),
      noteWrites(run, await uncommitted),
    ]);
    const markdown = report(manifest);
    store.write("manifest.json", manifest);
    store.write("report.md", markdown);
    display.pause();
    display.say(`Logs and report.md are in ${store.folder}`);
    if (json) {
      printJson(manifest);
      display.say(
        [`${manifest.outcome}: ${manifest.stop_reason ?? "every task is done"}`, ...manifest.next_commands].join("\n"),
      );
    } else print(`\n${markdown.trimEnd()}`);
    return manifest.outcome === "finished" ? Exit.done : (exitCode ?? Exit.failed);
  } finally {
    display.pause();
    await pool?.then((open) => open.close(), ignore);
    lock.release();
    for (const signal of INTERRUPTS) process.off(signal, interrupt);
  }
}

function ignore(): void {}

/** Once work has begun, an error ends the run with a manifest and a report like any other. */
async function orStop(run: Run, step: () => Promise<unknown>): Promise<ExitCode | undefined> {
  try {
    await step();
    return undefined;
  } catch (error) {
    if (!(error instanceof Halt)) run.end("stopped", (error as Error).message);
    return error instanceof UserError ? error.exitCode : undefined;
  }
}

async function headOf(repo: Repository): Promise<string> {
  const head = (await gitIn(repo, ["rev-parse", "-q", "--verify", "HEAD^{commit}"], { allow: [1] })).trim();
  if (!head) throw new UserError(`${repo.top} has no commit for workers to start from. Make one first.`);
  return head;
}

/** The user may be at work in their checkout, so this cannot fail the run. */
async function noteWrites(run: Run, before: Uncommitted): Promise<void> {
  const written = await writtenSince(run.parts.repo, before);
  if (written.length === 0) return;
  run.warn(`Your checkout changed during the run: ${listed(written)}. If that was not you, a worker left its own.`);
}

function introduce(run: Run, uncommitted: string[]): void {
  const { store, branch, base, crew, checks, oracle, settings, display, repo } = run.parts;
  const facts = [
    ["Setup", settings.setup_command],
    ["Check", checks.join(" and ")],
    ["Reviewer", crew.reviewer && describeAgent(crew.reviewer)],
    ["Full suite", oracle],
  ];
  const lines = facts.filter(([, value]) => value).map(([name, value]) => `${name}: ${value}`);
  display.say([`Run ${store.arcId}, from ${branch.tip.slice(0, 7)} onto ${branch.name}`, ...lines].join("\n"));
  if (uncommitted.length > 0) run.warn(`Workers do not see uncommitted changes: ${listed(uncommitted)}`);
  if (base !== branch.head)
    run.warn(`${branch.name} goes on from its earlier work, without the newer commits of HEAD.`);
  if (!settings.setup_command && (oracle || checks[0]) && existsSync(resolve(repo.top, "node_modules"))) {
    run.warn("A worktree has no node_modules. If the tests need it, give setup_command (--setup-command).");
  }
}
