// Runs a client's program, and watches what it does.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ApiState, HeadlessClient, Launch, LaunchOutput } from "../clients/headless-client.ts";
import { type ChildEnd, readTail, runChild } from "../platform/supervise.ts";
import { withCaches } from "../sandbox/cache-layers.ts";
import { agentWithoutForgeLogin } from "./executors.ts";
import { activityLine, eventIn } from "./transcript.ts";

export interface ExecutionOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  /** Where the client's events are kept. Without it they are thrown away. */
  logFile?: string;
  /** Called with a line such as `Bash npm test` for each thing that the agent does or says. */
  onActivity?: (line: string) => void;
}

/** The end of what a program prints is its reply. It is parsed line by line, so its size sets our peak memory. */
const REPLY_BYTES = 2 ** 18;
const MAX_EVENTS = 50_000;
const MAX_MESSAGES = 200;
/** How long a client that has said its last gets to exit by itself. */
const EXIT_GRACE_MS = 1000;

function keep<Item>(items: Item[], item: Item, most: number): void {
  if (items.push(item) > 2 * most) items.splice(0, most);
}

/** What happened in a launch, whatever the client says of it. */
export interface Execution extends LaunchOutput, Pick<ChildEnd, "endedBy"> {
  warnings: string[];
  /** The last that the client showed of the API. Absent if it showed nothing. */
  apiState?: ApiState;
  hasCalledTool: boolean;
  /** What it last said of a request that failed. */
  lastNotice?: string;
}

/** Runs the client's program to its end, or until it has nothing more to say. */
export function execute(client: HeadlessClient, launch: Launch, request: ExecutionOptions): Promise<Execution> {
  const hasConfinedShell = client.sandboxed && launch.sandbox.settings.sandbox !== "off" && launch.access !== "read";
  if (!hasConfinedShell) return watch(client, launch, request, []);
  return withCaches(launch.sandbox, launch.env, "", ({ prefix, confinement, env }) =>
    watch(client, { ...launch, sandbox: confinement, env: { ...launch.env, ...env } }, request, prefix),
  );
}

async function watch(
  client: HeadlessClient,
  launch: Launch,
  request: ExecutionOptions,
  prefix: string[],
): Promise<Execution> {
  const { folder, scratch } = launch;
  const { timeoutMs, signal, onActivity, logFile = join(scratch, "log") } = request;
  const { command, input, env, warnings = [] } = await client.invocation(launch);
  const inputFile = join(scratch, "input.md");
  writeFileSync(inputFile, input);
  const outputFile = client.repliesInText ? logFile.replace(/(?:\.log)?$/, "-output.log") : undefined;

  const [events, messages]: [unknown[], string[]] = [[], []];
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const seen: Pick<Execution, "apiState" | "hasCalledTool" | "lastNotice"> = { hasCalledTool: false };
  let lingering: NodeJS.Timeout | undefined;
  let sleeping: NodeJS.Timeout | undefined;
  const onMessage = (text: string): void => {
    if (!text.trim()) return;
    keep(messages, text, MAX_MESSAGES);
    if (client.repliesInText) onActivity?.(activityLine({ kind: "message", text }));
  };
  const onEvent = (event: object): void => {
    if (!client.isTransient?.(event)) keep(events, event, MAX_EVENTS);
    if (client.isLast?.(event)) lingering ??= setTimeout(abort, EXIT_GRACE_MS);
  };
  const onProgress = (line: object | string): void => {
    const apiState = client.apiState?.(line);
    if (apiState) {
      seen.apiState = apiState;
      clearTimeout(sleeping);
    }
    if (apiState === "retrying" && client.maxRetryWaitMs) sleeping = setTimeout(abort, client.maxRetryWaitMs);
    for (const activity of client.activity(line)) {
      const text = activity.text.replaceAll(`${folder}/`, "");
      if (activity.kind === "tool") seen.hasCalledTool = true;
      if (activity.kind === "notice" && apiState === "retrying") seen.lastNotice = text;
      if (activity.kind !== "result" && text.trim()) onActivity?.(activityLine({ ...activity, text }));
    }
  };
  const onLine = (line: string): void => {
    const event = client.repliesInText ? undefined : eventIn(line);
    if (event) onEvent(event);
    else onMessage(line.slice(0, 2000));
    onProgress(event ?? line);
  };
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  const files = { inputFile, logFile, outputFile };
  const changes = { ...launch.env, ...env };
  const withheld = agentWithoutForgeLogin(client, launch.sandbox.settings, changes, scratch);
  const options = { ...files, cwd: folder, env: { ...changes, ...withheld }, timeoutMs, signal: stop.signal, onLine };
  const end = await runChild([...prefix, ...command], { ...options, endsDaemons: true });
  clearTimeout(lingering);
  clearTimeout(sleeping);
  signal?.removeEventListener("abort", abort);
  client.cleanUp?.(launch);

  const stdout = outputFile ? readTail(outputFile, REPLY_BYTES).trim() : "";
  // Unless the caller ended it, we did, for sleeping too long.
  const endedBy = end.endedBy === "abort" && !signal?.aborted ? "timeout" : end.endedBy;
  const ending = lingering && endedBy ? { exitCode: 0 } : { exitCode: end.exitCode, endedBy };
  return { events, messages, stdout, warnings, ...seen, ...ending };
}
