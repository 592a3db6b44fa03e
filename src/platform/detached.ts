import { type ChildProcess, spawn } from "node:child_process";

export interface DetachedOptions {
  cwd?: string;
  /** Added to our own environment. */
  env?: Record<string, string>;
  input?: string;
  /** An open file for its standard error. Its output goes nowhere. */
  errors?: number;
}

/** Starts a program in a session of its own, which outlives us and our terminal. It has no pid if it could not start. */
export function startDetached(program: string, args: string[], options: DetachedOptions = {}): ChildProcess {
  const { cwd, env, input, errors = "ignore" } = options;
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: [input === undefined ? "ignore" : "pipe", "ignore", errors],
    detached: true,
  });
  child.stdin?.on("error", () => {}).end(input);
  child.on("error", () => {}).unref();
  return child;
}
