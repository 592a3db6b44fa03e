// One call from a client, with all that a rule needs to judge it.
import { resolve } from "node:path";
import type { Client } from "../clients/client.ts";
import type { HookClient, HookInput, HookReply } from "../clients/hook-client.ts";
import { realFolder } from "../platform/files.ts";
import { findProject, type Project } from "../project/project.ts";
import { type PackSummary, summarizePacks } from "./pack-summary.ts";
import { Session } from "./session.ts";

/** Where a hook is registered, and who ran it. */
export interface Registration {
  /** The client in whose settings it is. */
  owner: Client;
  /** The client that ran it. Some run the hooks in another's settings. */
  sender: Client;
  isGlobal: boolean;
  /** A plugin has no install to read its packs from, so its command names them. */
  pluginPacks?: string[];
}

export interface Hook extends HookInput, PackSummary {
  /** The client whose install the hook acts for. */
  client: Client;
  protocol: HookClient;
  /** One event may reach us from several places. */
  origin: "project" | "global" | "plugin";
  cwd: string;
  project: Project;
  session: Session;
}

export type HookRule = (hook: Hook) => HookReply | undefined | Promise<HookReply | undefined>;

/** A session keeps the project that it started in, unless that has no install and its current folder has one. */
function projectOf(client: Client, cwd: string, startedIn = cwd): Project {
  const find = (folder: string): Project => findProject(realFolder(folder) ?? process.cwd(), [client.id]);
  const first = find(startedIn || cwd);
  if (first.installs.length > 0 || startedIn === cwd) return first;
  const current = find(cwd);
  return current.installs.length > 0 ? current : first;
}

/** Undefined if there is nothing for us to do. */
export async function readHook(
  registration: Registration,
  payload: Record<string, unknown>,
): Promise<Hook | undefined> {
  const { owner, sender, isGlobal, pluginPacks } = registration;
  const protocol = await sender.hooks?.();
  const input = protocol?.read(payload);
  if (!protocol || !input) return undefined;
  const cwd = resolve(input.cwd ?? ".");
  const project = projectOf(owner, cwd, input.startedIn);
  // A client that has an install of its own answers to that one's hooks.
  if (sender !== owner && findProject(project.root, [sender.id]).installs.length > 0) return undefined;

  const origin = pluginPacks ? "plugin" : isGlobal ? "global" : "project";
  const session = new Session(project, `${sender.id}-${input.sessionId}`);
  const summary = await summarizePacks(project, owner, session, input.event, pluginPacks);
  return { ...input, ...summary, client: owner, protocol, origin, cwd, project, session };
}

/** Whether this hook speaks on a topic. Of the project's, the user's and a plugin's, the first to ask does. */
export function claimTopic(topic: string, { session, origin }: Hook): boolean {
  try {
    return session.claim(`speaker-${topic}`, origin) || session.read(`speaker-${topic}`) === origin;
  } catch {
    // If the note cannot be written, saying it twice is better than not at all.
    return true;
  }
}
