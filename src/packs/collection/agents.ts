// Each client has its own format for agents. An agent reaches the client that it was written for as it is, and the
// others as a role with the nearest level of access.
import { posix } from "node:path";
import { parse, stringify } from "smol-toml";
import type { Carried, PublishedPrompt } from "../../clients/carrier.ts";
import type { Client, Role } from "../../clients/client.ts";
import type { ClientId } from "../../clients/index.ts";
import { lostKeys } from "../../clients/portable-carrier.ts";
import { errorMessage } from "../../platform/errors.ts";
import type { PackFiles } from "../files.ts";
import { promptActions, settingAction } from "./actions.ts";
import { readPrompt, slug, withField } from "./prompt.ts";

export interface PublishedAgent extends PublishedPrompt {
  writtenFor: ClientId;
}

type Fields = PublishedPrompt["fields"];
type Powers = Record<"edits" | "runs" | "browses", boolean>;

/** A Codex agent's file can hold any setting of Codex's. These start nothing and grant nothing. */
const PLAIN_CODEX_KEY = /^(?:name|description|developer_instructions|nickname_candidates|model(?:_reasoning\w+)?)$/;

/** Whether a list of tools has one of these. An agent with no list has them all. */
function listsTool(tools: unknown, names: RegExp): boolean {
  if (tools == null) return true;
  return String(tools)
    .split(/[\s,]+/)
    .some((tool) => tool === "*" || names.test(tool));
}

const POWERS: Record<ClientId, (fields: Fields) => Powers> = {
  claude({ tools, disallowedTools = "" }) {
    const has = (name: RegExp): boolean => listsTool(tools, name) && !listsTool(disallowedTools ?? "", name);
    return { edits: has(/^Write\b/) || has(/^(?:Multi)?Edit\b/), runs: has(/^Bash\b/), browses: has(/^WebFetch\b/) };
  },
  // Copilot also takes the names of VS Code's tools, such as `edit/editFiles`, and of Claude Code's.
  copilot: ({ tools }) => ({
    edits: listsTool(tools, /^(?:edit|write|multiedit|create(?:_?file)?$|new$)/i),
    runs: listsTool(tools, /^(?:execute|shell|bash|powershell|run|terminalCommand)/i),
    browses: listsTool(tools, /^(?:web|fetch)/i),
  }),
  codex: ({ sandbox_mode }) => ({ edits: sandbox_mode !== "read-only", runs: true, browses: false }),
  opencode({ tools, permission }) {
    const has = (name: string): boolean => Object(tools)[name] !== false && Object(permission)[name] !== "deny";
    return { edits: has("edit"), runs: has("bash"), browses: has("webfetch") };
  },
};

/** Whether a file in a folder of agents, or among loose files, is one of Codex's. */
export function isTomlAgent(files: PackFiles, path: string): boolean {
  return /\.toml$/i.test(path) && files.files.get(path)?.read().includes("developer_instructions") === true;
}

function readTomlAgent(files: PackFiles, path: string): PublishedAgent {
  const text = files.text(path);
  let keys: Fields;
  try {
    keys = parse(text);
  } catch (error) {
    throw files.error(path, undefined, `it is not valid TOML (${errorMessage(error).split("\n", 1)})`);
  }
  const { developer_instructions: body, ...fields } = keys;
  const name = slug(String(fields.name ?? ""));
  if (!name || typeof fields.description !== "string" || typeof body !== "string")
    throw files.error(path, undefined, "it needs a name, a description and developer_instructions");
  const original = files.original(path);
  return { name, description: fields.description, fields, body, text, original, writtenFor: "codex" };
}

function clientOf(path: string, { name, mode, tools }: Fields): ClientId {
  if (/\.(?:agent|chatmode)\.md$|(?:^|\/)\.github\//i.test(path)) return "copilot";
  // With a list of tools, opencode would refuse to start.
  if (typeof tools === "string" || Array.isArray(tools)) return "claude";
  const hasOpencodesKeys = tools != null || (mode !== undefined && name === undefined);
  return hasOpencodesKeys || /(?:^|\/)\.opencode\//.test(path) ? "opencode" : "claude";
}

export function readPublishedAgent(files: PackFiles, path: string): PublishedAgent {
  if (/\.toml$/i.test(path)) return readTomlAgent(files, path);
  const fileName = posix.basename(path).replace(/(?:\.agent|\.chatmode)?\.md$/i, "");
  const prompt = readPrompt(files, path, "agent", fileName);
  const writtenFor = clientOf(path, prompt.fields);
  if (writtenFor === "claude") return { ...prompt, writtenFor };
  // These clients know an agent by its file. Its `name` is only a title, such as "C# Expert".
  return { ...prompt, name: slug(fileName) || prompt.name, original: files.original(path), writtenFor };
}

export function renamedAgent(agent: PublishedAgent, name: string): PublishedAgent {
  if (agent.writtenFor !== "codex") return { ...agent, ...withField(agent, "name", name), name };
  const text = stringify({ ...agent.fields, name, developer_instructions: agent.body });
  return { ...agent, name, text, original: text };
}

/** An agent's text is not expanded, so only its keys can act. */
export function agentActions({ writtenFor, fields }: PublishedAgent): string[] {
  if (writtenFor !== "codex") return promptActions(fields, "");
  const isPlain = ([key, value]: [string, unknown]): boolean =>
    key === "sandbox_mode" ? value !== "danger-full-access" : PLAIN_CODEX_KEY.test(key);
  return Object.entries(fields)
    .filter((entry) => !isPlain(entry))
    .map(settingAction);
}

export function carryAgent(agent: PublishedAgent, client: Client): Carried {
  const { name, description, fields, body, writtenFor } = agent;
  const path = client.agentPath(name);
  if (writtenFor === client.id) return { files: [{ path, text: agent.original }] };
  const { edits, runs, browses } = POWERS[writtenFor](fields);
  const access: Role["access"] = edits ? "write" : runs ? "run" : "read";
  const text = client.renderAgent({ name, description, access, web: browses, body: `${body.trim()}\n` }, {});
  const lost = Object.keys(fields).filter((key) => !["name", "description"].includes(key) && fields[key] !== "inherit");
  return { files: [{ path, text }], lost: lostKeys(lost) };
}
