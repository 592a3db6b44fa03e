import { quote } from "shell-quote";
import type { Repository } from "../git/repository.ts";
import type { Mode, Route } from "./client.ts";

/** Something that is wrong, and the shell command that fixes it. */
export interface Finding {
  /** An error stops part of the workflow. A warning may be intended. */
  level: "error" | "warning";
  /** The absolute path of the file that it is about. */
  path?: string;
  message: string;
  fix: string;
}

/** Where a client is asked about. Paths are real. */
export interface Scope {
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
export interface Installed {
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
export interface Loaded {
  instructions: string;
  /** Why the prompt in this file is not available under this name. Undefined if it is. */
  absence(kind: "agent" | "command", name: string, path: string): string | undefined;
  warnings: string[];
}

/** All that differs between clients when they are examined. None of it calls a model, or starts a hook or server. */
export interface Probe {
  installCommand: string;
  loginCommand: string;
  /** Where the hooks of a project's install do not load. */
  hookLimits(mode: Mode): string | undefined;
  load(scope: Scope): Promise<Loaded>;
  /** Findings by the name of their check. A check that did not run is left out. */
  examine(scope: Scope, installed?: Installed): Promise<Record<string, Finding[]>>;
  /** The address of the API, from the user's own settings and never a project's. */
  endpoint(runnable: boolean): Promise<string>;
}

export function editCommand(path: string): string {
  return `\${EDITOR:-vi} ${quote([path])}`;
}

export function setAsideCommand(path: string): string {
  return quote(["mv", path, `${path}.off`]);
}

export function fileFinding(level: Finding["level"], path: string, message: string, fix = editCommand(path)): Finding {
  return { level, path, message, fix };
}

/** The first finding for each file. */
export function oncePerFile(findings: Finding[]): Finding[] {
  return findings.filter(({ path }, index) => findings.findIndex((other) => other.path === path) === index);
}
