// Hands the terminal to a client.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";
import type { Client } from "../../clients/client.ts";
import { UserError } from "../../platform/errors.ts";
import { findProgram } from "../../platform/programs.ts";

/** Stands in for `execve`, which Node 20 lacks. */
async function runAsChild(program: string, args: string[]): Promise<number> {
  const child = spawn(program, args, { stdio: "inherit" });
  // A terminal sends its own signals to the child too, and a second Ctrl-C would end the session.
  const fromTerminal = isatty(0) ? ["SIGINT", "SIGQUIT"] : [];
  const signals = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"] as const;
  for (const signal of signals) process.on(signal, () => fromTerminal.includes(signal) || child.kill(signal));
  const [code, endedBy] = await once(child, "exit");
  for (const signal of signals) process.removeAllListeners(signal);
  if (endedBy) process.kill(process.pid, endedBy);
  return code ?? 1;
}

export async function launchClient(client: Client, model: string, passed: string[]): Promise<number> {
  const program = findProgram(client.program);
  if (!program)
    throw new UserError(`\`${client.program}\` is not on PATH. Install ${client.title}, and run this again.`);
  const args = ["--model", model, ...passed];
  const { execve } = process as { execve?: (file: string, argv: string[], env: NodeJS.ProcessEnv) => never };
  if (!execve) return runAsChild(program, args);
  // Our runtime ignores these, which the new program would inherit. A handled signal goes back to its default.
  for (const signal of ["SIGPIPE", "SIGXFSZ"]) process.on(signal, () => {});
  return execve(program, [client.program, ...args], process.env);
}
