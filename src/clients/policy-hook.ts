import type { ClientId, Mode } from "./client.ts";

/** The command that prints the policy for a session that lacks it. See hooks/policy.ts. */
export function policyHookCommand(client: ClientId, mode: Mode): string {
  return `PATH="$PATH:$HOME/.local/bin" domestique hook ${client} --policy${mode === "global" ? " --global" : ""} 2>/dev/null`;
}
