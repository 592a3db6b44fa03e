import { quote } from "shell-quote";
import type { Repository } from "../../git/repository.ts";
import type { Mode, Route } from "../client.ts";

/** Something that is wrong, and the shell command that fixes it. */
export interface HealthFinding {
  /** An error stops part of the workflow. A warning may be intended. */
  level: "error" | "warning";
  /** The absolute path of the file that it is about. */
  path?: string;
  message: string;
  fix: string;
}

/** Where a client is asked about. Paths are real. */
export interface ProbeScope {
  /** The folder that a session would start in. For a global install it is an empty one. */
  start: string;
  /** The project, unless the install is global. */
  root?: string;
  repository?: Repository;
  /** The client's program is on PATH. */
  runnable: boolean;
}

export interface Pin extends Route {
  role: string;
  path: string;
}

/** What an install has put in place for one client. */
export interface ClientSetup {
  pins: Pin[];
  hooks?: InstalledHooks;
}

export interface InstalledHooks {
  /** The absolute path of the file that holds them. */
  file: string;
  /** The options that would make the same install elsewhere. */
  flags: string[];
}

/** What a client says that it loaded. */
export interface LoadedContext {
  instructions: string;
  /** Its settings switch all hooks off. */
  hooksOff?: boolean;
  /** Why the prompt in this file is not available under this name. Undefined if it is. */
  absence(kind: "agent" | "command", name: string, path: string): string | undefined;
  warnings: string[];
}

/** All that differs between clients when they are examined. None of it calls a model, or starts a hook or server. */
export interface Probe {
  /** What goes wrong when the client is used in a project that is installed only for others, whose files it reads. */
  withoutInstall?: string;
  /** What our hooks cannot do in this client, or where they do not load. */
  hookLimits(mode: Mode): string | undefined;
  load(scope: ProbeScope): Promise<LoadedContext>;
  /** Findings by the name of their check. A check that did not run is left out. */
  examine(scope: ProbeScope, setup?: ClientSetup): Promise<Record<string, HealthFinding[]>>;
  /** The address of the API, from the user's own settings and never a project's. Undefined if it cannot be told. */
  endpoint(runnable: boolean): Promise<string | undefined>;
}

export function editCommand(path: string): string {
  return `\${EDITOR:-vi} ${quote([path])}`;
}

export function setAsideCommand(path: string): string {
  return quote(["mv", path, `${path}.off`]);
}

export function fileFinding(
  level: HealthFinding["level"],
  path: string,
  message: string,
  fix = editCommand(path),
): HealthFinding {
  return { level, path, message, fix };
}

/** The first finding for each file. */
export function oncePerFile(findings: HealthFinding[]): HealthFinding[] {
  return findings.filter(({ path }, index) => findings.findIndex((other) => other.path === path) === index);
}
