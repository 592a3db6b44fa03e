// Prepares a checkout for a worker, a check or a judge, and runs the project's commands in it.
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import type { RunSettings } from "../../project/config.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import { isDependencyPath } from "../../project/stacks/manifests.ts";
import { configWithoutCredentials, type Environment } from "../../sandbox/credentials.ts";
import type { Confinement } from "../../sandbox/policy.ts";
import type { Checkout } from "./checkout.ts";
import { type CommandResult, runCommand } from "./command.ts";
import { copyCompiled } from "./compiler-cache.ts";
import { heldCopy } from "./dependencies/copies.ts";
import { DependencyInstaller } from "./dependencies/installer.ts";
import { findUsersPython, type UsersPython } from "./dependencies/python.ts";
import { checkoutEnvironment } from "./environment.ts";
import { SetupNetwork } from "./setup-network.ts";
import { findSubmodules, type Submodules } from "./submodules.ts";
import { linkNeighbours } from "./surroundings.ts";

/** Which attempt at which task a step belongs to. */
export interface StepPlace {
  id: string;
  /** The task's key in the log, which is its id unless the plan was renumbered. */
  key?: string;
  attempt: number;
  /** What the absolute names of its logs start with. */
  logPrefix: string;
  /** Ends the step's programs. */
  signal?: AbortSignal;
  /** Told of each command as it starts. */
  onCommand?(command: string, logName: string): void;
  /** Returns once it is worth running a failed check again. */
  beforeRetry?(): Promise<void>;
}

export interface SetupOptions {
  repo: Repository;
  settings: RunSettings;
  /** The starting commit, which holds nothing that a worker has yet to have reviewed. */
  commit?: string;
  /** A pass that another process has seen on the same tree counts, as it must between the commands of a session. */
  trustsEarlierPasses?: boolean;
}

interface RunOptions {
  /** For a step of the setup: what it needs of the sandbox, besides the network. */
  asSetup?: Pick<Confinement, "localServers" | "readable">;
  env?: Environment;
  timeoutSec?: number;
  timesFile?: string;
}

const INCLUDE_FILE = ".worktreeinclude";

/** The ignored files that .worktreeinclude lists, such as `.env`. */
async function includedFiles({ top }: Repository): Promise<string[]> {
  if (!existsSync(join(top, INCLUDE_FILE))) return [];
  const listed = await gitAsync(top, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`]);
  const input = nulSeparated(listed)
    .map((path) => `./${path}\0`)
    .join("");
  const ignored = input && (await gitAsync(top, ["check-ignore", "-z", "--stdin"], { input, allow: [1] }));
  // `.env` in the list also matches node_modules/some-package/.env.
  return nulSeparated(ignored)
    .map((path) => path.slice(2))
    .filter((path) => !/(?:^|\/)(?:node_modules|\.?venv)\/|\/$/.test(path));
}

/** A remote's URL may hold a token, and so does the header that a job in GitHub Actions leaves. */
function configsWithLogin(gitDirs: string[]): string[] {
  return gitDirs
    .map((gitDir) => join(gitDir, "config"))
    .filter((path) => {
      const text = readIfExists(path) ?? "";
      return configWithoutCredentials(text) !== text;
    });
}

/** Edits in a kept folder are not looked at, so one that holds source would lose them. */
async function requireUntracked({ top }: Repository, kept: string[]): Promise<void> {
  const [tracked] =
    kept.length > 0 ? nulSeparated(await gitAsync(top, ["--literal-pathspecs", "ls-files", "-z", "--", ...kept])) : [];
  if (tracked)
    throw new UserError(
      `\`keep\` is for build output, but git tracks ${tracked}. Name a folder that git ignores.`,
      Exit.usage,
    );
}

export class CheckoutSetup {
  private readonly installer: DependencyInstaller;
  private readonly network: SetupNetwork;

  private constructor(
    private readonly options: SetupOptions,
    /** The baseline may drop some, or add a build to the setup. */
    public commands: ProjectCommands,
    readonly python: UsersPython | undefined,
    private readonly included: string[],
    private readonly submodules: Submodules | undefined,
  ) {
    this.installer = new DependencyInstaller(options.repo, commands, python, options.settings.store_limit_mb);
    this.network = new SetupNetwork(options.repo, options.settings, options.commit, included);
  }

  static async create(options: SetupOptions, commands: ProjectCommands): Promise<CheckoutSetup> {
    const { repo } = options;
    const found = await Promise.all([
      commands.python?.inherits ? findUsersPython(repo.top, commands.python.usersOwn) : undefined,
      includedFiles(repo),
      commands.submodules ? findSubmodules(repo) : undefined,
    ]);
    await requireUntracked(repo, options.settings.keep ?? []);
    return new CheckoutSetup(options, commands, ...found);
  }

  /** Whatever else an install wrote, such as a lock file, is the setup's, and a task may need to change it. */
  private keptOf(installed: string[] = []): string[] {
    const { caches, python } = this.commands;
    return [...caches, ...installed.filter((path) => isDependencyPath(path) || path === python?.path)];
  }

  /** Gives the checkout exactly the files of `commit`, with `head` as its HEAD, and sets it up. Returns what failed. */
  async prepare(
    checkout: Checkout,
    place: StepPlace,
    commit: string,
    head = commit,
  ): Promise<CommandResult | undefined> {
    const { isNew } = await checkout.reset(commit, this.keptOf(heldCopy(checkout)?.paths));
    if (isNew) await copyCompiled(checkout, this.commands.compilerCaches);
    await checkout.addPrivateRepo(head, commit !== head);
    linkNeighbours(checkout.path, this.options.repo.top, this.options.settings);
    let steps = 0;
    const run = async (commands: string[], readable?: string[]): Promise<CommandResult | undefined> => {
      for (const command of commands) {
        const logName = ++steps > 1 ? `setup-${steps}` : "setup";
        const isGiven = this.commands.setup.some((it) => it.command === command && it.origin === "given");
        const result = await this.network.run(commit, command, isGiven, (localServers) =>
          this.run(checkout, place, logName, command, { asSetup: { localServers, readable } }),
        );
        if (!result.passed) return result;
      }
      return undefined;
    };
    this.copyIncluded(checkout);
    let failed = this.submodules && (await run([this.submodules.command], this.submodules.clones));
    const provided = failed ? undefined : await this.installer.provide(checkout, run);
    checkout.prepared.kept = this.keptOf(provided?.paths);
    checkout.privateRepo.exclude(checkout.path, checkout.prepared.kept);
    failed ??=
      provided?.failed ??
      (await run([...(provided?.rebuilds ?? []), ...this.commands.setup.map(({ command }) => command)]));
    const hasOtherFiles = provided?.paths.some((path) => !checkout.prepared.kept.includes(path));
    if (steps + this.included.length > 0 || hasOtherFiles) await checkout.acceptSetup();
    return failed;
  }

  private copyIncluded(checkout: Checkout): void {
    const { top } = this.options.repo;
    for (const path of this.included.filter((it) => existsSync(join(top, it)))) {
      // A link on either side would carry a write out of the checkout, so files are copied and never linked.
      rmSync(join(checkout.path, path), { recursive: true, force: true });
      cpSync(join(top, path), join(checkout.path, path), { recursive: true, dereference: true });
    }
  }

  environment(checkout: Checkout, { id, attempt }: StepPlace): Environment {
    return {
      ...checkoutEnvironment(this.options.repo.top, checkout.path, this.commands),
      ...checkout.protection.environment(),
      ...{ DOMESTIQUE_WORKER: "1", DOMESTIQUE_TASK: id, DOMESTIQUE_ATTEMPT: String(attempt) },
    };
  }

  /** The user's checkout, with its `.env`, is hidden unless their own commands ask for it. */
  confinement({ surroundings }: Checkout, asSetup?: RunOptions["asSetup"]): Confinement {
    const { repo, settings } = this.options;
    const given = [settings.setup_command, settings.check_command, settings.lint_command, settings.oracle_command];
    const isShown =
      given.some((command) => command?.includes("DOMESTIQUE_MAIN_CHECKOUT")) ||
      (asSetup && this.commands.setup.some(({ origin }) => origin === "given"));
    const python = this.python ? [...this.python.prefixes, ...Object.keys(this.python.sites)] : [];
    return {
      settings,
      hidden: isShown ? configsWithLogin([repo.commonDir, ...(this.submodules?.clones ?? [])]) : [repo.top],
      readable: [...python, ...(isShown ? [repo.top] : []), ...(asSetup?.readable ?? [])],
      surroundings,
      online: asSetup !== undefined,
      localServers: asSetup?.localServers,
    };
  }

  /** Runs one of the project's commands in the sandbox. */
  run(
    checkout: Checkout,
    place: StepPlace,
    logName: string,
    command: string,
    { asSetup, env = {}, timesFile, timeoutSec = this.options.settings.oracle_timeout_sec }: RunOptions = {},
  ): Promise<CommandResult> {
    // Under CI, test runners do not watch. `uv run` would install again, which a check has no network for.
    const forChecks = {
      CI: process.env.CI ?? "true",
      UV_NO_SYNC: this.commands.installs.some((it) => it.command.includes("uv sync")) ? "1" : undefined,
    };
    place.onCommand?.(command, logName);
    return runCommand(command, {
      cwd: checkout.path,
      env: { ...this.environment(checkout, place), ...(asSetup ? {} : forChecks), ...env },
      logFile: `${place.logPrefix}${logName}.log`,
      timeoutSec,
      timesFile,
      signal: place.signal,
      confinement: this.confinement(checkout, asSetup),
    });
  }
}
