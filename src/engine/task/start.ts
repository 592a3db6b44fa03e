// Tries the setup and the checks on the starting commit, before anything is spent.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gitAsync } from "../../git/run.ts";
import { type ProjectCommands, projectCommands } from "../../project/stacks/commands.ts";
import { sandboxProblem } from "../../sandbox/sandbox.ts";
import { PASSED_FILE } from "../checkouts/clean.ts";
import { toolchainStamp } from "../checkouts/dependencies/installer.ts";
import { readRecord, shortHash } from "../checkouts/files.ts";
import type { CheckoutPool } from "../checkouts/pool.ts";
import { type Baseline, baselineTests, cannotStart, judgeBaseline } from "../gate/baseline.ts";
import { describeFailure } from "../gate/command.ts";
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

export async function treeOf({ top }: SetupOptions["repo"], commit: string): Promise<string> {
  return (await gitAsync(top, ["rev-parse", `${commit}^{tree}`])).trim();
}

/** Throws a UserError, with the fix, if the setup fails or a check cannot run. */
export async function tryStart(request: StartRequest): Promise<WorkingStart> {
  const { repo, pool, settings, commit, place } = request;
  const [tree, setup] = await Promise.all([treeOf(repo, commit), CheckoutSetup.create(request, request.commands)]);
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
    const { failedSetup } = await checker.check({ place, commit, tree, tests: [], lints: [], logName: "check" });
    if (!failedSetup) return { ...saved, setup: remembered, checker };
  }

  const start = await runBaseline(request, tree, setup);
  if (!start.red && !request.signal?.aborted) {
    const { commands, tolerated, warnings, byProducts } = start;
    const entry: SavedBaseline = { commands, tolerated, warnings, byProducts, time: Date.now() };
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(Object.fromEntries([...recent, [key, entry]])));
    renameSync(`${file}.${process.pid}`, file);
  }
  return start;
}

async function runBaseline(request: StartRequest, tree: string, firstSetup: CheckoutSetup): Promise<WorkingStart> {
  const { repo, folder, pool, settings, commit, place, signal } = request;
  const warnings: string[] = [];
  const attempt = async (setup: CheckoutSetup): Promise<CheckOutcome & { setup: CheckoutSetup; checker: Checker }> => {
    const checker = new Checker(pool, setup, request);
    const [tests, lints] = [baselineTests(setup.commands), setup.commands.lints.map(({ command }) => command)];
    return { setup, checker, ...(await checker.check({ place, commit, tree, tests, lints, logName: "check" })) };
  };
  const withCommands = async (commands: ProjectCommands): ReturnType<typeof attempt> =>
    attempt(await CheckoutSetup.create(request, commands));

  let tried = await attempt(firstSetup);
  while (tried.failedSetup && !signal?.aborted) {
    const { commands } = tried.setup;
    const failure = describeFailure(tried.failedSetup);
    const install = commands.installs.find(({ command }) => command === tried.failedSetup?.command);
    const hasOwnPython =
      install?.ecosystems[0] === "python" && (commands.python?.usersOwn || commands.python?.inherits);
    if (install && install.origin !== "given" && hasOwnPython) {
      warnings.push(`${failure}, so the checks use the Python packages that you have installed.`);
      tried = await withCommands(projectCommands(repo, folder, settings, { inheritPython: true }));
    } else if (
      install?.origin === "other" ||
      (install?.origin === "primary" && commands.checks.length + commands.suite.length === 0)
    ) {
      warnings.push(`${failure}, so the run goes on without those dependencies.`);
      tried = await withCommands({ ...commands, installs: commands.installs.filter((it) => it !== install) });
    } else throw cannotStart(tried.failedSetup, "setup_command", `Put that right${await sandboxAdvice(request)}`);
  }

  // Some projects' tests need a build first, which only trying can tell.
  const { commands } = tried.setup;
  const failedTests = ({ results }: CheckOutcome): number =>
    results.filter((it) => !it.passed && baselineTests(commands).includes(it.command)).length;
  if (failedTests(tried) > 0 && commands.builds.length > 0 && !signal?.aborted) {
    const built = await attempt(
      await CheckoutSetup.create(request, { ...commands, setup: [...commands.setup, ...commands.builds] }),
    );
    if (!built.failedSetup && failedTests(built) < failedTests(tried)) tried = built;
  }

  const { setup, checker, results, written } = tried;
  const baseline = judgeBaseline(setup.commands, signal?.aborted ? [] : results, await sandboxAdvice(request));
  setup.commands = baseline.commands;
  const byProducts = written.filter(({ kind }) => kind === "added").map(({ path }) => path);
  return { ...baseline, warnings: [...warnings, ...baseline.warnings], setup, checker, byProducts };
}

async function sandboxAdvice({ settings }: StartRequest): Promise<string> {
  if (settings.sandbox === "off" || (await sandboxProblem())) return "";
  return " (in the sandbox, what it needs of your files, logins or network takes --sandbox-read, --pass-env or --sandbox-network host)";
}
