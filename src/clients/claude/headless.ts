import { lstatSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ignoring } from "../../platform/errors.ts";
import { isOnPath } from "../../platform/programs.ts";
import { missingSandboxProgram } from "../../sandbox/sandbox.ts";
import {
  type Activity,
  describeToolCall,
  type HeadlessClient,
  type Launch,
  type Spend,
  sum,
} from "../headless-client.ts";
import { type AgentFailure, apiFailure, type FailureKind, isTemporary, sandboxFailure } from "../headless-failure.ts";
import { awaitsRenewal, isLoggedIn } from "./headless-login.ts";
import { headlessSettings, unreadablePaths } from "./headless-settings.ts";
import { TOOLS } from "./layout.ts";
import { projectInstructions } from "./project-instructions.ts";

interface Block {
  type: string;
  id?: string;
  tool_use_id?: string;
  text?: string;
  name?: string;
  input?: Record<string, unknown>;
  content?: string | Block[];
}

interface Event {
  type: string;
  subtype?: string;
  original_model?: string;
  message?: { id?: string; model?: string; content?: Block[] | string; usage?: Record<string, number> };
  attempt?: number;
  error?: string;
  error_status?: number | null;
  rate_limit_info?: { status?: string; resetsAt?: number };
  is_error?: boolean;
  result?: string;
  errors?: string[];
  api_error_status?: number | null;
  structured_output?: unknown;
  total_cost_usd?: number;
  permission_denials?: { tool_name: string; tool_input?: Record<string, unknown> }[];
  modelUsage?: Record<string, Record<string, number>>;
}

/** The author of a message that the client made up, such as one for an error. */
const NO_MODEL = "<synthetic>";

/** The client would go on retrying for three minutes. It gets two tries, since it may only have to renew its token. */
function isRefusedLogin({ subtype, error_status, attempt = 0 }: Event): boolean {
  return subtype === "api_retry" && error_status === 401 && attempt >= 3;
}

/** The client's own names for an error that has no HTTP status. */
const ERROR_KINDS: Record<string, FailureKind> = {
  authentication_failed: "login",
  cloud_credential_error: "login",
  billing_error: "billing",
  server_error: "outage",
};

function reportedFailure(events: Event[], end?: Event): AgentFailure | undefined {
  if (events.some(isRefusedLogin)) return apiFailure("The API refused the login. Run `claude auth login`", 401);
  if (!end?.is_error) return undefined;
  const message = end.result ?? end.errors?.join("; ") ?? String(end.subtype);
  if (end.subtype?.startsWith("error_max")) return { kind: "answer", message };
  const failure = apiFailure(message, end.api_error_status);
  const limit = events.findLast(({ rate_limit_info }) => rate_limit_info)?.rate_limit_info;
  const isLimited = end.api_error_status === 429 && limit?.status === "rejected" && limit.resetsAt;
  if (isLimited) return { ...failure, kind: "usage_limit", retryAt: Number(limit.resetsAt) * 1000 };
  const named = ERROR_KINDS[events.findLast(({ type }) => type === "assistant")?.error ?? ""];
  return named && !end.api_error_status && !isTemporary(failure) ? { kind: named, message } : failure;
}

function brokenSandbox(events: Event[]): AgentFailure | undefined {
  const blocks = events.flatMap(({ message }) => (Array.isArray(message?.content) ? message.content : []));
  const commands = new Set(blocks.filter(({ name }) => name === "Bash").map(({ id }) => id));
  const results = blocks.filter(({ tool_use_id }) => tool_use_id && commands.has(tool_use_id));
  return sandboxFailure(results.map(({ content }) => textOf(content).replace(/^Exit code \d+\n/, "")));
}

function failureOf(events: Event[], end: Event | undefined, { endpoint }: Launch): AgentFailure | undefined {
  const failure = reportedFailure(events, end) ?? brokenSandbox(events);
  const isRefused = events.some(isRefusedLogin) || end?.api_error_status === 401;
  if (!isRefused || !awaitsRenewal(endpoint)) return failure;
  return { kind: "outage", message: "its login has expired, and the login server has not renewed it yet" };
}

/** A run that was cut short has no totals, so its messages are added up. */
function spendOf(events: Event[], end?: Event): Spend {
  const messages = new Map(events.map(({ message }) => [message?.id, message?.usage ?? {}]));
  const usages = end ? Object.values(end.modelUsage ?? {}) : [...messages.values()];
  const total = (key: RegExp): number =>
    sum(usages.flatMap((usage) => Object.keys(usage).map((name) => (key.test(name) ? usage[name] : 0))));
  return {
    inputTokens: total(/^(?:cache_?(?:read|creation)_?)?input_?tokens$/i),
    outputTokens: total(/^output_?tokens$/i),
    costUsd: end?.total_cost_usd,
  };
}

function textOf(content: Block["content"] = ""): string {
  return typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("\n");
}

function blockActivity({ type, text = "", name = "", input, content }: Block): Activity[] {
  if (type === "text") return [{ kind: "message", text }];
  if (name === "StructuredOutput") return [{ kind: "message", text: JSON.stringify(input, null, 2) }];
  if (type === "tool_use") return [{ kind: "tool", text: describeToolCall(name, input) }];
  return type === "tool_result" ? [{ kind: "result", text: textOf(content) }] : [];
}

/** Without this, a reviewer takes the mount points for stray files, and a worker gives up on `.npmrc`. */
const SANDBOX_NOTE =
  "Shell commands run in a sandbox. Untracked dotfiles that it mounts, such as an empty `.bashrc` or `.mcp.json`, are no part of the work: ignore them. The Write and Edit tools refuse tool configuration such as `.npmrc` and `.husky/`, so where a task calls for changing such a file, use the shell from the start.";

/** Its sandbox mounts over files such as `.bashrc` in the folder. If it is killed, they stay: empty and read-only. */
function removeMountPoints(folder: string): void {
  for (const name of ignoring(["ENOENT", "ENOTDIR"], () => readdirSync(folder)) ?? []) {
    const stats = lstatSync(join(folder, name));
    if (stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0) rmSync(join(folder, name));
  }
}

export const claudeHeadless: HeadlessClient = {
  sandboxed: true,
  readsInstructions: true,
  reportsCost: true,
  loginCommand: "claude auth login",
  minVersion: "2.1.321",

  startProblem: async ({ endpoint }) =>
    (await isLoggedIn(endpoint)) ? undefined : "Claude Code is not logged in. Run `claude auth login`.",

  sandboxProblem: async () =>
    process.platform === "linux" && !isOnPath("socat") ? missingSandboxProgram("socat") : undefined,

  unreadablePaths,

  invocation(launch) {
    const { scratch, access, route, answerSchema, instructionsFrom } = launch;
    const { settings, env } = headlessSettings(launch);
    const [settingsFile, instructionsFile] = [join(scratch, "settings.json"), join(scratch, "instructions.md")];
    writeFileSync(settingsFile, JSON.stringify(settings));
    const project = instructionsFrom ? projectInstructions(instructionsFrom) : [];
    const notes = access === "read" || launch.sandbox.settings.sandbox === "off" ? [] : [SANDBOX_NOTE];
    writeFileSync(instructionsFile, [...project, launch.role, ...notes].join("\n\n"));
    const command = [
      ...["claude", "-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"],
      ...["--setting-sources=", "--strict-mcp-config", "--settings", settingsFile, "--permission-prompts", "none"],
      ...["--permission-mode", access === "write" ? "acceptEdits" : "default"],
      ...["--tools", TOOLS[access].replaceAll(" ", ""), "--append-system-prompt-file", instructionsFile],
      ...(route.model && route.model !== "inherit" ? ["--model", route.model] : []),
      ...(route.effort ? ["--effort", route.effort] : []),
      ...(answerSchema ? ["--json-schema", JSON.stringify(answerSchema)] : []),
    ];
    return {
      command,
      input: launch.brief,
      env: { ...env, CLAUDECODE: undefined, CLAUDE_CODE_EFFORT_LEVEL: undefined },
    };
  },

  activity(line) {
    const { type, subtype, message, error, error_status, attempt } = line as Event;
    if (subtype === "api_retry")
      return [{ kind: "notice", text: `API error (${error_status ?? error}), retry ${attempt}` }];
    const blocks = type === "assistant" || type === "user" ? message?.content : undefined;
    return Array.isArray(blocks) ? blocks.flatMap(blockActivity) : [];
  },

  apiState(line) {
    const { type, subtype, message } = line as Event;
    if (subtype === "api_retry") return "retrying";
    return type === "assistant" && message?.model !== NO_MODEL ? "answering" : undefined;
  },

  // After its result the client waits, for ten minutes, on any server that the agent left in the background.
  isLast: (line) => (line as Event).type === "result" || isRefusedLogin(line as Event),

  result(output, launch) {
    const events = output.events as Event[];
    const end = events.findLast(({ type }) => type === "result");
    const answered = events.findLast(({ message }) => message?.model && message.model !== NO_MODEL);
    return {
      text: end && (end.result ?? ""),
      structured: end?.structured_output,
      spend: spendOf(events, end),
      model: answered?.message?.model,
      substitutedFor: events.find(({ subtype }) => subtype === "model_fallback")?.original_model,
      refused: end?.permission_denials?.map(({ tool_name, tool_input }) => describeToolCall(tool_name, tool_input)),
      failure: failureOf(events, end, launch),
    };
  },

  cleanUp({ folder, access }) {
    if (access === "read") return;
    const own = join(folder, ".claude");
    for (const at of [folder, own, join(folder, ".git")]) removeMountPoints(at);
    for (const at of [join(own, ".cc-writes"), own]) ignoring(["ENOENT", "ENOTDIR", "ENOTEMPTY"], () => rmdirSync(at));
  },
};
