// The registry of what can play a role: each client, and the user's own command.
import type { Launchable } from "../clients/client.ts";
import { command } from "../clients/command/index.ts";
import type { HeadlessClient } from "../clients/headless-client.ts";
import { CLIENTS } from "../clients/index.ts";
import { Exit, UserError } from "../platform/errors.ts";

const DEFINITIONS = { ...CLIENTS, command } satisfies Record<string, Launchable>;

export type Executor = keyof typeof DEFINITIONS;
export const EXECUTORS = Object.keys(DEFINITIONS) as [Executor, ...Executor[]];

export async function headlessClient(id: Executor): Promise<HeadlessClient> {
  const { title, headless } = DEFINITIONS[id];
  if (!headless) throw new UserError(`${title} cannot run without a person. Choose another client.`, Exit.usage);
  return headless();
}

export function allHeadlessClients(): Promise<HeadlessClient[]> {
  return Promise.all(Object.values(DEFINITIONS).flatMap(({ headless }) => headless?.() ?? []));
}
