// One call from a client, read into the terms that rules use.
import { resolve } from "node:path";
import type { ClientId } from "../clients/client.ts";
import { type HookEvent, type ToolCall, textOf } from "../clients/hook-client.ts";
import { HOOK_CLIENTS } from "../clients/hooks.ts";
import { PLUGIN_NAME } from "../clients/plugin-client.ts";
import { findProject, globalInstall, type Install, type Project } from "../project/installs.ts";
import { Session } from "./session.ts";
import { type Effect, effectsOf } from "./shell/effects.ts";
import { PACKS_BY_EVENT } from "./wiring.ts";

/** The fields that we read. Both clients name them alike, and any may be missing. */
interface Payload {
  hook_event_name?: HookEvent;
  session_id?: string;
  cwd?: string;
  model?: string;
  prompt?: string;
  agent_id?: string;
  agent_type?: string;
  tool_name?: string;
  tool_input?: Record<string, unknown>;
  tool_response?: { resolvedModel?: string; agentId?: string; modelsUsed?: string[] };
  stop_hook_active?: boolean;
  background_tasks?: { status?: string; agent_type?: string }[];
}

export interface Hook {
  client: ClientId;
  event: HookEvent;
  /** Where this hook is registered. One event may reach us from several places. */
  origin: "project" | "global" | "plugin";
  payload: Payload;
  cwd: string;
  project: Project;
  /** The project's before the user's. */
  installs: Install[];
  packs: string[];
  session: Session;
  /** Absent on the main thread. */
  subagent?: { id: string; role: string };
  call?: ToolCall;
  /** What the tool call would do. Most calls need no answer to that, so it is worked out on demand. */
  effects(): Effect[];
}

/** What a rule has to say. */
export interface Reply {
  /** Why the tool may not run, or why the agent may not stop yet. */
  refusal?: string;
  /** For the model. */
  context?: string;
  /** For the user. */
  notice?: string;
}

/** A role's name without the prefix that our plugin gives it. Another plugin's agent is none of our roles. */
export function roleOf(agentType: string | undefined): string {
  return agentType?.replace(new RegExp(`^${PLUGIN_NAME}:`), "") ?? "";
}

function effectsOfCall(call: ToolCall | undefined, cwd: string): Effect[] {
  if (call?.kind === "shell") return effectsOf(call.command, cwd);
  return call?.kind === "edit" ? call.paths.map((path) => ({ kind: "write", path: resolve(cwd, path) })) : [];
}

/** Undefined if there is nothing for us to do. */
export function readHook(client: ClientId, args: string[], input: string): Hook | undefined {
  // The run engine checks its own workers.
  if (process.env.DOMESTIQUE_WORKER === "1") return undefined;
  const payload: Payload = JSON.parse(input.trim());
  const event = payload.hook_event_name;
  if (!event || !Object.hasOwn(PACKS_BY_EVENT, event)) return undefined;

  const { projectVariable, readCall } = HOOK_CLIENTS[client];
  const cwd = resolve(textOf(payload.cwd) ?? ".");
  const startedIn = projectVariable && process.env[projectVariable];
  const home = findProject(startedIn || cwd, client);
  const current = home.install || !startedIn ? home : findProject(cwd, client);
  const project = current.install ? current : home;
  const installs = [project.install, globalInstall(client)].filter((install) => install !== undefined);
  const words = args.flatMap((arg) => arg.split("="));
  const named = words.includes("--packs") ? words[words.indexOf("--packs") + 1]?.split(",") : undefined;
  const id = textOf(payload.agent_id);
  const call = readCall(payload.tool_name ?? "", payload.tool_input ?? {});
  return {
    client,
    event,
    origin: named ? "plugin" : args.includes("--global") ? "global" : "project",
    payload,
    cwd,
    project,
    installs,
    packs: [...(named ?? []), ...installs.flatMap(({ packs }) => packs)],
    session: new Session(project, `${client}-${payload.session_id}`),
    subagent: id ? { id, role: roleOf(payload.agent_type) } : undefined,
    call,
    effects: () => effectsOfCall(call, cwd),
  };
}

/** Whether this hook speaks on a topic. Of the project's, the user's and a plugin's, the first to ask does. */
export function speaksOn(topic: string, { session, origin }: Hook): boolean {
  try {
    return session.claim(`speaker-${topic}`, origin) || session.read(`speaker-${topic}`) === origin;
  } catch {
    // Where nothing can be remembered, twice is better than never.
    return true;
  }
}
