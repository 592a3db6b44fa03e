import { type Activity, describeToolCall, type HeadlessClient, sum } from "../headless-client.ts";
import { type AgentFailure, apiFailure, isTemporary } from "../headless-failure.ts";
import { confinedShell, unconfinedFailure } from "../headless-shell.ts";
import { userConfig, userConfigOnly } from "./headless-config.ts";
import { accountConfig, loginProblem } from "./headless-login.ts";
import { AGENT, headlessConfig, unreadablePaths } from "./headless-settings.ts";

interface Part {
  text?: string;
  messageID?: string;
  tool?: string;
  state?: { status: string; input?: Record<string, unknown>; output?: string; error?: string };
  reason?: string;
  cost?: number;
  tokens?: { input: number; output: number; reasoning?: number; cache?: { read: number; write: number } };
}

interface Event {
  type: string;
  part?: Part;
  error?: { name?: string; data?: { message?: string; statusCode?: number } };
}

const FAILURE_NAMES: Record<string, AgentFailure["kind"]> = {
  ProviderAuthError: "login",
  ContextOverflowError: "prompt_too_long",
};
/** Its default is two minutes, which many test suites exceed. */
const COMMAND_TIMEOUT_MS = "600000";

/** Longer than it waits between retries by itself. It obeys any `Retry-After`, even of hours. */
const MAX_RETRY_WAIT_MS = 45_000;

/** The cause in a line of its log, such as `level=ERROR message=failed error="Model not found"`. */
function loggedError(line: unknown, message: string): string | undefined {
  if (typeof line !== "string" || !line.includes(` message=${message} `)) return undefined;
  return /\berror="((?:[^"\\]|\\.)*)/
    .exec(line)?.[1]
    ?.replace(/\\(.)/g, (_, escaped) => (escaped === "n" ? " " : escaped));
}

function failedRequest(line: unknown): string | undefined {
  return loggedError(line, '"stream error"');
}

function failureOf({ name = "", data = {} }: NonNullable<Event["error"]>, log: string[] = []): AgentFailure {
  // Of its own faults, the event says only "Unexpected server error".
  const cause = name === "UnknownError" ? log.map((line) => loggedError(line, "failed")).findLast(Boolean) : undefined;
  const failure = apiFailure(cause ?? data.message ?? name, data.statusCode);
  const kind = FAILURE_NAMES[name];
  // It takes "too many tokens per minute" for a prompt that is too long.
  return kind && !isTemporary(failure) ? { kind, message: failure.message } : failure;
}

function describeCall({ tool = "", state }: Part): string {
  return describeToolCall(tool, state?.input);
}

function activityOf({ type, part, error }: Event): Activity[] {
  if (type === "error" && error?.name) return [{ kind: "notice", text: failureOf(error).message }];
  if (type === "text" && part) return [{ kind: "message", text: part.text ?? "" }];
  if (type !== "tool_use" || !part) return [];
  return [
    { kind: "tool", text: describeCall(part) },
    { kind: "result", text: part.state?.output ?? part.state?.error ?? "" },
  ];
}

export const opencodeHeadless: HeadlessClient = {
  sandboxed: true,
  readsInstructions: true,
  reportsCost: true,
  loginCommand: "opencode auth login",
  minVersion: "1.19.5",

  startProblem: loginProblem,

  unreadablePaths,

  async invocation(launch) {
    const { role, brief, route } = launch;
    const user = await userConfig();
    const account = accountConfig(launch.endpoint, user);
    // The user's variable can hold a provider's key.
    const shell = confinedShell(launch, ["OPENCODE_CONFIG_CONTENT", "OPENCODE_AUTH_CONTENT"]);
    const command = [
      // Without --auto, a permission that would ask ends the run with no answer. What is denied stays denied.
      ...["opencode", "run", "--auto", "--format", "json", "--title", AGENT, "--agent", AGENT],
      ...["--print-logs", "--log-level", "ERROR"],
      ...(account.needsPlugins ? [] : ["--pure"]),
      ...(route.model ? ["--model", route.model] : []),
      ...(route.effort ? ["--variant", route.effort] : []),
    ];
    const env = {
      ...shell?.env,
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...account.config, ...headlessConfig(launch, user, shell) }),
      ...userConfigOnly(),
      OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS:
        process.env.OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS ?? COMMAND_TIMEOUT_MS,
    };
    // The role is not part of the config, where `{file:…}` in its text would be expanded.
    return { command, input: `${role}\n\n${brief}`.trimStart(), env };
  },

  activity(line) {
    const text = failedRequest(line);
    return text ? [{ kind: "notice", text }] : activityOf(line as Event);
  },

  apiState(line) {
    if (failedRequest(line)) return "retrying";
    // The last failed request is logged too, though it is not retried.
    return (line as Event).type === "error" ? "failed" : (line as Event).part && "answering";
  },

  maxRetryWaitMs: MAX_RETRY_WAIT_MS,

  result(output, launch) {
    const events = output.events as Event[];
    const parts = (type: string): Part[] =>
      events.flatMap((event) => (event.type === type && event.part ? [event.part] : []));
    const [steps, calls] = [parts("step_finish"), parts("tool_use")];
    // There is no closing event: the turn is over if its last step was not a call.
    const end = steps.at(-1)?.reason === "stop" ? steps.at(-1) : undefined;
    const error = events.findLast(({ type }) => type === "error")?.error;
    const ranCommands = calls.some(({ tool, state }) => tool === "bash" && state?.status === "completed");
    return {
      text:
        end &&
        parts("text")
          .flatMap(({ messageID, text }) => (messageID === end.messageID ? [text] : []))
          .join("\n"),
      spend: {
        inputTokens: sum(steps.flatMap(({ tokens }) => [tokens?.input, tokens?.cache?.read, tokens?.cache?.write])),
        outputTokens: sum(steps.flatMap(({ tokens }) => [tokens?.output, tokens?.reasoning])),
        // A model with no known price costs 0.
        costUsd: sum(steps.map(({ cost }) => cost)) || undefined,
      },
      model: launch.route.model,
      refused: calls
        .filter(({ state }) => /rule which prevents|rejected permission|unavailable tool/.test(state?.error ?? ""))
        .map(describeCall),
      failure:
        unconfinedFailure(launch, ranCommands) ?? (error && !end ? failureOf(error, output.messages) : undefined),
    };
  },
};
