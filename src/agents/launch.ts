// Deprecated names, kept until their callers have moved to run.ts and preflight.ts.
import type * as z from "zod";
import type { Role, Route } from "../clients/client.ts";
import type { AgentFailure } from "../clients/headless-failure.ts";
import type { ClientId } from "../clients/index.ts";
import type { ChildEnd } from "../platform/supervise.ts";
import { jsonAnswer } from "./answer.ts";
import { agentProblems } from "./preflight.ts";
import { type AgentReply, type AgentRequest, runAgent } from "./run.ts";

type OldFailure = AgentFailure | { kind: "infrastructure"; message: string };
export type Reply<Answer = unknown> = Omit<AgentReply<Answer>, "refused" | "warnings" | "failure"> & {
  denied?: string[];
  failure?: OldFailure;
};

export async function launchProblem(executor: ClientId): Promise<string | undefined> {
  return (await agentProblems([{ role: "reviewer", executor, command: "", access: "read", body: "", route: {} }]))[0];
}

type OldLaunch = Omit<AgentRequest, "brief" | "sandbox"> & {
  prompt: string;
  role?: string;
  route: Route;
  access: Role["access"];
  projectInstructions?: false;
};

export async function launchHeadless<Answer>(
  executor: ClientId,
  launch: OldLaunch,
  schema?: z.ZodType<Answer>,
): Promise<Reply<Answer>> {
  const { prompt: brief, role: body = "", route, access, projectInstructions } = launch;
  const instructions = projectInstructions === false ? "none" : undefined;
  const agent = { role: "reviewer" as const, executor, command: "", access, body, route };
  const reply = await runAgent(
    agent,
    { ...launch, brief, sandbox: { settings: {} }, instructions },
    schema && jsonAnswer(schema),
  );
  return { ...reply, denied: reply.refused };
}

export function lastWords(log: string): string {
  return log
    .slice(-2000)
    .split("\n")
    .filter((line) => line.trim() && !line.endsWith("}"))
    .slice(-3)
    .join(" ");
}

export function cutShort({ endedBy }: ChildEnd, timeoutMs: number): AgentFailure | undefined {
  if (endedBy === "timeout") return { kind: "timeout", message: `timed out after ${timeoutMs / 1000} s` };
  return endedBy && { kind: "aborted", message: "interrupted" };
}

export function validated<Answer>(
  schema: z.ZodType<Answer>,
  value: unknown,
): Pick<Reply<Answer>, "answer" | "failure"> {
  const { answer, problem } = jsonAnswer(schema).read(JSON.stringify(value) ?? "");
  return problem ? { failure: { kind: "answer", message: problem } } : { answer };
}
