// Runs a long-lived program, such as an agent or a test suite, with its output in files. For short ones, see exec.ts.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, ftruncateSync, openSync, readdirSync, readFileSync, readSync, writeSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { execSync } from "./exec.ts";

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
  /** Also ends what it has detached from itself, which is known by a mark in its environment. */
  endsDaemons?: boolean;
  /** Gets each line of the log, shortly after it is written. */
  onLine?: (line: string) => void;
}

export interface ChildEnd {
  exitCode: number;
  /** Set if we ended it. */
  endedBy?: "timeout" | "abort";
}

const GRACE_SECONDS = 2;
const POLL_MS = 200;
const MAX_LOG_BYTES = 64 * 2 ** 20;
const MARK = "DOMESTIQUE_LAUNCH";
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The process groups of the supervisor's descendants. Apple's `pkill` cannot select by session. */
const DESCENDANT_GROUPS = `ps -Ao pid=,ppid=,pgid= | awk -v root=$$ '{ parent[$1] = $2; group[$1] = $3 }
END { for (pid in parent) { up = pid; while (up > 1 && up != root) up = parent[up]; if (up == root && group[pid] != root) print "-" group[pid] } }'`;

/**
 * Runs "$@" beside a watcher that ends it and its descendants once descriptor 3 closes, as it does if we are killed.
 * After a TERM, which the watcher sends first of all, it is left to finish, since children may outlast "$@".
 */
const SUPERVISOR = `mark=$1; shift; ending=; trap ending=1 TERM
(trap '' TERM; read -r _ <&3; kill $$; groups=$(${DESCENDANT_GROUPS})
marked() { test -n "$mark" && grep -ls "${MARK}=$mark" /proc/[0-9]*/environ | cut -d/ -f3; }
end() { kill -s $1 $(marked); for group in $groups; do kill -s $1 -- $group; done; pkill -$1 -s 0; kill -$1 0; }
end TERM; sleep ${GRACE_SECONDS}; end KILL) >/dev/null 2>&1 &
${MARK}=\${mark:-$${MARK}} "$@" 3<&-
code=$?; test -n "$ending" || { kill -KILL $!; wait $!; } 2>/dev/null; exit $code`;

/** Runs a program in a session of its own. Nothing that it starts outlives the call or us, except a daemon unless it `endsDaemons`. */
export async function runChild(command: string[], options: ChildOptions): Promise<ChildEnd> {
  const log = openEmpty(options.logFile);
  const output = options.outputFile ? openEmpty(options.outputFile) : log;
  const input = openSync(options.inputFile ?? "/dev/null", "r");
  const variables = Object.entries({ ...process.env, ...options.env, PWD: options.cwd });
  const mark = options.endsDaemons ? randomUUID() : "";
  const child = spawn("/bin/sh", ["-c", SUPERVISOR, "sh", mark, ...command], {
    cwd: options.cwd,
    env: Object.fromEntries(variables.filter(([, value]) => value !== undefined)),
    stdio: [input, output, log, "pipe"],
    detached: true,
  });
  // Remembered from one signal to the next: once a parent is gone, its children are no longer our descendants.
  const groups = new Set<number>();
  const signalAll = (signal: NodeJS.Signals): void => {
    for (const group of child.pid ? processGroups(child.pid) : []) groups.add(group);
    for (const group of groups) unlessGone(() => process.kill(-group, signal));
    for (const pid of mark ? markedProcesses(`${MARK}=${mark}`) : []) unlessGone(() => process.kill(pid, signal));
  };

  let endedBy: ChildEnd["endedBy"];
  const end = (cause: ChildEnd["endedBy"]): void => {
    endedBy ??= cause;
    signalAll("SIGTERM");
    timers.push(setTimeout(() => signalAll("SIGKILL"), GRACE_SECONDS * 1000));
  };
  const abort = (): void => end("abort");
  const follower = options.onLine && new LineFollower(log, options.onLine);
  const poll = (): void => {
    follower?.read();
    if (capLog(log)) follower?.skipToEnd();
    capLog(output);
  };
  const timers = [
    setTimeout(() => end("timeout"), Math.min(options.timeoutMs, MAX_TIMER_MS)),
    setInterval(poll, POLL_MS),
  ];
  options.signal?.addEventListener("abort", abort);
  if (options.signal?.aborted) abort();

  const exitCode = await new Promise<number>((resolve) => {
    child.once("exit", (code) => resolve(code ?? 137)).once("error", () => resolve(127));
  });
  signalAll("SIGKILL");
  child.stdio[3]?.destroy();
  for (const timer of timers) clearTimeout(timer);
  options.signal?.removeEventListener("abort", abort);
  poll();
  follower?.flush();
  for (const descriptor of new Set([input, output, log])) closeSync(descriptor);
  return { exitCode, endedBy };
}

interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** Only /proc tells it. */
  session?: number;
}

function listProcesses(): ProcessEntry[] {
  if (process.platform !== "linux") {
    const rows = execSync("ps", ["-Ao", "pid=,ppid=,pgid="]).stdout.matchAll(/(\d+) +(\d+) +(\d+)/g);
    return [...rows].map(([, pid, parent, group]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
    }));
  }
  return processIds().map((pid) => {
    const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, "latin1")) ?? "";
    const [, parent = 0, group = 0, session] = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .map(Number);
    return { pid, parent, group, session };
  });
}

function markedProcesses(variable: string): number[] {
  if (process.platform !== "linux") {
    const rows = execSync("ps", ["-AEwwo", "pid=,command="]).stdout.split("\n");
    return rows.filter((row) => row.includes(variable)).map((row) => Number.parseInt(row, 10));
  }
  return processIds().filter((pid) =>
    unlessGone(() => readFileSync(`/proc/${pid}/environ`, "latin1"))?.includes(variable),
  );
}

function processIds(): number[] {
  return (unlessGone(() => readdirSync("/proc")) ?? []).map(Number).filter((pid) => pid > 0);
}

/** The leader's process group, and those that `timeout`, a shell's job control or a client made below it. */
function processGroups(leader: number): number[] {
  const all = listProcesses();
  const members = new Set(all.filter(({ group, session }) => group === leader || session === leader));
  for (const { pid } of members) for (const entry of all) if (entry.parent === pid) members.add(entry);
  return [leader, ...[...members].map(({ group }) => group)].filter((group) => group > 1);
}

/** Reads what has been added to a file since the last time, in whole lines. */
class LineFollower {
  private position = 0;
  private partial = "";
  private readonly decoder = new StringDecoder();

  constructor(
    private readonly descriptor: number,
    private readonly onLine: (line: string) => void,
  ) {}

  read(): void {
    const bytes = Buffer.alloc(Math.max(fstatSync(this.descriptor).size - this.position, 0));
    this.position += readSync(this.descriptor, bytes, 0, bytes.length, this.position);
    const lines = (this.partial + this.decoder.write(bytes)).split("\n");
    this.partial = lines.pop()?.slice(0, MAX_LOG_BYTES) ?? "";
    for (const line of lines) this.onLine(line);
  }

  skipToEnd(): void {
    this.position = fstatSync(this.descriptor).size;
  }

  flush(): void {
    if (this.partial) this.onLine(this.partial);
  }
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

/** Keeps a program that prints without end from filling the disk. True if it cut the file. */
function capLog(descriptor: number): boolean {
  if (fstatSync(descriptor).size <= MAX_LOG_BYTES) return false;
  const tail = lastBytes(descriptor, 2 ** 20);
  ftruncateSync(descriptor);
  writeSync(descriptor, `[earlier output dropped]\n${tail}`);
  return true;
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
