// A feature is the code behind a built-in pack. A `pack.yaml` switches it on by name.
import type { Client, Mode } from "../clients/client.ts";
import type { Entry } from "../clients/entry.ts";
import type { HookEvent } from "../clients/hook-client.ts";
import type { ClientId } from "../clients/index.ts";
import type { InstructionFiles } from "../clients/instructions.ts";
import type { GitHookName } from "../git/hook-names.ts";
import type { Repository } from "../git/repository.ts";
import type { HookRule } from "../hooks/hook.ts";
import type { View } from "../state/view.ts";
import type { Bytes } from "../text/bytes.ts";
import type { BlockName } from "../text/markers.ts";

/** What the packs and their features may look at while they say what they want installed. */
export interface InstallContext {
  view: View;
  files: InstructionFiles;
  warnings: string[];
}

/** Text for a block. The texts of one name make one block, in their order. */
export interface BlockText {
  name: BlockName;
  text: string;
  /** The pack that it comes from. Where clients share a block, it holds each pack's text once. */
  pack?: string;
  /** It also goes in AGENTS.md, for the agents of clients that are not installed. */
  portable?: boolean;
}

export interface FeatureContext extends InstallContext {
  client: Client;
  mode: Mode;
  target: { root: string; global: boolean; repository?: Repository };
}

/** What a feature adds to one client's install. */
export interface Contribution {
  /** Text for the instruction files, which the installer places. */
  texts?: BlockText[];
  entries?: Entry[];
}

/** A check that git runs. The installer puts it into the clone's hooks. */
export interface GitHookCheck {
  name: GitHookName;
  /** It runs even while a branch that lacks the feature is checked out. */
  runsOnEveryBranch?: true;
  /** The reasons to refuse, as lines to print. `roots` are the installs, and `args` are git's arguments to the hook. */
  check(call: { repository: Repository; roots: string[]; args: string[] }): Promise<string[]>;
}

/** Every hook and install loads each feature's `index.ts`, so that file imports its heavier code on demand. */
export interface Feature {
  /** The install wires the events that have a rule. */
  rules?: Partial<Record<HookEvent, HookRule[]>>;
  /** Its PostToolUse rules also run after each shell command. */
  afterShell?: true;
  gitHook?: GitHookCheck;
  /** Warnings about the project's files, as they will be after the install. */
  advise?(read: (path: string) => Bytes | undefined): Promise<string[]>;
  contribute?(context: FeatureContext): Promise<Contribution>;
  /** The client that the user has chosen for runs that name none. */
  chosenExecutor?(repository: Repository): ClientId | undefined;
  /** A setting in git's directory, which is removed with the last install that has the feature. */
  setting?: { title: string; path(repository: Repository): string };
}
