import { execa } from "execa";
import type { ExecOptions, ExecResult } from "./exec.ts";

export interface Conversation<Message, Line> extends Pick<ExecOptions, "cwd" | "env" | "timeoutMs"> {
  messages: Message[];
  /** Undefined for a line that is of no use, such as a log message. */
  read(text: string): unknown;
  answers(line: Line, message: Message): boolean;
}

/**
 * Sends JSON lines to a program, each once the one before is answered, and collects the lines that come back.
 * `unanswered` is set if the program ended first.
 */
export async function converse<Message, Line>(
  program: string,
  args: string[],
  { cwd, env, timeoutMs, messages, read, answers }: Conversation<Message, Line>,
): Promise<{ lines: Line[]; unanswered?: ExecResult }> {
  const child = execa(program, args, { cwd, env, reject: false, timeout: timeoutMs });
  const waiting = [...messages];
  // The input stays open until the last answer, because a client stops work as soon as its input ends.
  const sendNext = (): unknown =>
    waiting[0] ? child.stdin.write(`${JSON.stringify(waiting[0])}\n`) : child.stdin.end();
  sendNext();
  const lines: Line[] = [];
  for await (const text of child) {
    const line = read(text) as Line | undefined;
    if (line) lines.push(line);
    if (line && waiting[0] && answers(line, waiting[0])) {
      waiting.shift();
      sendNext();
    }
  }
  const { stderr, exitCode, timedOut } = await child;
  const result: ExecResult = { stdout: "", stderr, exitCode, failure: timedOut ? "timeout" : undefined };
  return { lines, unanswered: waiting.length > 0 ? result : undefined };
}
