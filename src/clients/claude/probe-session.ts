// Asks Claude Code about a session over its control channel. It runs offline, so no model can be called.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../platform/errors.ts";
import { parseJson } from "../../text/json.ts";
import { projectFolders, textOf } from "../probe/files.ts";
import type { ProbeScope } from "../probe/probe.ts";
import { askInTurn, offline } from "../probe/program.ts";
import { claude } from "./layout.ts";

interface Answers {
  initialize: { commands: { name: string; aliases?: string[]; source?: string }[] };
  get_context_usage: { memoryFiles: { path: string }[]; agents: { agentType: string; path?: string }[] };
  get_settings: { errors?: { file?: string; path?: string; message: string }[] };
}

interface Line {
  type?: string;
  response?: { request_id: string; error?: string; response?: unknown };
}

interface Settings {
  env?: Record<string, unknown>;
  disableAllHooks?: boolean;
}

/** Settings that name a command, which Claude Code runs at start even in a project that is not trusted. */
const HELPERS = [
  "apiKeyHelper",
  "awsAuthRefresh",
  "awsCredentialExport",
  "gcpAuthRefresh",
  "otelHeadersHelper",
  "proxyAuthHelper",
];
const CLOUDS = ["BEDROCK", "VERTEX", "FOUNDRY"];

export function settingsIn(path: string): Settings {
  return parseJson(textOf(path).trim()) ?? {};
}

/** The project's settings files, strongest first. */
export function projectSettingsFiles(scope: ProbeScope): string[] {
  return projectFolders(scope).flatMap((folder) =>
    [claude.settingsPath("guest"), claude.settingsPath("normal")].map((path) => join(folder, path)),
  );
}

/** A project's variables could start its code through a child such as git, so only those that switch loading off stay. */
function withoutProjectVariables(scope: ProbeScope): Record<string, string> {
  const names = projectSettingsFiles(scope).flatMap((path) => Object.keys(settingsIn(path).env ?? {}));
  const undone = names.filter((name) => !name.startsWith("CLAUDE_CODE_DISABLE_"));
  return Object.fromEntries(undone.map((name) => [name, process.env[name] ?? ""]));
}

export function askClaude<Question extends keyof Answers>(
  scope: ProbeScope,
  questions: Question[],
  { waitForFiles = false } = {},
): Promise<Pick<Answers, Question>> {
  return offline(async ({ env: noNetwork, url, scratch }) => {
    const env = {
      ...noNetwork,
      ...Object.fromEntries(CLOUDS.map((cloud) => [`CLAUDE_CODE_USE_${cloud}`, ""])),
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "unused",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "0",
      CLAUDECODE: "",
    };
    const settings = {
      ...Object.fromEntries(HELPERS.map((key) => [key, ""])),
      disableAllHooks: true,
      env: { ...withoutProjectVariables(scope), ...env },
    };
    // In a file, since anyone can read arguments.
    const settingsFile = join(scratch, "settings.json");
    writeFileSync(settingsFile, JSON.stringify(settings));
    const args = [
      ...["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
      ...["--no-session-persistence", "--strict-mcp-config", "--settings", settingsFile],
    ];
    const requests = questions.map((subtype) => ({
      type: "control_request",
      request_id: subtype,
      request: { subtype },
    }));
    // Its fallback to AGENTS.md is sure to have loaded only once a turn has run, and /context runs without a model.
    const turn = { type: "user", request_id: undefined, message: { role: "user", content: "/context" } };
    const lines = await askInTurn(claude.program, args, {
      cwd: scope.start,
      env,
      messages: [...requests.slice(0, -1), ...(waitForFiles ? [turn] : []), ...requests.slice(-1)],
      answers: ({ type, response }: Line, { request_id }) =>
        request_id ? response?.request_id === request_id : type === "result",
    });
    const answers = questions.map((question) => {
      const { response, error } = lines.find((line) => line.response?.request_id === question)?.response ?? {};
      if (!response) throw new UserError(`claude refused ${question} (${error}), and may be too old`);
      return [question, response];
    });
    return Object.fromEntries(answers);
  });
}
