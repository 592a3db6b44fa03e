import { existsSync, readFileSync } from "node:fs";
import { errorMessage } from "../platform/errors.ts";
import { parseClaudeAgent } from "./claude/agent-file.ts";
import type { ClientId, Route } from "./client.ts";
import { parseCodexAgent } from "./codex/agent-file.ts";

/** An installed agent as it stands, with the user's edits. A model or effort that is inherited is absent. */
export interface AgentFile extends Route {
  name: string;
  description: string;
  body: string;
}

const PARSERS: Record<ClientId, (text: string) => Record<string, unknown>> = {
  claude: parseClaudeAgent,
  codex: parseCodexAgent,
};

/** Undefined if there is no such file. An `error` says why the client would not load it. */
export function readAgentFile(client: ClientId, path: string): AgentFile | { error: string } | undefined {
  if (!existsSync(path)) return undefined;
  try {
    const fields = PARSERS[client](new TextDecoder().decode(readFileSync(path)).replace(/\r\n?/g, "\n"));
    const field = (key: string): string | undefined => String(fields[key] ?? "").trim() || undefined;
    const [name, description] = [field("name"), field("description")];
    if (!name || !description) return { error: `it has no ${name ? "description" : "name"}` };
    return { name, description, model: field("model"), effort: field("effort"), body: field("body") ?? "" };
  } catch (error) {
    return { error: errorMessage(error).replace(/:?\n.*/s, "") };
  }
}
