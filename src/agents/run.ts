// The one way to run a role on a brief, whoever plays it.
import { realpathSync } from "node:fs";
import type { HeadlessClient, Launch, LaunchResult } from "../clients/headless-client.ts";
import { type AgentFailure, apiFailure } from "../clients/headless-failure.ts";
import { endpointScope } from "../project/config.ts";
import type { Environment } from "../sandbox/credentials.ts";
import type { Confinement } from "../sandbox/policy.ts";
import { withScratch } from "../sandbox/sandbox.ts";
import { type AnswerFormat, jsonSchemaOf } from "./answer.ts";
import { type Execution, type ExecutionOptions, execute } from "./execution.ts";
import { headlessClient } from "./executors.ts";
import type { Agent } from "./resolve.ts";

export interface AgentRequest extends Pick<Launch, "filterInstructions">, ExecutionOptions {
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
}

/** With a format, there is either an `answer` or a `failure`. */
export interface AgentReply<Answer = unknown> extends Omit<LaunchResult, "structured"> {
  text: string;
  answer?: Answer;
  refused: string[];
  warnings: string[];
  exitCode: number;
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

/** Why a client gave no answer, if it gave none. */
function clientFailure(
  { executor }: Agent,
  { endedBy, exitCode, messages, apiState, hasCalledTool, lastNotice }: Execution,
  { text, structured, failure }: LaunchResult,
): AgentFailure | undefined {
  if (endedBy) {
    const why = lastNotice ? `: ${lastNotice}` : "";
    const { retryAt } = apiFailure(why);
    return { kind: "outage", message: `timed out with no answer from the model${why}`, retryAt };
  }
  // A client retries only what may pass.
  if (failure?.kind === "api" && apiState === "retrying") return { ...failure, kind: "outage" };
  const hasAnswer = text !== undefined && Boolean(text || structured || apiState || hasCalledTool);
  if (failure || (exitCode === 0 && hasAnswer)) return failure;
  const exit = apiFailure(`${executor} exited ${exitCode}: ${messages.slice(-3).join(" ") || "it gave no answer"}`);
  return exit.kind === "api" ? { ...exit, kind: "crash" } : exit;
}

function failureOf(
  agent: Agent,
  client: HeadlessClient,
  execution: Execution,
  result: LaunchResult,
  timeoutMs: number,
): AgentFailure | undefined {
  const { endedBy, apiState, hasCalledTool } = execution;
  if (endedBy === "abort") return { kind: "aborted", message: "interrupted" };
  // The user's own program shows nothing of any API, so its failures are taken as they come.
  const isAtWork = client.repliesInText || apiState === "answering";
  if (endedBy && isAtWork) return { kind: "timeout", message: `timed out after ${timeoutMs / 1000} s` };
  if (client.repliesInText) return result.failure;
  const failure = clientFailure(agent, execution, result);
  return failure && { ...failure, isBeforeWork: !hasCalledTool };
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
  return withScratch(async (scratch) => {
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
      failure: failureOf(agent, client, output, result, request.timeoutMs),
    };
    if (reply.failure || !format) return reply;
    const { answer, problem } = format.read(structured ? JSON.stringify(structured) : text);
    return problem === undefined ? { ...reply, answer } : { ...reply, failure: { kind: "answer", message: problem } };
  });
}
