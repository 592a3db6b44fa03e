// Tries the setup and the checks on the starting commit, before anything is spent.
import { renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { treeOf } from "../../git/snapshot.ts";
import { type ProjectCommands, projectCommands } from "../../project/stacks/commands.ts";
import { sandboxProblem } from "../../sandbox/sandbox.ts";
import type { Checkout } from "../checkouts/checkout.ts";
import { PASSED_FILE } from "../checkouts/clean.ts";
import { saveCompiled } from "../checkouts/compiler-cache.ts";
import { toolchainStamp } from "../checkouts/dependencies/installer.ts";
import { readRecord, shortHash } from "../checkouts/files.ts";
import type { CheckoutPool } from "../checkouts/pool.ts";
import { type Baseline, baselineTests, cannotStart, judgeBaseline } from "../gate/baseline.ts";
import { type CommandResult, describeFailure } from "../gate/command.ts";
import { Checker, type CheckOutcome } from "./checker.ts";
import { CheckoutSetup, type SetupOptions, type StepPlace } from "./setup.ts";

/** A run's commands as the starting commit has shown them to work, and what runs them. */
export interface WorkingStart extends Baseline {
  setup: CheckoutSetup;
  checker: Checker;
  /** The files that the checks write by themselves, such as junit.xml. */
  byProducts: string[];
}

export interface StartRequest extends SetupOptions {
  folder: string;
  pool: CheckoutPool;
  commands: ProjectCommands;
  commit: string;
  place: StepPlace;
}

/** A baseline whose tests passed, as it is saved for the next run from the same tree. */
interface SavedBaseline extends Baseline {
  time: number;
  byProducts: string[];
}

/** Things outside the tree, such as a database or the date, can turn a check red, so a pass is not trusted for long. */
const MAX_AGE_MS = 12 * 60 * 60 * 1000;

/** Throws a UserError, with the fix, if the setup fails or a check cannot run. */
export async function tryStart(request: StartRequest): Promise<WorkingStart> {
  const { repo, pool, settings, commit, place } = request;
  const [tree, setup] = await Promise.all([treeOf(repo, commit), CheckoutSetup.create(request, request.commands)]);
  const { installs, setup: steps, checks, lints, suite } = request.commands;
  if ([installs, steps, checks, lints, suite].flat().length === 0)
    return {
      ...judgeBaseline(request.commands, []),
      setup,
      checker: new Checker(pool, setup, request),
      byProducts: [],
    };
  const { sandbox, sandbox_network, sandbox_read, sandbox_write, pass_env } = settings;
  const confinement = [sandbox, sandbox_network, sandbox_read, sandbox_write, pass_env];
  const key = shortHash([tree, request.commands, setup.python, toolchainStamp(), process.env.PATH, confinement]);
  const file = join(pool.folder, PASSED_FILE);
  const recent = Object.entries(readRecord<Record<string, SavedBaseline>>(file) ?? {}).filter(
    ([, { time }]) => Date.now() - time < MAX_AGE_MS,
  );
  const saved = recent.find(([name]) => name === key)?.[1];
  if (saved) {
    const remembered = await CheckoutSetup.create(request, saved.commands);
    const checker = new Checker(pool, remembered, request);
    // The setup is still tried: the store may have been emptied, or a registry's login may have run out.
    const { failedSetup } = await checker.check({ place, commit, tests: [], lints: [], logName: "check" });
    if (!failedSetup) return { ...saved, setup: remembered, checker };
  }

  const start = await runBaseline(request, setup);
  if (!start.red && !request.signal?.aborted) {
    const { commands, tolerated, warnings, byProducts } = start;
    const entry: SavedBaseline = { commands, tolerated, warnings, byProducts, time: Date.now() };
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(Object.fromEntries([...recent, [key, entry]])));
    renameSync(`${file}.${process.pid}`, file);
  }
  return start;
}

interface Trial extends CheckOutcome {
  setup: CheckoutSetup;
  checker: Checker;
  warnings: string[];
}

/** Runs the tests and lints under one set of commands. */
async function trial(
  request: StartRequest,
  given: CheckoutSetup | ProjectCommands,
  warnings: string[] = [],
): Promise<Trial> {
  const { pool, place, commit } = request;
  const setup = given instanceof CheckoutSetup ? given : await CheckoutSetup.create(request, given);
  const checker = new Checker(pool, setup, request);
  const [tests, lints] = [baselineTests(setup.commands), setup.commands.lints.map(({ command }) => command)];
  const afterwards = (checkout: Checkout): Promise<void> => saveCompiled(checkout, setup.commands.compilerCaches);
  return {
    setup,
    checker,
    warnings,
    ...(await checker.check({ place, commit, tests, lints, logName: "check", afterwards })),
  };
}

function failedTests({ setup, results }: Trial): CommandResult[] {
  return results.filter(({ passed, command }) => !passed && baselineTests(setup.commands).includes(command));
}

/** Tries to do without a detected install that fails. Throws if the setup fails and there is no way round it. */
async function withWorkingSetup(request: StartRequest, tried: Trial): Promise<Trial> {
  const { repo, folder, settings, signal } = request;
  const {
    failedSetup,
    setup: { commands },
  } = tried;
  if (!failedSetup || signal?.aborted) return tried;
  const stop = cannotStart(failedSetup, "setup_command", "Put that right", await sandboxAdvice(request));
  const install = commands.installs.find(
    ({ command, origin }) => command === failedSetup.command && origin !== "given",
  );
  if (!install) throw stop;
  const retry = async (other: ProjectCommands, outcome: string): Promise<Trial> =>
    withWorkingSetup(
      request,
      await trial(request, other, [...tried.warnings, `${describeFailure(failedSetup)}, so ${outcome}.`]),
    );

  const without = install.ecosystems.includes("python")
    ? await retry(
        projectCommands(repo, folder, settings, { inheritPython: true }),
        "the checks use the Python packages that you have installed",
      )
    : await retry(
        { ...commands, installs: commands.installs.filter((it) => it !== install) },
        "the run goes on without those dependencies",
      );
  // Tests that fail without their dependencies say nothing about the code.
  const hasOwnPackages = install.ecosystems.includes("python") && commands.python?.usersOwn;
  if (install.origin === "primary" && !hasOwnPackages && failedTests(without).length > 0) throw stop;
  return without;
}

/** Some projects' tests need a build first, which only trying can tell. */
async function withBuildIfNeeded(request: StartRequest, tried: Trial): Promise<Trial> {
  const { commands } = tried.setup;
  const failed = failedTests(tried).filter(({ exit_code }) => exit_code !== null);
  if (failed.length === 0 || commands.builds.length === 0) return tried;
  const place = { ...request.place, logPrefix: `${request.place.logPrefix}built-` };
  const built = await trial(
    { ...request, place },
    { ...commands, setup: [...commands.setup, ...commands.builds] },
    tried.warnings,
  );
  return !built.failedSetup && failedTests(built).length < failedTests(tried).length ? built : tried;
}

async function runBaseline(request: StartRequest, firstSetup: CheckoutSetup): Promise<WorkingStart> {
  const installed = await withWorkingSetup(request, await trial(request, firstSetup));
  const { setup, checker, results, written, warnings } = await withBuildIfNeeded(request, installed);
  const advice = await sandboxAdvice(request);
  const baseline = judgeBaseline(setup.commands, request.signal?.aborted ? [] : results, { advice });
  setup.commands = baseline.commands;
  if (baseline.red && advice)
    warnings.push(
      `If \`${baseline.red.command}\` passes in your own checkout, read ${basename(baseline.red.log_path)}. ${advice}`,
    );
  const byProducts = written.filter(({ kind }) => kind === "added").map(({ path }) => path);
  return { ...baseline, warnings: [...warnings, ...baseline.warnings], setup, checker, byProducts };
}

async function sandboxAdvice({ settings }: StartRequest): Promise<string> {
  if (settings.sandbox === "off" || (await sandboxProblem())) return "";
  return "It runs in the sandbox, where it gets your files, logins and network only through --sandbox-read, --pass-env and --sandbox-network host.";
}
