// A client's hooks, in terms that hold for every client.

import type { Mode } from "./client.ts";
import type { Entry } from "./entry.ts";

export const HOOK_EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "SubagentStart",
  "SubagentStop",
  "Stop",
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

export type ToolCall =
  | { kind: "shell"; command: string }
  | { kind: "edit"; paths: string[] }
  | { kind: "spawn"; role?: string; model?: string; effort?: string };

/** What a client tells a hook. */
export interface HookInput {
  event: HookEvent;
  /** The same for the main thread and its subagents. */
  sessionId: string;
  cwd?: string;
  /** The folder where the session started, if the client says. */
  startedIn?: string;
  /** Absent on the main thread. `type` is the agent's name, as the client spells it. */
  subagent?: { id: string; type: string };
  /** The model of the thread that fired the hook. */
  model?: string;
  call?: ToolCall;
  /** After a spawn: the subagent, the model that its pin stood for, and the model that it ended on. */
  spawned?: { id?: string; resolvedModel?: string; usedModel?: string };
  /** A prompt that the client wrote itself, such as the news that a background task has ended. */
  isAutomatic?: boolean;
  /** A stop that a hook has already refused once. */
  wasRefused?: boolean;
  /** A stop that only waits for a subagent. */
  isWaiting?: boolean;
}

/** What a hook has to say. */
export interface HookReply {
  /** Why the tool may not run, or why the agent may not stop yet. */
  refusal?: string;
  /** For the model. */
  context?: string;
  /** For the user. */
  notice?: string;
}

/** The hooks that an install needs. */
export interface HookWiring {
  events: HookEvent[];
  /** PostToolUse has to fire after shell commands too. */
  afterShell: boolean;
  /** The shell command for an event. It always exits 0. */
  command(event: HookEvent): string;
}

export interface HookClient {
  /** What makes the client call us: entries in its settings, or whole files. */
  entries(wiring: HookWiring, mode: Mode): Entry[];
  /** Undefined for an event that we have no use for. */
  read(payload: Record<string, unknown>): HookInput | undefined;
  /** The JSON to print, if any. */
  write(event: HookEvent, reply: HookReply): object | undefined;
  /** Whether a model id is what a pin asks for. */
  satisfies(model: string, pin: string): boolean;
  /** The folder of the plugin whose hook is running. */
  pluginFolder?(): string | undefined;
}

/** A client or git that starts from a desktop icon may lack the installer's folder on its PATH. */
export const WIDER_PATH = 'PATH="$PATH:$HOME/.local/bin"';

/** A field of a payload, unless it is blank or no text at all. */
export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() !== "" ? value : undefined;
}
