import type { Route } from "./client.ts";

export type HookEvent =
  "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "PostToolUse" | "SubagentStart" | "SubagentStop" | "Stop";

/** A tool call, in terms that hold for every client. */
export type ToolCall =
  | { kind: "shell"; command: string }
  | { kind: "edit"; paths: string[] }
  | { kind: "spawn"; role?: string; model?: string; effort?: string };

/** How a client's hooks differ from another's. */
export interface HookClient {
  /** The tools that we listen to. They are the same for every pack, since Codex asks for approval after a change. */
  matchers: Partial<Record<HookEvent, string>>;
  /** The variable that names the folder where the session started. */
  projectVariable?: string;
  readCall(tool: string, input: Record<string, unknown>): ToolCall | undefined;
  readPin(agentFile: string): Route | Promise<Route>;
  /** Whether a model id is what a pin asks for. */
  satisfies(model: string, pin: string): boolean;
}

/** A field of a payload, unless it is blank or no text at all. */
export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() !== "" ? value : undefined;
}
