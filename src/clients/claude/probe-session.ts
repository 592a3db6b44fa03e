// Asks Claude Code about a session over its control channel. No prompt is sent, so no model can be called.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../platform/errors.ts";
import { userFolder } from "../../platform/folders.ts";
import { parseJson } from "../../text/json.ts";
import type { Scope } from "../probe-client.ts";
import { projectFolders, textOf } from "../probe-files.ts";
import { converse, offline } from "../probe-session.ts";
import { claude } from "./layout.ts";

interface Answers {
  initialize: { commands: { name: string; aliases?: string[]; source?: string }[] };
  get_context_usage: { memoryFiles: { path: string }[]; agents: { agentType: string; path?: string }[] };
  get_settings: { errors?: { file?: string; path?: string; message: string }[] };
}

interface Line {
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

export function userClaudeFolder(): string {
  return userFolder(claude.folderVariable, claude.folder);
}

export function settingsIn(path: string): Settings {
  return parseJson(textOf(path).trim()) ?? {};
}

/** The project's settings files, strongest first. */
export function projectSettingsFiles(scope: Scope): string[] {
  return projectFolders(scope).flatMap((folder) =>
    [claude.settingsPath("guest"), claude.settingsPath("normal")].map((path) => join(folder, path)),
  );
}

/** A project's variables could start its code through a child such as git, so only those that switch loading off stay. */
function withoutProjectVariables(scope: Scope): Record<string, string> {
  const names = projectSettingsFiles(scope).flatMap((path) => Object.keys(settingsIn(path).env ?? {}));
  const undone = names.filter((name) => !name.startsWith("CLAUDE_CODE_DISABLE_"));
  return Object.fromEntries(undone.map((name) => [name, process.env[name] ?? ""]));
}

export function askClaude<Question extends keyof Answers>(
  scope: Scope,
  questions: Question[],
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
      // Its fallback to AGENTS.md races with our questions, and a whole install never relies on it.
      enabledPlugins: { "cc-plugin-agents-md@builtin": false },
      env: { ...withoutProjectVariables(scope), ...env },
    };
    // In a file, since anyone can read arguments.
    const settingsFile = join(scratch, "settings.json");
    writeFileSync(settingsFile, JSON.stringify(settings));
    const args = [
      ...["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
      ...["--no-session-persistence", "--strict-mcp-config", "--settings", settingsFile],
    ];
    const lines = await converse("claude", args, {
      cwd: scope.start,
      env,
      messages: questions.map((subtype) => ({ type: "control_request", request_id: subtype, request: { subtype } })),
      answers: ({ response }: Line, { request_id }) => response?.request_id === request_id,
    });
    const answers = questions.map((question) => {
      const { response, error } = lines.find((line) => line.response?.request_id === question)?.response ?? {};
      if (!response) throw new UserError(`claude refused ${question} (${error}), and may be too old`);
      return [question, response];
    });
    return Object.fromEntries(answers);
  });
}
