import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { readIfExists } from "../../platform/files.ts";
import { parseJson } from "../../text/json.ts";
import type { Role } from "../client.ts";
import {
  type Activity,
  describeToolCall,
  type HeadlessClient,
  type Launch,
  readUserSettings,
  type Spend,
  sum,
} from "../headless-client.ts";
import { apiFailure } from "../headless-failure.ts";
import { type ConfinedShell, confinedShell, unconfinedFailure } from "../headless-shell.ts";
import { isLoggedIn, modelFor } from "./headless-login.ts";
import { copilot } from "./layout.ts";

interface Event {
  type: string;
  exitCode?: number;
  ephemeral?: boolean;
  data?: {
    content?: string;
    model?: string;
    message?: string;
    infoType?: string;
    statusCode?: number;
    toolCallId?: string;
    toolName?: string;
    arguments?: Record<string, unknown>;
    shellExecution?: object;
    result?: { content?: string };
    error?: { message?: string; code?: string };
  };
}

/** Models of different vendors get different names for the same tools. None of these starts another agent. */
const READ_TOOLS = ["view", "grep", "rg", "glob"];
const RUN_TOOLS = [...READ_TOOLS, "bash", "read_bash", "stop_bash", "list_bash"];
const TOOLS: Record<Role["access"], string[]> = {
  read: READ_TOOLS,
  run: RUN_TOOLS,
  write: [...RUN_TOOLS, "create", "edit", "apply_patch"],
};

function usageFile({ scratch }: Launch): string {
  return join(scratch, "usage.json");
}

function spendOf(launch: Launch): Spend | undefined {
  const usage = parseJson(readIfExists(usageFile(launch)) ?? "") as
    | { modelMetrics?: Record<string, { usage?: Partial<Spend> }> }
    | undefined;
  const models = Object.values(usage?.modelMetrics ?? {});
  const total = (key: keyof Spend): number => sum(models.map((model) => model.usage?.[key]));
  return usage && { inputTokens: total("inputTokens"), outputTokens: total("outputTokens") };
}

/**
 * Copilot's own sandbox needs iptables and a tunnel device, and it always starts /bin/bash. But bash first reads the
 * file that BASH_ENV names, and this one hands the command to our shell.
 */
function handOver({ path }: ConfinedShell, { scratch }: Launch): string {
  const file = join(scratch, "bash-env.sh");
  writeFileSync(file, `exec ${quote([path])} -c "$BASH_EXECUTION_STRING"\n`);
  return file;
}

function userServers(): string[] {
  const path = join(copilot.userFolder(), "mcp-config.json");
  return Object.keys(
    readUserSettings<{ mcpServers: object }>(path, (text) => JSON.parse(text || "{}")).mcpServers ?? {},
  );
}

function activityOf({ type, data = {} }: Event): Activity | undefined {
  if (type === "assistant.message") return { kind: "message", text: data.content ?? "" };
  if (type === "tool.execution_start")
    return { kind: "tool", text: describeToolCall(data.toolName ?? "", data.arguments) };
  if (type === "tool.execution_complete")
    return { kind: "result", text: data.result?.content ?? data.error?.message ?? "" };
  return type === "session.error" || data.infoType === "model_retry"
    ? { kind: "notice", text: data.message ?? "" }
    : undefined;
}

export const copilotHeadless: HeadlessClient = {
  sandboxed: true,
  mayUseForgeLogin: true,
  readsInstructions: true,
  loginCommand: "copilot login",
  minVersion: "1.0.102",

  startProblem: async (agent) =>
    (await isLoggedIn(modelFor(agent), agent.env))
      ? undefined
      : "GitHub Copilot CLI is not logged in. Run `copilot login`.",

  invocation(launch) {
    const { role, brief, route, access } = launch;
    const shell = confinedShell(launch);
    const model = modelFor(launch);
    const isOff = launch.sandbox.settings.sandbox === "off" && access !== "read";
    const command = [
      ...["copilot", "--output-format", "json", "--usage-output-file", usageFile(launch)],
      ...["--no-ask-user", "--no-auto-update", "--no-remote-export", "--disable-builtin-mcps"],
      ...userServers().map((name) => `--disable-mcp-server=${name}`),
      ...["--allow-all-tools", "--allow-all-urls", `--available-tools=${TOOLS[access].join(",")}`],
      // Its file tools are not in the sandbox, so they are held to the folder by its own check of paths.
      isOff ? "--allow-all-paths" : "--disallow-temp-dir",
      ...(shell ? ["--bash-env=on", "--add-dir", shell.temp] : []),
      ...(launch.instructionsFrom ? [] : ["--no-custom-instructions"]),
      ...(model ? ["--model", model] : []),
      ...(route.effort ? ["--reasoning-effort", route.effort] : []),
    ];
    // COPILOT_ALLOW_ALL would also trust the folder, and run the project's hooks.
    const env = { ...(shell && { ...shell.env, BASH_ENV: handOver(shell, launch) }), COPILOT_ALLOW_ALL: undefined };
    return { command, input: `${role}\n\n${brief}`.trimStart(), env };
  },

  activity: (event) => [activityOf(event as Event) ?? []].flat(),

  apiState(line) {
    const { type = "", data } = line as Partial<Event>;
    if (data?.infoType === "model_retry") return "retrying";
    return /^assistant\.(?:message|reasoning|tool_call)/.test(type) ? "answering" : undefined;
  },

  isTransient: (event) => (event as Event).ephemeral === true,

  isLast: (event) => (event as Event).type === "result",

  result(output, launch) {
    const events = output.events as Event[];
    const last = (type: string): Event | undefined => events.findLast((event) => event.type === type);
    const [end, answer, error] = [last("result"), last("assistant.message")?.data, last("session.error")?.data];
    const denied = events.filter(({ data }) => data?.error?.code === "denied").map(({ data }) => data?.toolCallId);
    const refused = events.filter(
      ({ type, data }) => type === "tool.execution_start" && denied.includes(data?.toolCallId),
    );
    return {
      text: end && (answer?.content ?? ""),
      spend: spendOf(launch),
      model: answer?.model,
      refused: refused.map((event) => activityOf(event)?.text ?? ""),
      failure:
        unconfinedFailure(
          launch,
          events.some(({ data }) => data?.shellExecution),
        ) ??
        (end?.exitCode && error
          ? apiFailure(error.message?.replace(/\s*\n\s*/g, " ") ?? "", error.statusCode)
          : undefined),
    };
  },
};
