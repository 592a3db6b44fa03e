import { writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { type ExecResult, exec, failureText } from "../../platform/exec.ts";
import type { Confinement } from "../../sandbox/policy.ts";
import { refusedSandbox } from "../../sandbox/sandbox.ts";
import { parseJson } from "../../text/json.ts";
import { quoted } from "../../text/quoting.ts";
import type { Activity, HeadlessClient, Launch } from "../headless-client.ts";
import { apiFailure, sandboxFailure } from "../headless-failure.ts";
import { temporaryHome } from "./headless-home.ts";
import { headlessSettings, needsLogin, unreadablePaths, usesCloud } from "./headless-settings.ts";

interface Item {
  type: string;
  text?: string;
  message?: string;
  command?: string;
  aggregated_output?: string;
  exit_code?: number | null;
  status?: string;
  changes?: { path: string }[];
}

interface Event {
  type: string;
  item?: Item;
  message?: string;
  error?: { message: string };
  usage?: { input_tokens: number; output_tokens: number };
}

const FEATURES_OFF = ["hooks", "plugins", "apps", "goals", "shell_snapshot", "unbounded_connection_retries"];
/** How its log reports a patch or command that it would not run. There is no event for one. */
const REFUSAL = /\berror=(?:exec_command failed.*?Rejected\(\\?")?(.*\brejected\b.*?)(?:\\?"\).*)?$/i;

const BLIND_WARNING =
  "Codex's sandbox cannot start here, so it could read nothing but its brief. See `domestique doctor`.";

function ask(...args: string[]): Promise<ExecResult> {
  return exec("codex", args, { cwd: "/", timeoutMs: 30_000 });
}

let sandboxTrial: Promise<ExecResult> | undefined;

/** Runs one command in Codex's sandbox. It prints where the `apply_patch` link leads, which is Codex itself, and PATH. */
function trySandbox(): Promise<ExecResult> {
  const script = 'readlink "$(command -v apply_patch)"; echo "$PATH"';
  sandboxTrial ??= ask("sandbox", "-P", ":read-only", "--", "/bin/sh", "-c", script);
  return sandboxTrial;
}

/** Codex starts its own program and tools inside the sandbox. What is on our PATH is often only a script that leads there. */
async function confinementOf({ sandbox, access }: Launch): Promise<Confinement> {
  if (sandbox.settings.sandbox === "off") return sandbox;
  const { exitCode, stdout } = await trySandbox();
  // Codex would not even start with our profile. In its plain read-only mode it does, and can run no command.
  if (exitCode !== 0 && access === "read") return { settings: { sandbox: "off" } };
  const lines = stdout.trim().split("\n");
  const tools = (lines.pop() ?? "").split(":").filter((folder) => /^codex-(?:path|arg0)/.test(basename(folder)));
  const own = [...lines.filter(isAbsolute), ...tools.map((folder) => dirname(folder))];
  return { ...sandbox, readable: [...(sandbox.readable ?? []), ...own] };
}

let featureList: Promise<ExecResult> | undefined;

/** `--disable` fails on a name that this release does not know. */
async function featuresToDisable(): Promise<string[]> {
  featureList ??= ask("features", "list");
  const known: string[] = (await featureList).stdout.match(/^\w+/gm) ?? [];
  return known.length > 0 ? FEATURES_OFF.filter((name) => known.includes(name)) : FEATURES_OFF;
}

/** A cloud puts a prefix such as `openai.` before a model's name, and Codex sends a name as it is given. */
async function providersName(model: string | undefined): Promise<string | undefined> {
  if (!model || !usesCloud()) return model;
  const catalog = parseJson((await ask("debug", "models")).stdout) as { models?: { slug: string }[] } | undefined;
  return catalog?.models?.find(({ slug }) => slug.endsWith(`.${model}`))?.slug ?? model;
}

function inlineToml(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return `{${entries.map(([key, inner]) => `${quoted(key)}=${inlineToml(inner)}`).join(",")}}`;
}

/** The API takes a schema only if each object requires all of its keys and allows no others. */
function strictSchema(schema: object): string {
  return JSON.stringify(schema, (_, value) =>
    value?.type === "object" && value.properties
      ? { ...value, required: Object.keys(value.properties), additionalProperties: false }
      : value,
  );
}

function describeCall({ command = "", changes }: Item): string {
  if (changes) return `Edit ${changes.map(({ path }) => path).join(", ")}`;
  return `Bash ${command.replace(/^\S+ -l?c (["']?)(.*)\1$/s, "$2")}`;
}

function itemActivity(item: Item, isDone: boolean): Activity[] {
  const { type, text = "", message = "", aggregated_output = "", exit_code } = item;
  if (type === "command_execution") {
    const result = exit_code ? `Exit code ${exit_code}\n${aggregated_output}` : aggregated_output;
    return [isDone ? { kind: "result", text: result } : { kind: "tool", text: describeCall(item) }];
  }
  if (!isDone) return [];
  if (type === "file_change") return [{ kind: "tool", text: describeCall(item) }];
  if (type === "error") return [{ kind: "notice", text: message }];
  return type === "agent_message" ? [{ kind: "message", text }] : [];
}

export const codexHeadless: HeadlessClient = {
  sandboxed: true,
  readsInstructions: true,
  loginCommand: "codex login",
  minVersion: "0.170.0",

  async startProblem() {
    const isLoggedIn = !needsLogin() || (await ask("login", "status")).exitCode === 0;
    return isLoggedIn ? undefined : "Codex is not logged in. Run `codex login`.";
  },

  async sandboxProblem() {
    const result = await trySandbox();
    return result.exitCode === 0 ? undefined : refusedSandbox(failureText(result).split("\n").at(-1) ?? "");
  },

  unreadablePaths,

  async invocation(launch) {
    const { folder, route, answerSchema } = launch;
    const [sandbox, features, model] = await Promise.all([
      confinementOf(launch),
      featuresToDisable(),
      providersName(route.model),
    ]);
    const { settings, env } = headlessSettings({ ...launch, sandbox });
    const home = temporaryHome(launch);
    const overrides = Object.entries({
      ...settings,
      model_reasoning_effort: route.effort,
      developer_instructions: launch.role || undefined,
      project_doc_max_bytes: launch.instructionsFrom ? undefined : 0,
      project_doc_fallback_filenames: ["CLAUDE.md"],
      approval_policy: "never",
      web_search: "disabled",
      "agents.enabled": false,
      "skills.include_instructions": false,
    }).filter(([, value]) => value !== undefined);
    const schemaFile = join(launch.scratch, "schema.json");
    if (answerSchema) writeFileSync(schemaFile, strictSchema(answerSchema));
    const command = [
      ...["codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check", "-C", folder],
      ...(home.folder ? [] : ["--ignore-user-config", "--ignore-rules"]),
      ...(model ? ["--model", model] : []),
      ...features.flatMap((feature) => ["--disable", feature]),
      ...overrides.flatMap(([key, value]) => ["-c", `${key}=${inlineToml(value)}`]),
      ...(answerSchema ? ["--output-schema", schemaFile] : []),
      "-",
    ];
    const isBlind = sandbox.settings.sandbox !== launch.sandbox.settings.sandbox;
    const warnings = [...(home.warnings ?? []), ...(isBlind ? [BLIND_WARNING] : [])];
    const moved = home.folder && { CODEX_HOME: home.folder };
    return { command, input: launch.brief, env: { ...env, ...moved }, warnings };
  },

  activity(line) {
    const { type, item, message } = line as Event;
    if (type === "error" && typeof message === "string") return [{ kind: "notice", text: message }];
    return item && type !== "item.updated" ? itemActivity(item, type === "item.completed") : [];
  },

  apiState(line) {
    const { type, item, message } = line as Event;
    if (type === "error") return message?.startsWith("Reconnecting") ? "retrying" : undefined;
    return item && item.type !== "error" ? "answering" : undefined;
  },

  result(output, { route }) {
    const events = output.events as Event[];
    const items = events.flatMap(({ type, item }) => (item && type === "item.completed" ? [item] : []));
    const end = events.findLast(({ type }) => type === "turn.completed" || type === "turn.failed");
    const reroutes = items.map(({ message = "" }) => /^model rerouted: (\S+) -> (\S+)/.exec(message));
    const [, substitutedFor, model = route.model] = reroutes.find(Boolean) ?? [];
    const unwritten = items.filter(({ status, changes }) => status === "declined" || (changes && status === "failed"));
    const outputs = items.filter(({ command }) => command).map(({ aggregated_output = "" }) => aggregated_output);
    return {
      text: end && (items.findLast(({ type }) => type === "agent_message")?.text ?? ""),
      spend: end?.usage && { inputTokens: end.usage.input_tokens, outputTokens: end.usage.output_tokens },
      model,
      substitutedFor,
      refused: [...unwritten.map(describeCall), ...output.messages.flatMap((line) => REFUSAL.exec(line)?.[1] ?? [])],
      failure: end?.error ? apiFailure(end.error.message) : sandboxFailure(outputs),
    };
  },
};
