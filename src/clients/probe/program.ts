// Putting questions to a client's program, with the network shut off.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { stripVTControlCharacters } from "node:util";
import type { Conversation } from "../../platform/converse.ts";
import { UserError } from "../../platform/errors.ts";
import { type ExecResult, exec, failureText } from "../../platform/exec.ts";
import { withTempFolder } from "../../platform/temp.ts";
import { parseJson } from "../../text/json.ts";

export const PROBE_TIMEOUT_MS = 60_000;
export const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

export interface ProgramOptions {
  cwd: string;
  env: Record<string, string | undefined>;
}

interface Offline {
  /** Variables that send a client's requests to `url`. */
  env: Record<string, string>;
  /** A loopback server that refuses every request. */
  url: string;
  scratch: string;
}

export async function offline<Result>(action: (offline: Offline) => Promise<Result>): Promise<Result> {
  const server = createServer((_, response) => response.writeHead(404).end("{}"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const variables = PROXY_VARIABLES.flatMap((name) => [name, name.toLowerCase()]);
  const env = { ...Object.fromEntries(variables.map((name) => [name, url])), NO_PROXY: "", no_proxy: "" };
  try {
    return await withTempFolder((scratch) => action({ env, url, scratch }));
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

function noAnswerError(program: string, result: ExecResult): UserError {
  const lines = stripVTControlCharacters(failureText(result)).split("\n");
  return new UserError(
    `${program} did not answer: ${lines
      .filter((line) => line.trim())
      .slice(-3)
      .join(" ")}`,
  );
}

/** Runs a program that prints one JSON document. */
export async function askOnce<Answer>(program: string, args: string[], options: ProgramOptions): Promise<Answer> {
  const result = await exec(program, args, { ...options, timeoutMs: PROBE_TIMEOUT_MS });
  const answer = parseJson(result.stdout);
  if (result.exitCode !== 0 || !answer) throw noAnswerError(program, result);
  return answer as Answer;
}

/** Sends JSON lines, each once the one before is answered, and returns all the lines that come back. */
export async function askInTurn<Message, Line>(
  program: string,
  args: string[],
  options: Omit<Conversation<Message, Line>, "read">,
): Promise<Line[]> {
  const { converse } = await import("../../platform/converse.ts");
  const { lines, unanswered } = await converse(program, args, {
    ...options,
    read: parseJson,
    timeoutMs: PROBE_TIMEOUT_MS,
  });
  if (unanswered) throw noAnswerError(program, unanswered);
  return lines;
}
