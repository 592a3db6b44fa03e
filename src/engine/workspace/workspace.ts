// Where the project's commands run, on any commit.
import { join, relative } from "node:path";
import { isKind } from "../../project/path-kinds.ts";
import type { ProjectCommand, ProjectCommands } from "../../project/stacks/commands.ts";
import { projectCommands } from "../../project/stacks/commands.ts";
import { isDependencyPath, isManifest } from "../../project/stacks/manifests.ts";
import { withoutCredentials } from "../../sandbox/credentials.ts";
import { sandboxProblem } from "../../sandbox/sandbox.ts";
import type { Difference } from "../git/commits.ts";
import { changesBetween, Mode } from "../git/commits.ts";
import type { Baseline } from "./baseline.ts";
import type { CheckRequest } from "./checker.ts";
import { Checker } from "./checker.ts";
import { heldCopy } from "./dependencies/copies.ts";
import { toolchainStamp } from "./dependencies/installer.ts";
import { shortHash } from "./files.ts";
import type { Observed } from "./observed.ts";
import type { CheckoutPool } from "./pool.ts";
import { RESULTS_FOLDER, ResultStore } from "./result-store.ts";
import type { SetupOptions } from "./setup.ts";
import { CheckoutSetup } from "./setup.ts";

/** What the gate needs to run commands. A session whose checks work only in the user's checkout has one of its own. */
export interface Testbed {
  baseline: Baseline;
  /** It has only the files as they are, so there can be no experiment. */
  isInPlace: boolean;
  /** The parts of the project in which a probe has shown that the checks read the source. */
  reached: Set<string>;
  /** The variables that commands do not get. */
  withheld: string[];
  commandsAt(commit: string): Promise<ProjectCommands>;
  results(request: CheckRequest): Promise<Observed[]>;
  /** The same in the sandbox. Undefined if none can start. */
  confined(): Promise<Testbed | undefined>;
  /** Whether two runs of the checks would share no port or database, and each have the cores that it needs. */
  mayOverlap?(): Promise<boolean>;
}

export interface WorkspaceOptions extends SetupOptions {
  /** Where the user is. */
  folder: string;
  pool: CheckoutPool;
}

export function environmentKey({ settings }: SetupOptions, { commands, python }: CheckoutSetup): string {
  const { sandbox, sandbox_network, sandbox_read, sandbox_write, pass_env } = settings;
  const confinement = { sandbox, sandbox_network, sandbox_read, sandbox_write, pass_env };
  return shortHash([commands.installs, commands.setup, python, toolchainStamp(), process.env.PATH, confinement]);
}

export function checkerFor(options: WorkspaceOptions, setup: CheckoutSetup): Checker {
  const { pool } = options;
  return new Checker(
    pool,
    setup,
    options,
    new ResultStore(join(pool.folder, RESULTS_FOLDER), environmentKey(options, setup)),
  );
}

/** Detects the project's commands in a commit's files. */
export function commandsIn(
  { repo, folder, settings, pool }: WorkspaceOptions,
  commit: string,
  caches: string[] = [],
): Promise<ProjectCommands> {
  return pool.use("check", async (checkout) => {
    await checkout.reset(commit, [...(heldCopy(checkout)?.paths ?? []).filter(isDependencyPath), ...caches]);
    await checkout.addPrivateRepo(commit, false);
    const here = join(checkout.path, relative(repo.top, folder));
    return projectCommands({ ...repo, top: checkout.path }, here, settings, {
      usersCheckout: { top: repo.top, folder },
    });
  });
}

export class Workspace implements Testbed {
  readonly isInPlace = false;
  readonly reached = new Set<string>();
  /** By commit, and by the state of the files that detection reads. */
  private readonly variants = new Map<string, Promise<Workspace>>();
  private inSandbox?: Promise<Workspace>;

  constructor(
    private readonly options: WorkspaceOptions,
    readonly setup: CheckoutSetup,
    readonly checker: Checker,
    readonly baseline: Baseline,
  ) {}

  /** For commands that have been tried before. */
  static async of(options: WorkspaceOptions, baseline: Baseline): Promise<Workspace> {
    const setup = await CheckoutSetup.create(options, baseline.commands);
    return new Workspace(options, setup, checkerFor(options, setup), baseline);
  }

  get pool(): CheckoutPool {
    return this.options.pool;
  }

  get withheld(): string[] {
    const { sandbox, pass_env } = this.options.settings;
    return sandbox === "off" ? [] : Object.keys(withoutCredentials(process.env, pass_env));
  }

  private variant(key: string, make: () => Promise<Workspace>): Promise<Workspace> {
    if (!this.variants.has(key)) this.variants.set(key, make());
    return this.variants.get(key) as Promise<Workspace>;
  }

  /** The workspace for a commit, which has other commands if it adds a package or changes a manifest. */
  at(commit: string): Promise<Workspace> {
    const { commit: start = commit, commands } = this.baseline;
    // A package's first test gives it a check.
    const lacksChecks = commands.checks.length === 0 || Boolean(commands.unchecked?.length);
    const decides = ({ path, modeBefore }: Difference): boolean =>
      isKind("test", path) ? lacksChecks && modeBefore === Mode.deleted : isManifest(path);
    return this.variant(commit, async () => {
      const changes = (await changesBetween(this.options.repo, start, commit)).filter(decides);
      return changes.length === 0 ? this : this.variant(shortHash(changes), () => this.detectAgain(commit));
    });
  }

  private async detectAgain(commit: string): Promise<Workspace> {
    const { commands: old, dropped = [] } = this.baseline;
    const found = await commandsIn(this.options, commit, old.caches);
    // What the start has shown stands: a command that could not run, an install that had to be replaced, a build.
    const usable = (some: ProjectCommand[]): ProjectCommand[] =>
      some.flatMap((it) => (dropped.includes(it.command) ? usable(it.fallbacks ?? []) : it));
    const inPackages = new Set(found.installs.map((it) => it.folder));
    const installs = [
      ...old.installs.filter((it) => inPackages.has(it.folder) && it.ecosystems.includes("python")),
      ...found.installs.filter(
        (it) => !(it.ecosystems.includes("python") && old.python) && !dropped.includes(it.command),
      ),
    ];
    const commands = {
      ...found,
      installs,
      setup: old.setup,
      python: old.python ?? found.python,
      checks: usable(found.checks),
      lints: usable(found.lints),
      suite: usable(found.suite),
    };
    const whatRuns = ({ installs, checks, lints, suite }: ProjectCommands): string[] =>
      [installs, checks, lints, suite].map((some) =>
        some
          .map((it) => it.command)
          .sort()
          .join("\n"),
      );
    return shortHash(whatRuns(commands)) === shortHash(whatRuns(old))
      ? this
      : Workspace.of(this.options, { ...this.baseline, commands });
  }

  async commandsAt(commit: string): Promise<ProjectCommands> {
    return (await this.at(commit)).baseline.commands;
  }

  async results(request: CheckRequest): Promise<Observed[]> {
    return (await this.at(request.commit)).checker.results({ ...request, unobserved: this.baseline.unobserved });
  }

  async mayOverlap(): Promise<boolean> {
    const { sandbox, sandbox_network } = this.options.settings;
    const hasOwnLoopback = process.platform === "linux" && sandbox !== "off" && sandbox_network !== "host";
    const checks = this.baseline.commands.checks.map(({ command }) => command);
    return hasOwnLoopback && this.checker.hasRoomForTwo(checks) && !(await sandboxProblem());
  }

  async confined(): Promise<Workspace | undefined> {
    const { options } = this;
    if (await sandboxProblem()) return undefined;
    if (options.settings.sandbox !== "off") return this;
    this.inSandbox ??= Workspace.of({ ...options, settings: { ...options.settings, sandbox: "on" } }, this.baseline);
    return this.inSandbox;
  }
}
