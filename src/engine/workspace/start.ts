// Tries the project's commands on the starting commit, before anything is spent.
import { basename, join } from "node:path";
import { treeOf } from "../../git/snapshot.ts";
import type { ProjectCommand } from "../../project/stacks/commands.ts";
import { type ProjectCommands, projectCommands } from "../../project/stacks/commands.ts";
import { sandboxProblem } from "../../sandbox/sandbox.ts";
import { testsThat } from "../results/observation.ts";
import { type Baseline, baselineTests, cannotStart, judgeBaseline } from "./baseline.ts";
import type { Checker, CheckOutcome } from "./checker.ts";
import type { Checkout } from "./checkout.ts";
import { PASSED_FILE } from "./clean.ts";
import { describeFailure } from "./command.ts";
import { saveCompiled } from "./compiler-cache.ts";
import { readRecord, replaceFile, shortHash } from "./files.ts";
import type { Observed } from "./observed.ts";
import { MAX_AGE_MS } from "./result-store.ts";
import { CheckoutSetup, type StepPlace } from "./setup.ts";
import type { WorkspaceOptions } from "./workspace.ts";
import { checkerFor, environmentKey, Workspace } from "./workspace.ts";

export interface StartRequest extends WorkspaceOptions {
  commands: ProjectCommands;
  commit: string;
  place: StepPlace;
}

/** Throws a UserError, with the fix, if the setup fails or a check cannot run. */
export async function openWorkspace(request: StartRequest): Promise<Workspace> {
  const { repo, pool, commands, commit, place } = request;
  const { installs, setup: steps, checks, lints, suite } = commands;
  if ([installs, steps, checks, lints, suite].flat().length === 0)
    return Workspace.of(request, { ...judgeBaseline(commands, []), commit });

  const [tree, setup] = await Promise.all([treeOf(repo, commit), CheckoutSetup.create(request, commands)]);
  const environment = environmentKey(request, setup);
  const [ofTree, ofAnyTree] = [shortHash([tree, commands, environment]), shortHash([commands, environment])];
  const file = join(pool.folder, PASSED_FILE);
  const stored = Object.entries(readRecord<Record<string, Baseline & { time: number }>>(file) ?? {});
  const recent = new Map(stored.filter(([, { time }]) => Date.now() - time < MAX_AGE_MS));
  const passed = recent.get(ofTree) ?? recent.get(ofAnyTree);
  const remembered = passed && (await Workspace.of(request, { ...passed, commit }));
  // A session's last task has just passed on this very tree.
  const all = [...baselineTests(commands), ...lints.map(({ command }) => command)];
  const holds = remembered && (recent.has(ofTree) || remembered.checker.hasPassed(tree, all));
  if (holds && (request.trustsEarlierPasses || (await canSetUp(remembered, request)))) return remembered;

  const workspace = await runBaseline(request, setup);
  const { red, redLints = [], warnings } = workspace.baseline;
  // What had to be left out is tried again next time, since the user may have mended its cause.
  if (red.length + warnings.length > 0 || place.signal?.aborted) return workspace;
  // A lint that had to be excused here may pass on another tree.
  for (const key of redLints.length === 0 ? [ofTree, ofAnyTree] : [ofTree])
    recent.set(key, { ...workspace.baseline, time: Date.now() });
  replaceFile(file, JSON.stringify(Object.fromEntries(recent)));
  return workspace;
}

/** The store may have been emptied, or a registry's login may have run out. */
async function canSetUp({ checker }: Workspace, { place, commit }: StartRequest): Promise<boolean> {
  const { failedSetup } = await checker.check({
    place,
    commit,
    tests: [],
    lints: [],
    logName: "check",
    purpose: "start",
  });
  return !failedSetup;
}

interface Start extends CheckOutcome {
  setup: CheckoutSetup;
  checker: Checker;
  warnings: string[];
}

/** Runs the tests and lints under one set of commands. */
async function tryStart(
  request: StartRequest,
  given: CheckoutSetup | ProjectCommands,
  warnings: string[] = [],
): Promise<Start> {
  const { place, commit } = request;
  const setup = given instanceof CheckoutSetup ? given : await CheckoutSetup.create(request, given);
  const checker = checkerFor(request, setup);
  const [tests, lints] = [baselineTests(setup.commands), setup.commands.lints.map(({ command }) => command)];
  const afterwards = (checkout: Checkout): Promise<void> => saveCompiled(checkout, setup.commands.compilerCaches);
  return {
    setup,
    checker,
    warnings,
    ...(await checker.check({ place, commit, tests, lints, logName: "check", purpose: "start", afterwards })),
  };
}

function failedTests({ setup, results }: Start): Observed[] {
  return results.filter(({ passed, command }) => !passed && baselineTests(setup.commands).includes(command));
}

const LACKS_PACKAGE =
  /Cannot find (?:module|package)|Failed to resolve|(?:Import|ModuleNotFound)Error|fixture '.*' not found/;

/** Other tests pass, and none of those that fail asks for a package. */
function isOldFailure({ tests, observation }: Observed): boolean {
  const failed = testsThat("failed", observation.tests);
  return Boolean(tests?.passed) && failed.length > 0 && !failed.some(({ message = "" }) => LACKS_PACKAGE.test(message));
}

/** Tries to do without a detected install that fails. Throws if the setup fails and there is no way round it. */
async function withWorkingSetup(request: StartRequest, tried: Start): Promise<Start> {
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
  const retry = async (other: ProjectCommands, outcome: string): Promise<Start> =>
    withWorkingSetup(
      request,
      await tryStart(request, other, [...tried.warnings, `${describeFailure(failedSetup)}, so ${outcome}.`]),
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
  if (install.origin === "primary" && !hasOwnPackages && !failedTests(without).every(isOldFailure)) throw stop;
  return without;
}

/** A script that fails at the start, as `task test` may for want of a tool, gives way to the commands that it runs. */
async function withFallbacks(request: StartRequest, tried: Start): Promise<Start> {
  const { commands } = tried.setup;
  const { checks, lints, suite } = commands;
  const givesWay = ({ command, fallbacks }: ProjectCommand): boolean =>
    fallbacks !== undefined && tried.results.some((result) => result.command === command && !result.passed);
  const failed = new Set([...checks, ...lints, ...suite].filter(givesWay).map(({ command }) => command));
  if (failed.size === 0 || request.place.signal?.aborted) return tried;
  const replaced = (some: ProjectCommand[]): ProjectCommand[] =>
    some.flatMap((it) => (givesWay(it) && it.fallbacks) || it);
  const place = { ...request.place, logPrefix: `${request.place.logPrefix}direct-` };
  return tryStart(
    { ...request, place },
    { ...commands, checks: replaced(checks), lints: replaced(lints), suite: replaced(suite) },
    [
      ...tried.warnings,
      ...[...failed].map((command) => `\`${command}\` fails on the starting commit, so what it calls is run directly.`),
    ],
  );
}

/** Some projects' tests need a build first, which only trying can tell. */
async function withBuildIfNeeded(request: StartRequest, tried: Start): Promise<Start> {
  const { commands } = tried.setup;
  const failed = failedTests(tried).filter(({ exitCode }) => exitCode !== null);
  if (failed.length === 0 || commands.builds.length === 0) return tried;
  const place = { ...request.place, logPrefix: `${request.place.logPrefix}built-` };
  const built = await tryStart(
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
  const installed = await withWorkingSetup(request, await tryStart(request, firstSetup));
  const built = await withBuildIfNeeded(request, installed);
  const { setup, checker, results, warnings } = await withFallbacks(request, built);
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
  const textsIn = ({ installs, checks, lints, suite }: ProjectCommands): string[] =>
    [...installs, ...checks, ...lints, ...suite].map(({ command }) => command);
  baseline.dropped = textsIn(request.commands).filter((command) => !textsIn(baseline.commands).includes(command));
  baseline.byProducts = [...checker.written].flatMap(([path, { isNew }]) => (isNew ? path : []));
  return new Workspace(request, setup, checker, { ...baseline, commit: request.commit });
}

async function sandboxAdvice({ settings }: StartRequest): Promise<string> {
  if (settings.sandbox === "off" || (await sandboxProblem())) return "";
  return "It runs in the sandbox, where it gets your files, logins and network only through --sandbox-read, --pass-env and --sandbox-network host.";
}
