// Prepares a checkout for a worker, a check or a judge, and runs the project's commands in it.
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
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
}

export interface SetupOptions {
  repo: Repository;
  settings: RunSettings;
  /** A pass that another process has seen on the same tree counts, as it must between the commands of a session. */
  trustsEarlierPasses?: boolean;
}

interface RunOptions {
  isSetup?: boolean;
  env?: Environment;
  timeoutSec?: number;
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

/** Checks out the submodules that the user has, from the user's own clones of them. */
async function submoduleCommands({ top, gitDir }: Repository): Promise<string[]> {
  const listed = await gitAsync(top, ["config", "-z", "-f", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"], {
    allow: [1, 128],
  });
  const present = [...listed.matchAll(/submodule\.([^\n]+)\.path\n([^\0]*)\0/g)].filter(([, name = ""]) =>
    existsSync(join(gitDir, "modules", name, "HEAD")),
  );
  const sources = present.flatMap(([, name = ""]) => ["-c", `submodule.${name}.url=${join(gitDir, "modules", name)}`]);
  const update = [
    ..."submodule update --quiet --init --recursive --".split(" "),
    ...present.map(([, , path = ""]) => path),
  ];
  return present.length > 0 ? [quote(["git", "-c", "protocol.file.allow=always", ...sources, ...update])] : [];
}

/** A remote's URL may hold a token, and so does the header that a job in GitHub Actions leaves. */
function configsWithLogin({ commonDir }: Repository): string[] {
  return [join(commonDir, "config")].filter((path) => {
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

  private constructor(
    private readonly options: SetupOptions,
    /** The baseline may drop some, or add a build to the setup. */
    public commands: ProjectCommands,
    readonly python: UsersPython | undefined,
    private readonly included: string[],
    private readonly submodules: string[],
  ) {
    this.installer = new DependencyInstaller(options.repo, commands, python, options.settings.store_limit_mb);
  }

  static async create(options: SetupOptions, commands: ProjectCommands): Promise<CheckoutSetup> {
    const { repo } = options;
    const found = await Promise.all([
      commands.python?.inherits ? findUsersPython(repo.top, commands.python.usersOwn) : undefined,
      includedFiles(repo),
      commands.submodules ? submoduleCommands(repo) : [],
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
    let steps = 0;
    const run = async (commands: string[]): Promise<CommandResult | undefined> => {
      for (const command of commands) {
        const result = await this.run(checkout, place, ++steps > 1 ? `setup-${steps}` : "setup", command, {
          isSetup: true,
        });
        if (!result.passed) return result;
      }
      return undefined;
    };
    this.copyIncluded(checkout);
    let failed = await run(this.submodules);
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
  confinement(isSetup = false): Confinement {
    const { repo, settings } = this.options;
    const given = [settings.setup_command, settings.check_command, settings.lint_command, settings.oracle_command];
    const isShown =
      given.some((command) => command?.includes("DOMESTIQUE_MAIN_CHECKOUT")) ||
      (isSetup && this.commands.setup.some(({ origin }) => origin === "given"));
    const python = this.python ? [...this.python.prefixes, ...Object.keys(this.python.sites)] : [];
    return {
      settings,
      hidden: isShown ? configsWithLogin(repo) : [repo.top],
      readable: [...python, ...(isShown ? [repo.top] : []), ...(isSetup ? [join(repo.gitDir, "modules")] : [])],
      online: isSetup,
    };
  }

  /** Runs one of the project's commands in the sandbox. */
  run(
    checkout: Checkout,
    place: StepPlace,
    logName: string,
    command: string,
    { isSetup = false, env = {}, timeoutSec = this.options.settings.oracle_timeout_sec }: RunOptions = {},
  ): Promise<CommandResult> {
    // Under CI, test runners do not watch. `uv run` would install again, which a check has no network for.
    const forChecks = {
      CI: process.env.CI ?? "true",
      UV_NO_SYNC: this.commands.installs.some((it) => it.command.includes("uv sync")) ? "1" : undefined,
    };
    return runCommand(command, {
      cwd: checkout.path,
      env: { ...this.environment(checkout, place), ...(isSetup ? {} : forChecks), ...env },
      logFile: `${place.logPrefix}${logName}.log`,
      timeoutSec,
      signal: place.signal,
      confinement: this.confinement(isSetup),
    });
  }
}
