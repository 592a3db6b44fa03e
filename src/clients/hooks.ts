import { claudeHooks } from "./claude/hooks.ts";
import type { ClientId } from "./client.ts";
import { codexHooks } from "./codex/hooks.ts";
import type { HookClient } from "./hook-client.ts";

export const HOOK_CLIENTS: Record<ClientId, HookClient> = { claude: claudeHooks, codex: codexHooks };
