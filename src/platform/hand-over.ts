// Replaces this process with another program, which gets the terminal and its signals.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { isatty } from "node:tty";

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

export async function handOverTo(program: string, args: string[]): Promise<number> {
  const { execve } = process as { execve?: (file: string, argv: string[], env: NodeJS.ProcessEnv) => never };
  if (!execve) return runAsChild(program, args);
  // Our runtime ignores these, which the new program would inherit. A handled signal goes back to its default.
  for (const signal of ["SIGPIPE", "SIGXFSZ"]) process.on(signal, () => {});
  return execve(program, [basename(program), ...args], process.env);
}
