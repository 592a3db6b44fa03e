import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import * as z from "zod";
import { claudeHeadless } from "../clients/claude/headless.ts";
import type { ClientId } from "../clients/client.ts";
import { codexHeadless } from "../clients/codex/headless.ts";
import {
  apiFailure,
  type Failure,
  type HeadlessClient,
  type Launch,
  type Transcript,
} from "../clients/headless-client.ts";
import { CLIENTS } from "../clients/index.ts";
import { type ChildEnd, readTail, runChild } from "../platform/supervise.ts";
import { parseJson } from "../text/json.ts";

const HEADLESS: Record<ClientId, HeadlessClient> = { claude: claudeHeadless, codex: codexHeadless };
const TRANSCRIPT_BYTES = 4 * 2 ** 20;

/** With a schema, there is either an `answer` that fits it or a `failure`. */
export interface Reply<Answer = unknown> extends Omit<Transcript, "structured"> {
  answer?: Answer;
  exitCode: number;
}

/** Why the client cannot be launched, with the fix. Undefined if it is installed and logged in. Calls no model. */
export async function launchProblem(client: ClientId): Promise<string | undefined> {
  const { title } = CLIENTS[client];
  // Outside any project, whose settings a launch does not get either.
  const options = { cwd: "/", stdin: "ignore", reject: false, timeout: 30_000 } as const;
  const { code, failed } = await execa(client, HEADLESS[client].loginCheck() ?? ["--version"], options);
  if (code === "ENOENT") return `\`${client}\` is not on PATH. Install ${title}, or choose another client.`;
  return failed ? `${title} is not logged in. Run \`${HEADLESS[client].loginCommand}\`.` : undefined;
}

/**
 * Runs a client once with no person present. It keeps the user's login and API endpoint, and none of their
 * permissions, hooks or MCP servers, nor the project's.
 */
export async function launchHeadless<Answer>(
  client: ClientId,
  launch: Launch,
  schema?: z.ZodType<Answer>,
): Promise<Reply<Answer>> {
  const scratch = mkdtempSync(join(tmpdir(), "domestique-"));
  try {
    const { args, env } = HEADLESS[client].invocation(launch, scratch, schema && strictJsonSchema(schema));
    const inputFile = join(scratch, "prompt.md");
    writeFileSync(inputFile, launch.prompt);
    const { folder: cwd, timeoutMs, signal, logFile = join(scratch, "log") } = launch;
    const environment = { ...env, ...launch.env, DOMESTIQUE_WORKER: "1" };
    const end = await runChild([client, ...args], { cwd, env: environment, inputFile, logFile, timeoutMs, signal });

    const log = readTail(logFile, TRANSCRIPT_BYTES);
    const events = log.split("\n").flatMap((line) => (line.startsWith("{") ? (parseJson(line) ?? []) : []));
    const { structured, ...said } = HEADLESS[client].transcript(events, launch) ?? { text: "" };
    const crash = end.exitCode === 0 ? undefined : apiFailure(`${client} exited ${end.exitCode}: ${lastWords(log)}`);
    const reply = { ...said, exitCode: end.exitCode, failure: cutShort(end, timeoutMs) ?? said.failure ?? crash };
    return reply.failure || !schema ? reply : { ...reply, ...validated(schema, structured ?? parseJson(said.text)) };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Strict mode wants every key required and no others, which is how a schema describes its output. */
function strictJsonSchema(schema: z.ZodType): object {
  const override = ({ jsonSchema }: { jsonSchema: { default?: unknown } }): void => void delete jsonSchema.default;
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { target: "draft-7", io: "output", override });
  return rest;
}

/** The last lines of a log that are not events. */
export function lastWords(log: string): string {
  const lines = log.slice(-2000).split("\n");
  return lines
    .filter((line) => line.trim() && !line.endsWith("}"))
    .slice(-3)
    .join(" ");
}

export function cutShort({ endedBy }: ChildEnd, timeoutMs: number): Failure | undefined {
  if (endedBy === "timeout") return { kind: "timeout", message: `timed out after ${timeoutMs / 1000} s` };
  return endedBy && { kind: "aborted", message: "interrupted" };
}

export function validated<Answer>(
  schema: z.ZodType<Answer>,
  value: unknown,
): Pick<Reply<Answer>, "answer" | "failure"> {
  const { data, error } = schema.safeParse(value);
  if (!error) return { answer: data };
  const cause = value === undefined ? "it is not JSON" : z.prettifyError(error).replace(/\s*\n\s*/g, " ");
  return { failure: { kind: "answer", message: `the answer is not in the required form: ${cause}` } };
}
