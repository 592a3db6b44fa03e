import type { Mode } from "./client.ts";
import { WIDER_PATH } from "./hook-client.ts";
import type { ClientId } from "./index.ts";

/** The command that prints the policy for a session that lacks it. See hooks/policy.ts. */
export function policyHookCommand(client: ClientId, mode: Mode): string {
  return `${WIDER_PATH} domestique hook ${client} --policy${mode === "global" ? " --global" : ""} 2>/dev/null`;
}
