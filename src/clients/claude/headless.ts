import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { userFolder } from "../../platform/folders.ts";
import {
  apiFailure,
  type Failure,
  type HeadlessClient,
  type Invocation,
  type Launch,
  readUserSettings,
} from "../headless-client.ts";
import { claude, TOOLS } from "./layout.ts";
import { projectInstructions } from "./project-instructions.ts";

interface Event {
  type: string;
  subtype?: string;
  model?: string;
  original_model?: string;
  message?: { model?: string };
  is_error?: boolean;
  result?: string;
  errors?: string[];
  api_error_status?: number | null;
  structured_output?: unknown;
  total_cost_usd?: number;
  permission_denials?: { tool_input?: { command?: string } }[];
  modelUsage?: Record<string, Record<string, number>>;
}

const LOGIN_SETTINGS = ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "forceLoginMethod"];
const LOGIN_VARIABLE =
  /^(?:ANTHROPIC_|AWS_|GOOGLE_|GCLOUD_|CLOUD_ML_|VERTEX_|AZURE_|API_TIMEOUT_MS|NODE_EXTRA_CA_CERTS|DISABLE_(?:TELEMETRY|ERROR_REPORTING)|(?:HTTPS?|NO|ALL)_PROXY|CLAUDE_CODE_(?:USE_|SKIP_|OAUTH_|CLIENT_|API_KEY_|DISABLE_(?:NONESSENTIAL|EXPERIMENTAL)))/i;

/** Claude Code has no sandbox that works everywhere, so its shell is held to a list. It allows read-only commands itself. */
const TEST_RUNNERS = [
  ...["npm", "pnpm", "yarn", "bun"].flatMap((manager) =>
    ["test", "run test", "run lint", "run typecheck", "run build"].map((script) => `${manager} ${script}`),
  ),
  ...["npx vitest", "npx jest", "npx tsc", "node --test", "deno test", "go test", "go vet", "go build"],
  ...["pytest", "uv run pytest", "python -m pytest", "python3 -m pytest", "python -m unittest", "python3 -m unittest"],
  ...["cargo test", "cargo check", "cargo clippy", "make test", "make check", "mvn test", "./gradlew test"],
  ...["dotnet test", "bundle exec rspec", "mix test", "swift test"],
];

/** The part of the user's settings that reaches their account, and nothing that grants or runs anything else. */
function login(): { settings: object; env: Invocation["env"] } {
  const path = join(userFolder(claude.folderVariable, claude.folder), "settings.json");
  const user = readUserSettings<{ env: Record<string, unknown> }>(path, (text) => JSON.parse(text || "{}"));
  const variables = Object.entries(user.env ?? {}).filter(([name]) => LOGIN_VARIABLE.test(name));
  return {
    settings: Object.fromEntries(Object.entries(user).filter(([key]) => LOGIN_SETTINGS.includes(key))),
    env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
  };
}

function shellRules({ access, commands = [] }: Launch): string[] {
  if (access === "read") return [];
  // Each part of a compound command has to be allowed.
  const parts = commands.flatMap((command) => command.split(/&&|\|\||[;|\n]/)).map((part) => part.trim());
  const runners = [...TEST_RUNNERS, ...parts.filter(Boolean)].map((command) => `Bash(${command} *)`);
  return [...commands.map((command) => `Bash(${command})`), ...runners];
}

function failureOf({ is_error, subtype, api_error_status, result, errors }: Event): Failure | undefined {
  if (!is_error) return undefined;
  const message = result ?? errors?.join("; ") ?? String(subtype);
  if (subtype?.startsWith("error_max")) return { kind: "answer", message };
  return apiFailure(api_error_status ? `${message} (HTTP ${api_error_status})` : message);
}

export const claudeHeadless: HeadlessClient = {
  loginCommand: "claude auth login",

  loginCheck: () => ["auth", "status"],

  invocation(launch, scratch, jsonSchema) {
    const { settings, env } = login();
    const settingsFile = join(scratch, "settings.json");
    writeFileSync(settingsFile, JSON.stringify({ ...settings, permissions: { allow: shellRules(launch) } }));
    const instructionsFile = join(scratch, "instructions.md");
    const project =
      launch.projectInstructions === false ? [] : projectInstructions(launch.instructionsFrom ?? launch.folder);
    writeFileSync(instructionsFile, [...project, launch.role ?? ""].join("\n\n"));
    const { model, effort } = launch.route;
    const args = [
      ...["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"],
      ...["--setting-sources=", "--strict-mcp-config", "--settings", settingsFile, "--permission-prompts", "none"],
      ...["--permission-mode", launch.access === "write" ? "acceptEdits" : "default"],
      ...["--tools", TOOLS[launch.access].replaceAll(" ", ""), "--append-system-prompt-file", instructionsFile],
      ...(model && model !== "inherit" ? ["--model", model] : []),
      ...(effort ? ["--effort", effort] : []),
      ...(jsonSchema ? ["--json-schema", JSON.stringify(jsonSchema)] : []),
    ];
    // Ten retries, the default, take three minutes to report a bad login.
    const retries = process.env.CLAUDE_CODE_MAX_RETRIES ?? "4";
    return {
      args,
      env: { ...env, CLAUDECODE: undefined, CLAUDE_CODE_EFFORT_LEVEL: undefined, CLAUDE_CODE_MAX_RETRIES: retries },
    };
  },

  transcript(lines) {
    const events = lines as Event[];
    const end = events.findLast((event) => event.type === "result");
    if (!end) return undefined;
    const usages = Object.values(end.modelUsage ?? {});
    const total = (...keys: string[]): number =>
      usages.flatMap((usage) => keys.map((key) => usage[key] ?? 0)).reduce((sum, count) => sum + count, 0);
    const answered = events.findLast(({ message }) => message?.model && message.model !== "<synthetic>");
    return {
      text: end.result ?? "",
      structured: end.structured_output,
      spend: {
        inputTokens: total("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
        outputTokens: total("outputTokens"),
        costUsd: end.total_cost_usd,
      },
      model: answered?.message?.model,
      substitutedFor: events.find((event) => event.subtype === "model_fallback")?.original_model,
      denied: end.permission_denials?.flatMap(({ tool_input }) => tool_input?.command ?? []),
      failure: failureOf(end),
    };
  },
};
