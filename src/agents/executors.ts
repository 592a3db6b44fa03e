// The registry of what can play a role: each client, and the user's own command.
import type { Launchable } from "../clients/client.ts";
import { command } from "../clients/command/index.ts";
import type { HeadlessClient } from "../clients/headless-client.ts";
import { CLIENTS } from "../clients/index.ts";
import { Exit, UserError } from "../platform/errors.ts";
import type { Environment } from "../sandbox/credentials.ts";
import { withoutForgeLogin } from "../sandbox/forge-login.ts";
import { tempFolderIn } from "../sandbox/policy.ts";
import type { SandboxSettings } from "../sandbox/settings.ts";

const DEFINITIONS = { ...CLIENTS, command } satisfies Record<string, Launchable>;

export type Executor = keyof typeof DEFINITIONS;
export const EXECUTORS = Object.keys(DEFINITIONS) as [Executor, ...Executor[]];

export async function headlessClient(id: Executor): Promise<HeadlessClient> {
  const { title, headless } = DEFINITIONS[id];
  if (!headless) throw new UserError(`${title} cannot run without a person. Choose another client.`, Exit.usage);
  return headless();
}

/** Whether the executor's commands run outside the sandbox, where they can reach the user's checkout. */
export async function runsUnconfined(id: Executor, { sandbox }: SandboxSettings): Promise<boolean> {
  return sandbox === "off" || !(await headlessClient(id)).sandboxed;
}

/** The changes that keep the forge's login from an agent. A client that needs it keeps it only if its commands are confined. */
export function agentWithoutForgeLogin(
  { mayUseForgeLogin }: HeadlessClient,
  settings: SandboxSettings,
  changes: Environment,
  scratch: string,
): Environment {
  if (mayUseForgeLogin && settings.sandbox !== "off") return {};
  return withoutForgeLogin(settings, { ...process.env, ...changes }, tempFolderIn(scratch));
}

export function allHeadlessClients(): Promise<HeadlessClient[]> {
  return Promise.all(Object.values(DEFINITIONS).flatMap(({ headless }) => headless?.() ?? []));
}
