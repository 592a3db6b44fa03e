// Putting questions to a client's program, with the network shut off.

import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { UserError } from "../platform/errors.ts";
import { parseJson } from "../text/json.ts";

const TIMEOUT_MS = 60_000;
export const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

export interface ProgramOptions {
  cwd: string;
  env: Record<string, string>;
}

interface Offline {
  /** Variables that send a client's requests to `url`. */
  env: Record<string, string>;
  /** A loopback server that refuses every request. */
  url: string;
  scratch: string;
}

export async function inScratch<Result>(action: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "domestique-")));
  return action(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}

export async function offline<Result>(action: (offline: Offline) => Promise<Result>): Promise<Result> {
  const server = createServer((_, response) => response.writeHead(404).end("{}"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const variables = PROXY_VARIABLES.flatMap((name) => [name, name.toLowerCase()]);
  const env = { ...Object.fromEntries(variables.map((name) => [name, url])), NO_PROXY: "", no_proxy: "" };
  try {
    return await inScratch((scratch) => action({ env, url, scratch }));
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

function silence(program: string, { stderr, timedOut }: { stderr: string; timedOut: boolean }): UserError {
  const why = timedOut
    ? `${TIMEOUT_MS / 1000} s passed`
    : stripVTControlCharacters(stderr).trim().split("\n").slice(-3).join(" ");
  return new UserError(`${program} did not answer: ${why || "it ended without a word"}`);
}

/** Runs a program that prints one JSON document. */
export async function askOnce<Answer>(program: string, args: string[], options: ProgramOptions): Promise<Answer> {
  const result = await execa(program, args, { ...options, stdin: "ignore", reject: false, timeout: TIMEOUT_MS });
  const answer = parseJson(result.stdout ?? "");
  if (result.failed || !answer) throw silence(program, result);
  return answer as Answer;
}

/** Sends JSON lines, each once the one before is answered, and collects all the lines that come back. */
export async function converse<Message, Line>(
  program: string,
  args: string[],
  options: ProgramOptions & { messages: Message[]; answers(line: Line, message: Message): boolean },
): Promise<Line[]> {
  const { cwd, env, messages, answers } = options;
  const child = execa(program, args, { cwd, env, reject: false, timeout: TIMEOUT_MS });
  const waiting = [...messages];
  // A client stops work as soon as its input ends.
  const sendNext = (): unknown =>
    waiting[0] ? child.stdin.write(`${JSON.stringify(waiting[0])}\n`) : child.stdin.end();
  sendNext();
  const lines: Line[] = [];
  for await (const text of child) {
    const line = parseJson(text) as Line | undefined;
    if (line) lines.push(line);
    if (line && waiting[0] && answers(line, waiting[0])) {
      waiting.shift();
      sendNext();
    }
  }
  const result = await child;
  if (waiting.length > 0) throw silence(program, result);
  return lines;
}
