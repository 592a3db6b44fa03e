// Where the project's commands run. Opening it tries them on the starting commit, before anything is spent.
import { basename, join } from "node:path";
import { treeOf } from "../../git/snapshot.ts";
import { type ProjectCommand, type ProjectCommands, projectCommands } from "../../project/stacks/commands.ts";
import { sandboxProblem } from "../../sandbox/sandbox.ts";
import { type Baseline, baselineTests, cannotStart, judgeBaseline } from "./baseline.ts";
import { Checker, type CheckOutcome } from "./checker.ts";
import type { Checkout } from "./checkout.ts";
import { PASSED_FILE } from "./clean.ts";
import { type CommandResult, describeFailure } from "./command.ts";
import { saveCompiled } from "./compiler-cache.ts";
import { toolchainStamp } from "./dependencies/installer.ts";
import { readRecord, replaceFile, shortHash } from "./files.ts";
import type { CheckoutPool } from "./pool.ts";
import { CheckoutSetup, type SetupOptions, type StepPlace } from "./setup.ts";

export interface Workspace {
  pool: CheckoutPool;
  setup: CheckoutSetup;
  checker: Checker;
  baseline: Baseline;
}

export interface StartRequest extends SetupOptions {
  folder: string;
  pool: CheckoutPool;
  commands: ProjectCommands;
  commit: string;
  place: StepPlace;
}

/** Things outside the tree, such as a database or the date, can turn a check red, so a pass is not trusted for long. */
const MAX_AGE_MS = 12 * 60 * 60 * 1000;

/** A workspace for commands that have been tried before. */
export async function reopenWorkspace(
  options: SetupOptions,
  pool: CheckoutPool,
  baseline: Baseline,
): Promise<Workspace> {
  const setup = await CheckoutSetup.create(options, baseline.commands);
  return { pool, setup, checker: new Checker(pool, setup, options), baseline };
}

/** Throws a UserError, with the fix, if the setup fails or a check cannot run. */
export async function openWorkspace(request: StartRequest): Promise<Workspace> {
  const { repo, pool, settings, commands, commit, place } = request;
  const { installs, setup: steps, checks, lints, suite } = commands;
  if ([installs, steps, checks, lints, suite].flat().length === 0)
    return reopenWorkspace(request, pool, judgeBaseline(commands, []));

  const [tree, setup] = await Promise.all([treeOf(repo, commit), CheckoutSetup.create(request, commands)]);
  const { sandbox, sandbox_network, sandbox_read, sandbox_write, pass_env } = settings;
  const confinement = { sandbox, sandbox_network, sandbox_read, sandbox_write, pass_env };
  const key = shortHash([tree, commands, setup.python, toolchainStamp(), process.env.PATH, confinement]);
  const file = join(pool.folder, PASSED_FILE);
  const recent = Object.entries(readRecord<Record<string, Baseline & { time: number }>>(file) ?? {}).filter(
    ([, { time }]) => Date.now() - time < MAX_AGE_MS,
  );
  const passed = recent.find(([name]) => name === key)?.[1];
  if (passed) {
    const remembered = await reopenWorkspace(request, pool, passed);
    // The setup is still tried: the store may have been emptied, or a registry's login may have run out.
    const { failedSetup } = await remembered.checker.check({ place, commit, tests: [], lints: [], logName: "check" });
    if (!failedSetup) return remembered;
  }

  const workspace = await runBaseline(request, setup);
  if (workspace.baseline.red.length === 0 && !place.signal?.aborted)
    replaceFile(
      file,
      JSON.stringify(Object.fromEntries([...recent, [key, { ...workspace.baseline, time: Date.now() }]])),
    );
  return workspace;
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
  const { repo, folder, settings, place } = request;
  const {
    failedSetup,
    setup: { commands },
  } = tried;
  if (!failedSetup || place.signal?.aborted) return tried;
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

/** A script that fails at the start, as `task test` may for want of a tool, gives way to the commands that it runs. */
async function withFallbacks(request: StartRequest, tried: Trial): Promise<Trial> {
  const { commands } = tried.setup;
  const { checks, lints, suite } = commands;
  const givesWay = ({ command, fallbacks }: ProjectCommand): boolean =>
    fallbacks !== undefined && tried.results.some((result) => result.command === command && !result.passed);
  const failed = new Set([...checks, ...lints, ...suite].filter(givesWay).map(({ command }) => command));
  if (failed.size === 0 || request.place.signal?.aborted) return tried;
  const replaced = (some: ProjectCommand[]): ProjectCommand[] =>
    some.flatMap((it) => (givesWay(it) && it.fallbacks) || it);
  const place = { ...request.place, logPrefix: `${request.place.logPrefix}direct-` };
  return trial(
    { ...request, place },
    { ...commands, checks: replaced(checks), lints: replaced(lints), suite: replaced(suite) },
    [
      ...tried.warnings,
      ...[...failed].map((command) => `\`${command}\` fails on the starting commit, so what it calls is run directly.`),
    ],
  );
}

/** Some projects' tests need a build first, which only trying can tell. */
async function withBuildIfNeeded(request: StartRequest, tried: Trial): Promise<Trial> {
  const { commands } = tried.setup;
  const failed = failedTests(tried).filter(({ exitCode }) => exitCode !== null);
  if (failed.length === 0 || commands.builds.length === 0) return tried;
  const place = { ...request.place, logPrefix: `${request.place.logPrefix}built-` };
  const built = await trial(
    { ...request, place },
    {
      ...commands,
      setup: [...commands.setup, ...commands.builds],
      lints: commands.lints.filter((lint) => !commands.builds.some(({ command }) => command === lint.command)),
    },
    tried.warnings,
  );
  return !built.failedSetup && failedTests(built).length < failedTests(tried).length ? built : tried;
}

async function runBaseline(request: StartRequest, firstSetup: CheckoutSetup): Promise<Workspace> {
  const installed = await withWorkingSetup(request, await trial(request, firstSetup));
  const built = await withBuildIfNeeded(request, installed);
  const { setup, checker, results, written, warnings } = await withFallbacks(request, built);
  const failedInstalls = request.commands.installs.filter(
    ({ command, onlyAfterChange }) =>
      !onlyAfterChange && !setup.commands.installs.some((it) => it.command === command && !it.onlyAfterChange),
  );
  const advice = await sandboxAdvice(request);
  const baseline = judgeBaseline(setup.commands, request.place.signal?.aborted ? [] : results, {
    advice,
    failedInstalls,
  });
  setup.commands = baseline.commands;
  const [red] = baseline.red;
  if (red && advice)
    warnings.push(`If \`${red.command}\` passes in your own checkout, read ${basename(red.logPath)}. ${advice}`);
  baseline.warnings.unshift(...warnings);
  baseline.byProducts = written.filter(({ kind }) => kind === "added").map(({ path }) => path);
  return { pool: request.pool, setup, checker, baseline };
}

async function sandboxAdvice({ settings }: StartRequest): Promise<string> {
  if (settings.sandbox === "off" || (await sandboxProblem())) return "";
  return "It runs in the sandbox, where it gets your files, logins and network only through --sandbox-read, --pass-env and --sandbox-network host.";
}
