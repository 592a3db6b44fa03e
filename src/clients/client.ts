import type { JsonEntry } from "../text/json-edit/entries.ts";
import type { ParseAgent } from "./agent-file.ts";
import type { Carrier } from "./carrier.ts";
import type { HeadlessClient } from "./headless-client.ts";
import type { HookClient } from "./hook-client.ts";
import type { ClientId } from "./index.ts";
import type { InstructionFiles, InstructionRules } from "./instructions.ts";
import type { PluginClient } from "./plugin-client.ts";
import type { Probe } from "./probe/probe.ts";

/** Normal installs are committed with the repo, guest installs are hidden from git, global ones are per user. */
export const MODES = ["normal", "guest", "global"] as const;
export type Mode = (typeof MODES)[number];

/** A field that is absent is inherited from the session. */
export interface Route {
  model?: string;
  effort?: string;
}

/** `write` edits files, `run` reads and runs commands, `read` only reads. */
export const ACCESS_LEVELS = ["write", "run", "read"] as const;

export interface Role {
  name: string;
  description: string;
  access: (typeof ACCESS_LEVELS)[number];
  /** It looks things up on the web. */
  web?: boolean;
  /** It gives a verdict, which is void if the repo changes while it runs. */
  judge?: boolean;
  body: string;
}

export interface Workflow {
  name: string;
  description: string;
  /** A command is typed with arguments; a skill is looked up by the model when it applies. */
  kind: "command" | "skill";
  argumentHint?: string;
  /** Only a person may start it. */
  manual: boolean;
  clients: ClientId[];
  body: string;
}

export interface RenderedFile {
  path: string;
  text: string;
}

/** A capability is imported on first use, so that an install or a hook loads only the code that it needs. */
type Lazy<Capability> = () => Promise<Capability>;

/** What can do a task without a person: a client, or a plain command. */
export interface Launchable {
  title: string;
  headless?: Lazy<HeadlessClient>;
}

/** A coding agent that we install for. Paths are relative to the target. A client lacks each capability that it omits. */
export interface Client extends Launchable {
  id: ClientId;
  /** The name of its program on PATH. */
  program: string;
  /** The shell command that installs the program. */
  installCommand: string;
  /** Whose models it runs. Absent if the user picks among several vendors. */
  vendor?: string;
  /** A variable that is set in every command that one of its sessions runs. */
  sessionVariable: string;
  /** A variable that overrides the effort of every agent. */
  effortVariable?: string;

  /** Its folder in a project. It can hold the files of other tools too, as `.github` does. */
  folder: string;
  /** The absolute path that `folder` stands for in a global install. */
  userFolder(): string;
  /** Every file that we write whole for this client is below one of these. */
  promptFolders: string[];
  /** The file that holds our hooks. */
  settingsPath(mode: Mode): string;
  /** Globs of the project files that grant it permissions or make it run code. A worker may not change them. */
  configPaths: string[];
  /** The instruction files that can hold our blocks in this mode, the usual one first. */
  blockFiles(mode: Mode): string[];

  /** What `{{arguments}}` becomes in a workflow. */
  argumentsPhrase: string;
  /** What `{{delegate}}` becomes: how to start a role as a subagent with a fresh context, and wait for it. */
  delegationPhrase: string;
  /** What a person types to start a workflow. */
  invocation(workflowName: string, mode: Mode): string;
  /** The client as it is in one project, where that changes what a person types. */
  inProject?(files: InstructionFiles): Client;
  /** Why the client could not use a model of this name. */
  modelProblem?(model: string): string | undefined;
  /** What a person must do in the client before an install works there, such as "trust the project". */
  setupSteps?(change: { mode: Mode; isFirstInstall: boolean; hooksChanged: boolean }): string[];

  agentPath(roleName: string): string;
  renderAgent(role: Role, route: Route): string;
  renderWorkflow(workflow: Workflow, mode: Mode): RenderedFile[];
  /** Files that the client needs beside the prompts, given every workflow of the install. */
  supportFiles?(workflows: Workflow[]): RenderedFile[];
  /** Where always-loaded text goes that only this client may see, if it has such a place. */
  rulesPath?(packName: string): string;
  /** The entry in `settingsPath` that lets a shell command run unasked. A trailing ` *` allows any arguments. */
  allowCommand?(pattern: string): JsonEntry;

  /** Which instruction files it loads, and where our blocks go. */
  instructions?: Lazy<InstructionRules>;
  /** Reads an agent file as the client would. Call it through `readAgent`. */
  agentFiles?: Lazy<ParseAgent>;
  hooks?: Lazy<HookClient>;
  /** For a client that also runs the hooks in another's settings: whether it sent this payload. */
  sentHook?(payload: Record<string, unknown>): boolean;
  /** What `doctor` and `smoke` ask it. */
  probe?: Lazy<Probe>;
  /** How it takes published collections. Without this, it gets them through `.agents/skills`. */
  carrier?: Lazy<Carrier>;
  plugin?: Lazy<PluginClient>;
}
