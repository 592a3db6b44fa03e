export const CLIENT_IDS = ["claude", "codex"] as const;
export type ClientId = (typeof CLIENT_IDS)[number];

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

/** Where a client keeps things, and in which formats. Paths are relative to the target. */
export interface Client {
  id: ClientId;
  title: string;
  /** The client's folder, and the variable that moves it at user level. */
  folder: string;
  folderVariable: string;
  /** Every file that we write whole for this client is below one of these. */
  promptFolders: string[];
  /** The JSON file that holds hooks. */
  settingsPath(mode: Mode): string;
  /** What `{{arguments}}` becomes in a workflow. */
  argumentsPhrase: string;
  /** What a person types to start a workflow. */
  invocation(workflowName: string, mode: Mode): string;
  agentPath(roleName: string): string;
  renderAgent(role: Role, route: Route): string;
  renderWorkflow(workflow: Workflow, mode: Mode): RenderedFile[];
  /** Where always-loaded text goes that only this client may see, if it has such a place. */
  rulesPath?(packName: string): string;
}
