import { existsSync, readFileSync } from "node:fs";
import { errorMessage, UserError } from "../platform/errors.ts";
import type { Role, Route } from "./client.ts";

export interface Launch {
  folder: string;
  prompt: string;
  /** Standing instructions, such as a role's body. */
  role?: string;
  route: Route;
  /** With `run`, a test can still write files, so compare the tree before and after. */
  access: Role["access"];
  /** Shell commands that it may run besides the usual test runners. */
  commands?: string[];
  /** Whether it reads CLAUDE.md or AGENTS.md. It does by default. */
  projectInstructions?: boolean;
  /** The checkout that Claude Code takes them from, if not `folder`: a worktree lacks the uncommitted ones. */
  instructionsFrom?: string;
  env?: Record<string, string>;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Where the client's events are kept. Without it they are thrown away. */
  logFile?: string;
}

export interface Spend {
  /** Cached tokens included. */
  inputTokens: number;
  outputTokens: number;
  costUsd?: number;
}

export interface Failure {
  /** `model`: the API refused the model. `answer`: the model ran, but gave no usable answer. */
  kind: "login" | "quota" | "model" | "infrastructure" | "timeout" | "aborted" | "answer";
  message: string;
}

/** What a client's events say about its run. */
export interface Transcript {
  text: string;
  structured?: unknown;
  spend?: Spend;
  /** The model that answered, if the client says. */
  model?: string;
  /** The model that was asked for, if the client used another in its place. */
  substitutedFor?: string;
  /** Shell commands that the client would not run. */
  denied?: string[];
  failure?: Failure;
}

export interface Invocation {
  args: string[];
  env: Record<string, string | undefined>;
}

/** All that differs between clients when they run without a person. */
export interface HeadlessClient {
  /** The program's arguments, for a prompt on standard input. Files that they name go in `scratch`. */
  invocation(launch: Launch, scratch: string, jsonSchema?: object): Invocation;
  /** Undefined if the events hold no ending. */
  transcript(events: unknown[], launch: Launch): Transcript | undefined;
  /** Arguments that exit 0 if the user is logged in. Undefined if their endpoint needs no login. */
  loginCheck(): string[] | undefined;
  loginCommand: string;
}

/** A client's user-level settings, which hold its login and API endpoint. */
export function readUserSettings<Settings>(path: string, parse: (text: string) => unknown): Partial<Settings> {
  try {
    return existsSync(path) ? (parse(new TextDecoder().decode(readFileSync(path)).trim()) ?? {}) : {};
  } catch (error) {
    // Going on without them could send the project's code to the wrong endpoint.
    throw new UserError(`${path} cannot be read: ${errorMessage(error).split("\n")[0]}. Correct it and try again.`);
  }
}

const FAILURE_SIGNS: [Failure["kind"], RegExp][] = [
  ["login", /\b401\b|unauthorized|not logged in|\/login|authenticat|api key|missing environment variable|sign in/i],
  ["quota", /\b(?:402|429)\b|quota|(?:usage|rate|spend|hit your).limit|credit balance|billing/i],
  [
    "model",
    /model_not_found|\bmodel\b.*(?:not (?:be )?(?:found|exist|supported|available)|access)|(?:unknown|invalid|unsupported) model/i,
  ],
  ["login", /\b403\b/],
];

export function apiFailure(message: string): Failure {
  return { kind: FAILURE_SIGNS.find(([, sign]) => sign.test(message))?.[0] ?? "infrastructure", message };
}
