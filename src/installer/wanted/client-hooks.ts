// The client hooks that a set of features needs.

import type { Mode } from "../../clients/client.ts";
import { HOOK_EVENTS, type HookClient, type HookEvent, WIDER_PATH } from "../../clients/hook-client.ts";
import type { ClientId } from "../../clients/index.ts";
import type { Feature } from "../../features/feature.ts";
import type { Entry } from "../../state/entry.ts";

const MISSING = "domestique is not installed or did not start, so its guards are off in this session.";

export function needsHooks(features: Feature[]): boolean {
  return features.some(({ rules }) => rules);
}

/** A plugin has no install to read its packs from, so `pluginPacks` puts them in the command. */
export function hookEntries(
  client: ClientId,
  protocol: HookClient,
  features: Feature[],
  mode: Mode,
  pluginPacks?: string[],
): Entry[] {
  if (!needsHooks(features)) return [];
  // The start of a session is where a missing binary is reported.
  const events = HOOK_EVENTS.filter(
    (event) => event === "SessionStart" || features.some(({ rules }) => rules?.[event]),
  );
  const named = pluginPacks?.filter((pack) => /^[\w-]+$/.test(pack)).join(",");
  const option = pluginPacks ? ` --packs ${named}` : mode === "global" ? " --global" : "";
  const notice = JSON.stringify(protocol.write("SessionStart", { notice: MISSING, context: MISSING }));
  const command = (event: HookEvent): string =>
    `${WIDER_PATH} domestique hook ${client}${option} 2>/dev/null || ${event === "SessionStart" ? `echo '${notice}'` : "true"}`;
  return protocol.entries({ events, command, afterShell: features.some(({ afterShell }) => afterShell) }, mode);
}
