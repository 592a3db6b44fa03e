// The registry. A new client is one folder and one line here.

import { claude } from "./claude/index.ts";
import type { Client } from "./client.ts";
import { codex } from "./codex/index.ts";
import { copilot } from "./copilot/index.ts";
import { opencode } from "./opencode/index.ts";

export const CLIENTS = { claude, codex, copilot, opencode };

export type ClientId = keyof typeof CLIENTS;
export const CLIENT_IDS = Object.keys(CLIENTS) as [ClientId, ...ClientId[]];
export const ALL_CLIENTS: Client[] = Object.values(CLIENTS);

/** What a first install is for, unless `--platform` says otherwise. */
export const DEFAULT_CLIENT: ClientId = "claude";

/** Who works or reviews where several clients could, and nothing else decides. */
export const PREFERRED_CLIENT: ClientId = "codex";
export const CLIENTS_BY_PREFERENCE: ClientId[] = [...new Set([PREFERRED_CLIENT, ...CLIENT_IDS])];

/** The words that `--platform` takes for several clients. */
export const CLIENT_GROUPS: Record<"both" | "all", ClientId[]> = { both: ["claude", "codex"], all: CLIENT_IDS };

export function isClientId(name: string): name is ClientId {
  return Object.hasOwn(CLIENTS, name);
}

/** The client in one of whose sessions this process runs. */
export function sessionClient(): Client | undefined {
  return ALL_CLIENTS.find(({ sessionVariable }) => process.env[sessionVariable]);
}
