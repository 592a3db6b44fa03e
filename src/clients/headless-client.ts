// The `headless` capability: running a role on a brief with no person present.
import { existsSync, readFileSync } from "node:fs";
import { ancestors, findRepository } from "../git/repository.ts";
import { errorMessage, UserError } from "../platform/errors.ts";
import { onlyAllowed } from "../sandbox/allowed-variables.ts";
import type { Environment } from "../sandbox/credentials.ts";
import { type Confinement, type SandboxPolicy, sandboxPolicy } from "../sandbox/policy.ts";
import type { Bytes } from "../text/bytes.ts";
import type { Role, Route } from "./client.ts";
import type { EndpointScope } from "./headless-endpoint.ts";
import type { AgentFailure } from "./headless-failure.ts";

export interface Launch {
  folder: string;
  /** Standing instructions: a role's body. */
  role: string;
  brief: string;
  route: Route;
  /** With `run`, a test can still write files, so compare the tree before and after. */
  access: Role["access"];
  /** The user's shell command, for the executor that runs one. */
  command?: string;
  /** The JSON Schema of the answer, for a client that can hold a model to one. */
  answerSchema?: object;
  sandbox: Confinement;
  /** The folder in the user's checkout whose deny rules hold. */
  projectFolder: string;
  endpoint: EndpointScope;
  /** Where CLAUDE.md, AGENTS.md and the like are read from. Absent if none is to be read. */
  instructionsFrom?: string;
  /** Applied to the user-level instructions, by a client that cannot be kept from reading them. */
  filterInstructions?: (text: Bytes) => Bytes;
  env: Environment;
  /** A private folder for the files that the invocation names. It is removed afterwards. */
  scratch: string;
}

export interface Invocation {
  command: string[];
  /** What it reads on standard input. */
  input: string;
  env?: Environment;
  warnings?: string[];
}

export interface Spend {
  /** Cached tokens included. */
  inputTokens: number;
  outputTokens: number;
  costUsd?: number;
}

/** What a launch left behind. */
export interface LaunchOutput {
  /** Each line of the log that is a JSON object. */
  events: unknown[];
  /** The last of its other lines. */
  messages: string[];
  /** The end of standard output, for a client that `repliesInText`. */
  stdout: string;
  exitCode: number;
}

/** What a client says of its run. */
export interface LaunchResult {
  /** The agent's last message. Absent if the client did not reach the end of its turn. */
  text?: string;
  structured?: unknown;
  spend?: Spend;
  /** The model that answered, if the client says. */
  model?: string;
  /** The model that was asked for, if the client used another in its place. */
  substitutedFor?: string;
  /** Tool calls that the client would not make, such as `Write .npmrc`. */
  refused?: string[];
  failure?: AgentFailure;
}

/** One thing that an agent said or did, for a person to read. */
export interface Activity {
  kind: "message" | "tool" | "result" | "notice";
  text: string;
}

export type ApiState = "answering" | "retrying" | "failed";

/** All that differs between clients when they run without a person. */
export interface HeadlessClient {
  /** Its standard output is its reply, and not a stream of events. */
  repliesInText?: boolean;
  /** Its shell commands run in a sandbox, so it must not start where there is none. */
  sandboxed: boolean;
  /** Its own login may be the forge's, such as `GH_TOKEN`. */
  mayUseForgeLogin?: boolean;
  /** It loads AGENTS.md or the like at the top of the project, so its brief need not repeat that. */
  readsInstructions?: boolean;
  /** Its spend has a price in dollars, and not only tokens. */
  reportsCost?: boolean;
  /** What a person runs to log in. Empty if there is no such thing. */
  loginCommand: string;
  /** The oldest release known to take our arguments, confine commands and report what it refuses. */
  minVersion?: string;
  /**
   * What a launch would lack, with the fix: a client's login, or a command's program. It calls no model, and throws if
   * the settings are unreadable or not accepted.
   */
  startProblem(agent: Pick<Launch, "command" | "route" | "endpoint" | "env">): Promise<string | undefined>;
  /** Why a sandbox of the client's own could not start, with the fix. */
  sandboxProblem?(): Promise<UserError | undefined>;
  /** Absolute globs of what the user's rules forbid it to read, for a session in `projectFolder`. */
  unreadablePaths?(projectFolder: string): string[];
  invocation(launch: Launch): Invocation | Promise<Invocation>;
  /** For an event, or another line of its log. Empty for one that is of no interest, or another client's. */
  activity(event: unknown): Activity[];
  /** What an event, or another line of its log, shows of its request to the API. */
  apiState?(line: unknown): ApiState | undefined;
  /** For a client that may sleep for hours before it retries, and not say so: how long to let it. */
  maxRetryWaitMs?: number;
  /** Whether `result` can do without this event, such as one for each streamed word. */
  isTransient?(event: unknown): boolean;
  /** Whether nothing of use can follow this event, though the program may go on running. */
  isLast?(event: unknown): boolean;
  result(output: LaunchOutput, launch: Launch): LaunchResult;
  /** Removes what the client itself left in the folder. */
  cleanUp?(launch: Launch): void;
}

/** A client's settings file, which can hold its login, its API endpoint and the user's deny rules. */
export function readUserSettings<Settings>(path: string, parse: (text: string) => unknown): Partial<Settings> {
  try {
    return existsSync(path) ? (parse(new TextDecoder().decode(readFileSync(path)).trim()) ?? {}) : {};
  } catch (error) {
    // Going on without them could send the project's code to the wrong endpoint.
    throw new UserError(`${path} cannot be read: ${errorMessage(error).split("\n")[0]}. Correct it and try again.`);
  }
}

/** The folders whose settings apply in `folder`, from the top of its repository down. */
export function foldersDownTo(folder: string): [top: string, ...below: string[]] {
  const top = findRepository(folder)?.top ?? folder;
  return [top, ...ancestors(folder, top).reverse().slice(1)];
}

/** The policy for the agent's shell commands, given the variables that the client adds. Undefined if it is off. */
export function shellPolicy(
  { folder, sandbox, scratch, env }: Launch,
  added: Environment = {},
): SandboxPolicy | undefined {
  if (sandbox.settings.sandbox === "off") return undefined;
  const changes = { ...added, ...env };
  const policy = sandboxPolicy(folder, sandbox, scratch, changes);
  const passed = [...Object.keys(changes), ...(sandbox.settings.pass_env ?? [])];
  return { ...policy, env: { ...onlyAllowed(process.env, passed), ...policy.env } };
}

/** A policy's variables, in two parts: the client keeps its credentials, and withholds them from its commands. */
export function splitEnvironment(policy?: SandboxPolicy): { set: Environment; withheld: string[] } {
  const entries = Object.entries(policy?.env ?? {});
  return {
    set: Object.fromEntries(entries.filter(([, value]) => value !== undefined)),
    withheld: entries.filter(([, value]) => value === undefined).map(([name]) => name),
  };
}

const TOOL_TARGETS = ["command", "file_path", "filePath", "path", "pattern", "url"];

/** Such as `Edit src/app.js`. */
export function describeToolCall(tool: string, input: Record<string, unknown> = {}): string {
  const target = TOOL_TARGETS.map((key) => input?.[key]).find((value) => typeof value === "string");
  return target ? `${tool} ${target}` : tool;
}

export function sum(numbers: (number | undefined)[]): number {
  return numbers.reduce<number>((total, count) => total + (count ?? 0), 0);
}
