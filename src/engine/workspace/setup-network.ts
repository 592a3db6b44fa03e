// Which servers a setup may reach. On any commit but the starting one it may run a script that a worker has just added,
// before any review. So there it reaches the internet and the registries that the user has named, and nothing else.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { readIfExists } from "../../platform/files.ts";
import { isManifest, MANIFESTS } from "../../project/stacks/manifests.ts";
import { addressesIn, registriesIn, type ServerAddress } from "../../sandbox/registries.ts";
import { sandboxProblem } from "../../sandbox/sandbox.ts";
import type { SandboxSettings } from "../../sandbox/settings.ts";
import { changesBetween, pathsIn } from "../git/commits.ts";
import { type CommandResult, outputTail } from "./command.ts";

/** Runs the command. It reaches the local servers that are given, or else all of them. */
type Attempt = (localServers?: ServerAddress[]) => Promise<CommandResult>;

const NETWORK_ERROR = /refused|ENOTFOUND|EAI_AGAIN|unreach|resolve|connect|\b403\b/i;
const NOTE =
  "\ndomestique: once a task has changed the code, the setup reaches no local server but your registries. `--sandbox-network host` lifts that.\n";

export class SetupNetwork {
  /** The user's own commands that need more, as one does that fills a local database. */
  private readonly needMachine = new Set<string>();
  private named?: Promise<ServerAddress[]>;

  constructor(
    private readonly repo: Repository,
    private readonly settings: SandboxSettings & { setup_command?: string },
    private readonly start: string | undefined,
    /** The ignored files that each checkout gets, such as an .npmrc. */
    private readonly included: string[],
  ) {}

  /** `isGiven` marks the part of the user's `setup_command` that runs on every commit. */
  async run(commit: string, command: string, isGiven: boolean, attempt: Attempt): Promise<CommandResult> {
    const { sandbox, sandbox_network } = this.settings;
    const isStart = commit === this.start;
    const isOpen = sandbox === "off" || sandbox_network === "host" || (await sandboxProblem());
    if (isOpen || (isStart && !isGiven)) return attempt();
    if (this.needMachine.has(command) && !(await this.changesManifest(commit))) return attempt();

    this.named ??= this.namedServers();
    const result = await attempt(await this.named);
    if (result.passed) return result;
    if (isStart) {
      // Only trying can tell, and here the code is still all the user's.
      this.needMachine.add(command);
      return attempt();
    }
    if (NETWORK_ERROR.test(outputTail(result))) appendFileSync(result.logPath, NOTE);
    return result;
  }

  private async changesManifest(commit: string): Promise<boolean> {
    return pathsIn(await changesBetween(this.repo, this.start ?? commit, commit)).some(isManifest);
  }

  /** They are read from the starting commit, where no worker can add one. */
  private async namedServers(): Promise<ServerAddress[]> {
    const { top } = this.repo;
    const globs = [...new Set(Object.values(MANIFESTS).flat())].map((glob) => `:(glob)**/${glob}`);
    const args = ["grep", "--no-color", "-hIF", "://", this.start ?? "HEAD", "--", ...globs];
    const committed = await gitAsync(top, args, { allow: [1] });
    const ignored = this.included.filter(isManifest).map((path) => readIfExists(join(top, path)));
    const lines = [committed, ...ignored].join("\n").split("\n");
    return [...registriesIn(lines), ...addressesIn(this.settings.setup_command ?? "")];
  }
}
