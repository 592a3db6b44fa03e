import { claudeInstructions } from "./claude/instructions.ts";
import { claude } from "./claude/layout.ts";
import type { Client, ClientId } from "./client.ts";
import { codexInstructions } from "./codex/instructions.ts";
import { codex } from "./codex/layout.ts";
import type { ReadInstructions } from "./instructions.ts";

export const CLIENTS: Record<ClientId, Client> = { claude, codex };

export const INSTRUCTIONS: Record<ClientId, ReadInstructions> = {
  claude: claudeInstructions,
  codex: codexInstructions,
};
