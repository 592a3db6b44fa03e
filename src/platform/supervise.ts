import { closeSync, fstatSync, ftruncateSync, openSync, readdirSync, readFileSync, readSync, writeSync } from "node:fs";
import { execa } from "execa";

export interface ChildOptions {
  cwd: string;
  /** Changes to our own environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  inputFile?: string;
  /** Output goes straight to files, so that it costs no memory however much there is. */
  logFile: string;
  /** Keeps standard output apart from the log. */
  outputFile?: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface ChildEnd {
  exitCode: number;
  /** Set if we ended it. */
  endedBy?: "timeout" | "abort";
}

const GRACE_SECONDS = 2;
const MAX_LOG_BYTES = 64 * 2 ** 20;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Runs "$@" beside a watcher that ends the session once descriptor 3 closes, as it does if we are killed.
 * After a TERM the watcher is left to finish, since children may outlast "$@".
 */
const SUPERVISOR = `ending=; trap ending=1 TERM
(trap '' TERM; read -r _ <&3; kill -TERM 0; pkill -TERM -s 0; sleep ${GRACE_SECONDS}; pkill -KILL -s 0; kill -KILL 0) >/dev/null 2>&1 &
"$@" 3<&-
code=$?; test -n "$ending" || { kill -KILL $!; wait $!; } 2>/dev/null; exit $code`;

/** Runs a long-lived program in a session of its own. Nothing that it starts outlives the call or us, except a daemon. */
export async function runChild(command: string[], options: ChildOptions): Promise<ChildEnd> {
  const log = openEmpty(options.logFile);
  const output = options.outputFile ? openEmpty(options.outputFile) : log;
  const input = openSync(options.inputFile ?? "/dev/null", "r");
  const child = execa("/bin/sh", ["-c", SUPERVISOR, "sh", ...command], {
    cwd: options.cwd,
    env: { ...options.env, PWD: options.cwd },
    // Execa takes any open descriptor, though its types list only the first ten.
    stdio: [input as 0, output as 1, log as 2, "pipe"],
    detached: true,
    buffer: false,
    reject: false,
  });
  const signalAll = (signal: NodeJS.Signals): void => {
    if (child.pid) signalSession(child.pid, signal);
  };

  let endedBy: ChildEnd["endedBy"];
  const end = (cause: ChildEnd["endedBy"]): void => {
    endedBy ??= cause;
    signalAll("SIGTERM");
    timers.push(setTimeout(() => signalAll("SIGKILL"), GRACE_SECONDS * 1000));
  };
  const abort = (): void => end("abort");
  const capLogs = (): void => [log, output].forEach(capLog);
  const timers = [
    setTimeout(() => end("timeout"), Math.min(options.timeoutMs, MAX_TIMER_MS)),
    setInterval(capLogs, 500),
  ];
  options.signal?.addEventListener("abort", abort);
  if (options.signal?.aborted) abort();
  child.once("exit", () => signalAll("SIGKILL"));

  const { exitCode = 137 } = await child;
  for (const timer of timers) clearTimeout(timer);
  options.signal?.removeEventListener("abort", abort);
  capLogs();
  for (const descriptor of new Set([input, output, log])) closeSync(descriptor);
  return { exitCode, endedBy };
}

/** The leader's process group and, where /proc shows them, the groups that `timeout` or a shell's job control made. */
function signalSession(leader: number, signal: NodeJS.Signals): void {
  const pids = process.platform === "linux" ? (unlessGone(() => readdirSync("/proc")) ?? []) : [];
  const groups = pids
    .filter((pid) => Number(pid) > 0)
    .flatMap((pid) => {
      const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, "latin1")) ?? "";
      const [, , group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return Number(session) === leader ? Number(group) : [];
    });
  for (const group of new Set([leader, ...groups])) unlessGone(() => process.kill(-group, signal));
}

/** A process may end at any moment. */
function unlessGone<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function openEmpty(path: string): number {
  const descriptor = openSync(path, "a+", 0o600);
  ftruncateSync(descriptor);
  return descriptor;
}

/** Keeps a program that prints without end from filling the disk. */
function capLog(descriptor: number): void {
  if (fstatSync(descriptor).size <= MAX_LOG_BYTES) return;
  const tail = lastBytes(descriptor, 2 ** 20);
  ftruncateSync(descriptor);
  writeSync(descriptor, `[earlier output dropped]\n${tail}`);
}

function lastBytes(descriptor: number, most: number): string {
  const { size } = fstatSync(descriptor);
  const bytes = Buffer.alloc(Math.min(size, most));
  return bytes.toString("utf8", 0, readSync(descriptor, bytes, 0, bytes.length, size - bytes.length));
}

/** The end of a log. */
export function readTail(path: string, mostBytes: number): string {
  const descriptor = openSync(path, "r");
  try {
    return lastBytes(descriptor, mostBytes);
  } finally {
    closeSync(descriptor);
  }
}

/** The signals by which a person or a supervisor asks a run to end. */
export const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
