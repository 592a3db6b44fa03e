// Gives a checkout its dependencies. They are installed once for each state of the manifests, and copied from then on.
import { realpathSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import type { Repository } from "../../../git/repository.ts";
import { nulSeparated } from "../../../git/run.ts";
import { readIfExists } from "../../../platform/files.ts";
import { findProgram } from "../../../platform/programs.ts";
import { type InstallCommand, inFolder, type ProjectCommands } from "../../../project/stacks/commands.ts";
import { isDependencyPath, MANIFESTS } from "../../../project/stacks/manifests.ts";
import { parsePackageJson } from "../../../project/stacks/node.ts";
import { decode } from "../../../text/bytes.ts";
import type { Checkout } from "../checkout.ts";
import type { CommandResult } from "../command.ts";
import { removeLarge, shortHash } from "../files.ts";
import { dropCopy, restoreCopy } from "./copies.ts";
import { inheritPython, type UsersPython } from "./python.ts";
import { findEntry, removeEntries, saveEntry, trimStore } from "./store.ts";

/** Runs commands in order, and returns the first that fails. */
export type SetupRunner = (commands: string[]) => Promise<CommandResult | undefined>;

export interface Provided {
  failed?: CommandResult;
  /** What the checkout now holds of the store. */
  paths: string[];
  /** Still to be run on this tree. */
  rebuilds: string[];
}

/** What one tree needs installed. */
interface Needs {
  installs: InstallCommand[];
  /** The text of each package.json, by its path. */
  manifests: Map<string, string>;
  /** Differs between two trees if any manifest or lock file does. */
  state: string;
}

const ignore = (): undefined => undefined;

const LIFECYCLE_SCRIPTS = ["preinstall", "install", "postinstall", "prepublish", "prepare"];
/** Lifecycle scripts that read none of the project's source. */
const BUILDS_NOTHING =
  /^(?:(?:npx|pnpm|yarn|bunx|exec|-y)\s+)*(?:husky|simple-git-hooks|lefthook|patch-package|only-allow|is-ci|echo|true|exit|node \.husky)\b/;
const BUILD_OUTPUT = /\.(?:so|pyd|dylib|node)$|(?:^|\/)(?:dist|build|lib|target)$/;
/** pnpm, yarn and bun copy such a dependency, where npm links to it. */
const LOCAL_DEPENDENCY = /"(?:file|portal):/;

/** Changes when a program that an install builds for is upgraded, or replaced on PATH. */
export function toolchainStamp(): string {
  const programs = "node npm pnpm yarn bun python3 uv poetry pdm cargo go ruby php dotnet"
    .split(" ")
    .flatMap((name) => findProgram(name) ?? []);
  return shortHash([process.env.NODE_ENV, programs.map((path) => [realpathSync(path), statSync(path).mtimeMs])]);
}

/** These fill a cache of the tool's own, which may have been emptied since the entry was made. */
function onlyDownloads({ ecosystems }: InstallCommand): boolean {
  return ecosystems.every((ecosystem) => ["cargo", "go", "maven", "gradle", "dotnet", "deno"].includes(ecosystem));
}

export class DependencyInstaller {
  private readonly installing = new Map<string, Promise<unknown>>();
  /** The entries that this run has used. */
  private readonly used = new Set<string>();
  private readonly toolchain = toolchainStamp();
  private startingPythonManifests?: string;

  constructor(
    private readonly repo: Repository,
    private readonly commands: Pick<ProjectCommands, "installs" | "python">,
    private readonly python: UsersPython | undefined,
    private readonly limitMb?: number,
  ) {}

  /** The first checkout that it is given must hold the starting commit. */
  async provide(checkout: Checkout, run: SetupRunner): Promise<Provided> {
    const needs = await this.neededIn(checkout);
    const provided = await this.provideFor(checkout, needs, run);
    const optional = needs.installs.find((it) => it.onlyAfterChange && it.command === provided.failed?.command);
    if (!optional) return provided;
    // As when offline. The user's own packages may well be enough, which the checks will show.
    await removeLarge([join(checkout.path, this.commands.python?.path ?? ".venv")]);
    return this.provideFor(checkout, { ...needs, installs: needs.installs.filter((it) => !it.onlyAfterChange) }, run);
  }

  private async provideFor(checkout: Checkout, needs: Needs, run: SetupRunner): Promise<Provided> {
    const { installs, state } = needs;
    if (installs.length === 0 && !this.python) {
      await dropCopy(checkout);
      return { paths: [], rebuilds: [] };
    }
    const key = shortHash([this.repo.commonDir, installs, state, this.toolchain, this.python, this.commands.python]);
    while (this.installing.has(key)) await this.installing.get(key);
    // An entry that cannot be copied is damaged, and is installed anew.
    const stored = findEntry(key);
    const copied = stored && (await restoreCopy(checkout, stored).then(() => stored, ignore));
    if (!copied) {
      const install = this.install(checkout, key, needs, run);
      const done = install.catch(ignore).finally(() => this.installing.delete(key));
      this.installing.set(key, done);
      return install;
    }
    const downloads = this.used.has(key) ? [] : installs.filter(onlyDownloads);
    const failed = await run(downloads.map(({ command }) => command));
    if (!failed) this.used.add(key);
    return { failed, paths: copied.paths, rebuilds: copied.rebuilds };
  }

  private async neededIn(checkout: Checkout): Promise<Needs> {
    const all = this.commands.installs;
    const globs = [...new Set(all.flatMap(({ ecosystems }) => ecosystems.flatMap((it) => MANIFESTS[it])))];
    const list = (some: string[]): Promise<string> =>
      checkout.index.git(["ls-files", "-sz", "--", ...some.map((glob) => `:(glob)**/${glob}`)]);
    const state = globs.length > 0 ? await list(globs) : "";
    const paths = nulSeparated(decode(state)).map((entry) => entry.replace(/.*?\t/s, ""));
    const packages = paths.filter((path) => posix.basename(path) === "package.json");
    const manifests = new Map(packages.map((path) => [path, readIfExists(join(checkout.path, path)) ?? ""]));
    const hasNodeDependencies = [...manifests.values()].some((text) =>
      /dependencies"\s*:\s*\{\s*"|"(?:workspaces|postinstall|prepare)"/i.test(text),
    );
    const pythonManifests = all.some(({ onlyAfterChange }) => onlyAfterChange) ? await list(MANIFESTS.python) : "";
    this.startingPythonManifests ??= pythonManifests;
    const installs = all.filter(({ origin, ecosystems, onlyAfterChange }) =>
      onlyAfterChange
        ? pythonManifests !== this.startingPythonManifests
        : origin === "given" || ecosystems[0] !== "node" || hasNodeDependencies,
    );
    return { installs, manifests, state };
  }

  private async install(
    checkout: Checkout,
    key: string,
    { installs, manifests }: Needs,
    run: SetupRunner,
  ): Promise<Provided> {
    await Promise.all([dropCopy(checkout), findEntry(key) && removeEntries([key])]);
    const untracked = async (): Promise<string[]> =>
      nulSeparated(decode(await checkout.index.git(["ls-files", "-z", "--others", "--directory"]))).map((path) =>
        path.replace(/\/$/, ""),
      );
    const before = new Set(await untracked());
    const venv = this.commands.python?.path;
    if (this.python && venv) await inheritPython(this.python, this.repo.top, checkout.path, join(checkout.path, venv));
    const failed = await run(installs.map(({ command }) => command));
    if (failed) return { failed, paths: [], rebuilds: [] };

    const written = (await untracked()).filter((path) => !before.has(path) && !path.endsWith("__pycache__"));
    const rebuilds = rebuildsOf(installs, manifests, written);
    // What a rebuild writes is made anew for each tree, so it is not stored.
    const paths = written.filter((path) => rebuilds.length === 0 || path === venv || isDependencyPath(path));
    const entry = await saveEntry({ key, paths, installedIn: checkout.path, rebuilds });
    this.used.add(key);
    await Promise.all([restoreCopy(checkout, entry), trimStore(this.used, this.limitMb)]);
    return { paths: entry.paths, rebuilds: [] };
  }
}

/** The parts of an install that read the project's source, as `"prepare": "tsc"` does. `written` is what it wrote. */
function rebuildsOf(installs: InstallCommand[], manifests: Map<string, string>, written: string[]): string[] {
  const commands = installs.map(({ command }) => command);
  const manager = /\b(?:npm|pnpm|yarn|bun)\b/.exec(commands.join(" "))?.[0];
  const installed = [...manifests].filter(([path]) =>
    written.some((it) => it.startsWith(path.replace(/package\.json$/, ""))),
  );
  if (manager !== "npm" && installed.some(([, text]) => LOCAL_DEPENDENCY.test(text))) return commands;
  const runsScripts = manager && !commands.some((command) => command.includes("--ignore-scripts"));
  const scripts = (runsScripts ? installed : []).flatMap(([path, text]) => {
    const { scripts = {} } = parsePackageJson(text);
    const builds = (name: string): boolean =>
      String(scripts[name] ?? "true")
        .split(/&&|\|\||;/)
        .some((step) => !BUILDS_NOTHING.test(step.trim()));
    return LIFECYCLE_SCRIPTS.filter(builds).map((name) =>
      inFolder(path.replace(/\/?package\.json$/, ""), `${manager} run ${name}`),
    );
  });
  if (scripts.length > 0) return scripts;
  return written.some((path) => !isDependencyPath(path) && BUILD_OUTPUT.test(path)) ? commands : [];
}
