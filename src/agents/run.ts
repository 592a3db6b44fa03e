// The one way to run a role on a brief, whoever plays it.
import { realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { HeadlessClient, Launch, LaunchOutput, LaunchResult } from "../clients/headless-client.ts";
import { type AgentFailure, apiFailure } from "../clients/headless-failure.ts";
import { type ChildEnd, readTail, runChild } from "../platform/supervise.ts";
import { withTempFolder } from "../platform/temp.ts";
import { endpointScope } from "../project/config.ts";
import type { Environment } from "../sandbox/credentials.ts";
import type { Confinement } from "../sandbox/policy.ts";
import { type AnswerFormat, jsonSchemaOf } from "./answer.ts";
import { headlessClient } from "./executors.ts";
import type { Agent } from "./resolve.ts";
import { activityLine, eventIn } from "./transcript.ts";

export interface AgentRequest extends Pick<Launch, "filterInstructions"> {
  /** Where it works. */
  folder: string;
  brief: string;
  sandbox: Confinement;
  /**
   * The folder in the user's checkout that `folder` is a copy of. Their deny rules and secret lists are read there, and
   * so are instruction files, since a copy lacks the uncommitted ones.
   */
  instructionsFrom?: string;
  /** `folder` takes the instruction files from the copy, and `none` reads none. */
  instructions?: "folder" | "none";
  /** Changes to the environment, which its shell commands get too. */
  env?: Environment;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Where the client's events are kept. Without it they are thrown away. */
  logFile?: string;
  /** Called with a line such as `Bash npm test` for each thing that the agent does or says. */
  onActivity?: (line: string) => void;
}

/** With a format, there is either an `answer` or a `failure`. */
export interface AgentReply<Answer = unknown> extends Omit<LaunchResult, "structured"> {
  text: string;
  answer?: Answer;
  refused: string[];
  warnings: string[];
  exitCode: number;
}

/** The end of what a program prints is its reply. It is parsed line by line, so its size sets our peak memory. */
const REPLY_BYTES = 2 ** 18;
const MAX_EVENTS = 50_000;
const MAX_MESSAGES = 200;
/** How long a client that has said its last gets to exit by itself. */
const EXIT_GRACE_MS = 1000;

function keep<Item>(items: Item[], item: Item, most: number): void {
  if (items.push(item) > 2 * most) items.splice(0, most);
}

function launchOf(agent: Agent, request: AgentRequest, scratch: string, format?: AnswerFormat<unknown>): Launch {
  const { brief, sandbox, instructions, filterInstructions } = request;
  const folder = realpathSync.native(request.folder);
  const projectFolder = realpathSync.native(request.instructionsFrom ?? folder);
  const { body: role, route, access, command } = agent;
  return {
    ...{ folder, role, brief, route, access, command, sandbox, projectFolder, filterInstructions, scratch },
    endpoint: endpointScope(realpathSync.native(agent.folder ?? projectFolder)),
    answerSchema: format && jsonSchemaOf(format),
    instructionsFrom: instructions === "none" ? undefined : instructions ? folder : projectFolder,
    env: { ...request.env, DOMESTIQUE_WORKER: "1" },
  };
}

/** Runs the client's program to its end, or until it has nothing more to say. */
async function execute(
  client: HeadlessClient,
  launch: Launch,
  request: AgentRequest,
): Promise<LaunchOutput & Pick<ChildEnd, "endedBy"> & { warnings: string[] }> {
  const { folder, scratch } = launch;
  const { timeoutMs, signal, onActivity, logFile = join(scratch, "log") } = request;
  const { command, input, env, warnings = [] } = await client.invocation(launch);
  const inputFile = join(scratch, "input.md");
  writeFileSync(inputFile, input);
  const outputFile = client.repliesInText ? logFile.replace(/(?:\.log)?$/, "-output.log") : undefined;

  const [events, messages]: [unknown[], string[]] = [[], []];
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  let lingering: NodeJS.Timeout | undefined;
  const onMessage = (text: string): void => {
    if (!text.trim()) return;
    keep(messages, text, MAX_MESSAGES);
    if (client.repliesInText) onActivity?.(activityLine({ kind: "message", text }));
  };
  const onEvent = (event: object): void => {
    if (!client.isTransient?.(event)) keep(events, event, MAX_EVENTS);
    if (client.isLast?.(event)) lingering ??= setTimeout(abort, EXIT_GRACE_MS);
    for (const activity of onActivity ? client.activity(event) : []) {
      const text = activity.text.replaceAll(`${folder}/`, "");
      if (activity.kind !== "result" && text.trim()) onActivity?.(activityLine({ ...activity, text }));
    }
  };
  const onLine = (line: string): void => {
    const event = client.repliesInText ? undefined : eventIn(line);
    if (event) onEvent(event);
    else onMessage(line.slice(0, 2000));
  };
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  const files = { inputFile, logFile, outputFile };
  const options = { ...files, cwd: folder, env: { ...launch.env, ...env }, timeoutMs, signal: stop.signal, onLine };
  const end = await runChild(command, options);
  clearTimeout(lingering);
  signal?.removeEventListener("abort", abort);
  client.cleanUp?.(launch);

  const stdout = outputFile ? readTail(outputFile, REPLY_BYTES).trim() : "";
  return { events, messages, stdout, warnings, ...(lingering && end.endedBy ? { exitCode: 0 } : end) };
}

function failureOf(
  { executor }: Agent,
  { endedBy, exitCode, messages }: LaunchOutput & Pick<ChildEnd, "endedBy">,
  { text, failure }: LaunchResult,
  timeoutMs: number,
): AgentFailure | undefined {
  if (endedBy === "timeout") return { kind: "timeout", message: `timed out after ${timeoutMs / 1000} s` };
  if (endedBy) return { kind: "aborted", message: "interrupted" };
  if (failure || (exitCode === 0 && text !== undefined)) return failure;
  return apiFailure(`${executor} exited ${exitCode}: ${messages.slice(-3).join(" ") || "it gave no answer"}`);
}

/**
 * Runs the agent once, and never waits or retries. A client keeps the user's login, endpoint and restrictions, and gets
 * none of their hooks, servers or allow rules.
 */
export async function runAgent<Answer>(
  agent: Agent,
  request: AgentRequest,
  format?: AnswerFormat<Answer>,
): Promise<AgentReply<Answer>> {
  const client = await headlessClient(agent.executor);
  return withTempFolder(async (scratch) => {
    const launch = launchOf(agent, request, scratch, format);
    const output = await execute(client, launch, request);
    const result = client.result(output, launch);
    const { structured, text = "", refused = [], ...said } = result;
    const reply = {
      ...said,
      text,
      refused: [...new Set(refused.map((call) => call.replaceAll(`${launch.folder}/`, "")))],
      warnings: output.warnings,
      exitCode: output.exitCode,
      failure: failureOf(agent, output, result, request.timeoutMs),
    };
    if (reply.failure || !format) return reply;
    const { answer, problem } = format.read(structured ? JSON.stringify(structured) : text);
    return problem === undefined ? { ...reply, answer } : { ...reply, failure: { kind: "answer", message: problem } };
  });
}
