import { claude } from "./claude/layout.ts";
import type { Client, ClientId } from "./client.ts";
import { codex } from "./codex/layout.ts";

export const CLIENTS: Record<ClientId, Client> = { claude, codex };
