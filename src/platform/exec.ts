// Runs a short-lived program and collects its output. For agents and checks, which log to files, see supervise.ts.
import { errorCode, ignoring } from "./errors.ts";

export interface ExecOptions {
  cwd?: string;
  /** Changes to our own environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string | Buffer;
  timeoutMs?: number;
  /** `latin1` keeps output that is not UTF-8 intact, as `Bytes`. */
  encoding?: "utf8" | "latin1";
  /** The program uses our terminal, and nothing is collected. */
  interactive?: boolean;
  /** For `exec`: ends the program, as a time-out does. */
  signal?: AbortSignal;
  /** For `exec`: the program may start a server that keeps its pipes open, so do not wait for them to close. */
  mayLeaveDaemon?: boolean;
}

export interface ExecResult {
  /** Undefined if the program did not start, or a signal ended it. */
  exitCode?: number;
  stdout: string;
  stderr: string;
  /** Why there is no exit code. */
  failure?: "missing" | "timeout" | "killed" | "unstartable";
}

const MAX_OUTPUT_BYTES = 2 ** 29;
/** Time to read what a program printed just before it exited. */
const DRAIN_MS = 500;

/** Loaded on demand: importing it costs a hook a third of its time. */
function childProcess(): typeof import("node:child_process") {
  return require("node:child_process");
}

function environment({ env }: ExecOptions): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries({ ...process.env, ...env }).filter(([, value]) => value !== undefined));
}

function inputBytes({ input, encoding }: ExecOptions): Buffer | undefined {
  return typeof input === "string" ? Buffer.from(input, encoding) : input;
}

function resultOf(status: number | null, error: unknown, stdout: string, stderr: string): ExecResult {
  const code = errorCode(error);
  if (code === "ETIMEDOUT") return { stdout, stderr, failure: "timeout" };
  if (status !== null && status >= 0) return { exitCode: status, stdout, stderr };
  return { stdout, stderr, failure: code === "ENOENT" ? "missing" : code ? "unstartable" : "killed" };
}

/** Blocks until the program ends. It never throws. */
export function execSync(program: string, args: string[], options: ExecOptions = {}): ExecResult {
  const { status, error, stdout, stderr } = childProcess().spawnSync(program, args, {
    cwd: options.cwd,
    env: environment(options),
    input: inputBytes(options),
    timeout: options.timeoutMs,
    killSignal: "SIGKILL",
    stdio: options.interactive ? "inherit" : "pipe",
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  return resultOf(status, error, stdout?.toString(options.encoding) ?? "", stderr?.toString() ?? "");
}

/**
 * Runs the program in a process group of its own, and never rejects. So Ctrl-C cannot cut its write in half, and a
 * time-out also ends what it started, such as the real program behind an npm wrapper.
 * With `onOutput`, standard output is passed on as it arrives, and not collected.
 */
export function exec(
  program: string,
  args: string[],
  options: ExecOptions & { onOutput?: (text: string) => void } = {},
): Promise<ExecResult> {
  const { cwd, encoding = "utf8", interactive, timeoutMs, onOutput } = options;
  const input = inputBytes(options);
  const child = childProcess().spawn(program, args, {
    cwd,
    env: environment(options),
    stdio: interactive ? "inherit" : [input ? "pipe" : "ignore", "pipe", "pipe"],
    detached: !interactive,
  });
  let [stdout, stderr] = ["", ""];
  let error: unknown;
  child.stdin?.on("error", () => {}).end(input);
  child.stdout?.setEncoding(encoding).on("data", onOutput ?? ((text: string) => (stdout += text)));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (stderr += text));
  return new Promise((resolve) => {
    const timers: NodeJS.Timeout[] = [];
    const finish = (status: number | null): void => {
      for (const timer of timers) clearTimeout(timer);
      options.signal?.removeEventListener("abort", kill);
      resolve(resultOf(status, error, stdout, stderr));
    };
    const dropPipes = (): void => {
      for (const stream of [child.stdout, child.stderr]) stream?.destroy();
    };
    const kill = (): void => {
      ignoring(["ESRCH", "EPERM"], () => child.pid && process.kill(interactive ? child.pid : -child.pid, "SIGKILL"));
      // A daemon that left the group may still hold the pipes.
      dropPipes();
    };
    const expire = (): void => {
      error = { code: "ETIMEDOUT" };
      kill();
    };
    if (timeoutMs !== undefined) timers.push(setTimeout(expire, timeoutMs));
    if (options.signal?.aborted) kill();
    options.signal?.addEventListener("abort", kill);
    if (options.mayLeaveDaemon) child.on("exit", () => timers.push(setTimeout(dropPipes, DRAIN_MS)));
    child.on("close", finish).on("error", (cause) => {
      error = cause;
      finish(null);
    });
  });
}

/** Why a program failed, for a message: its own words if it printed any, such as `fatal: bad object`. */
export function failureText({ exitCode, failure, stdout, stderr }: ExecResult): string {
  if (failure === "missing") return "it is not on PATH";
  if (failure === "timeout") return "it did not answer in time";
  if (failure === "unstartable") return "it could not be started";
  return stderr.trim() || stdout.trim() || (failure ? "it was killed" : `it exited ${exitCode}`);
}
