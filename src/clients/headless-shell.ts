// For a client with no sandbox that we can use: a shell of ours, which runs each command confined.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { findProgram } from "../platform/programs.ts";
import type { Environment } from "../sandbox/credentials.ts";
import { sandboxPrefix } from "../sandbox/sandbox.ts";
import { type Launch, shellPolicy, splitEnvironment } from "./headless-client.ts";
import type { AgentFailure } from "./headless-failure.ts";

export interface ConfinedShell {
  /** Takes the arguments of bash. */
  path: string;
  temp: string;
  /** For the client, which keeps its credentials. The shell drops them. */
  env: Environment;
}

function markerOf({ scratch }: Launch): string {
  return join(scratch, "shell-was-used");
}

/** Undefined if the sandbox is off, or the agent has no shell. `secretNames` are more variables to withhold. */
export function confinedShell(launch: Launch, secretNames: string[] = []): ConfinedShell | undefined {
  const policy = launch.access === "read" ? undefined : shellPolicy(launch);
  if (!policy) return undefined;
  const { set, withheld } = splitEnvironment(policy);
  const network = launch.sandbox.settings.sandbox_network === "none" ? "private" : "host";
  const command = [
    ...["env", ...[...withheld, ...secretNames, "BASH_ENV"].flatMap((name) => ["-u", name])],
    ...Object.entries(policy.commandEnv).map(([name, value]) => `${name}=${value}`),
    ...[...sandboxPrefix({ ...policy, network }), findProgram("bash") ?? "/bin/sh"],
  ];
  const path = join(launch.scratch, "bash");
  const script = `#!/bin/sh\n: >${quote([markerOf(launch)])}\nexec ${quote(command)} "$@"\n`;
  writeFileSync(path, script, { mode: 0o700 });
  return { path, temp: policy.temp, env: set };
}

/** A later release of the client could stop using our shell. Then nothing more may run. */
export function unconfinedFailure(launch: Launch, ranCommands: boolean): AgentFailure | undefined {
  if (!ranCommands || launch.sandbox.settings.sandbox === "off" || existsSync(markerOf(launch))) return undefined;
  return {
    kind: "sandbox",
    message: "this release of the client ran a command outside the sandbox. Run `domestique update`.",
  };
}
