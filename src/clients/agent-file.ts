import { existsSync, readFileSync } from "node:fs";
import { errorMessage } from "../platform/errors.ts";
import type { Client, Route } from "./client.ts";

/** An installed agent as it stands, with the user's edits. A model or effort that is inherited is absent. */
export interface AgentFile extends Route {
  name: string;
  description: string;
  body: string;
}

/** The fields of an agent file, under the names of `AgentFile`. It throws if the client would refuse the file. */
export type ParseAgent = (text: string, path: string) => Record<string, unknown>;

/** An `error` says why the client would not load the file. */
export type AgentReading = AgentFile | { error: string };

function readText(parse: ParseAgent, text: string, path: string): AgentReading {
  try {
    const fields = parse(text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"), path);
    const field = (key: string): string | undefined => String(fields[key] ?? "").trim() || undefined;
    const [name, description] = [field("name"), field("description")];
    if (!name || !description) return { error: `it has no ${name ? "description" : "name"}` };
    return { name, description, model: field("model"), effort: field("effort"), body: field("body") ?? "" };
  } catch (error) {
    return { error: errorMessage(error).replace(/:?\n.*/s, "") };
  }
}

/** Undefined if there is no such file. */
export function readAgentWith(parse: ParseAgent, path: string): AgentReading | undefined {
  return existsSync(path) ? readText(parse, readFileSync(path, "utf8"), path) : undefined;
}

/** Reads the text of an agent file, such as its snapshot. */
export async function parseAgent(client: Client, text: string, path: string): Promise<AgentReading | undefined> {
  const parse = await client.agentFiles?.();
  return parse && readText(parse, text, path);
}

/** The one reader of roles and their pins. It loads the client's parser only if there is a file to read. */
export async function readAgent(client: Client, path: string): Promise<AgentReading | undefined> {
  const parse = existsSync(path) ? await client.agentFiles?.() : undefined;
  return parse && readAgentWith(parse, path);
}
