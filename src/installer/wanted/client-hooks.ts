// The client hooks that a set of features needs.

import type { Mode } from "../../clients/client.ts";
import type { Entry } from "../../clients/entry.ts";
import { HOOK_EVENTS, type HookClient, type HookEvent, WIDER_PATH } from "../../clients/hook-client.ts";
import type { ClientId } from "../../clients/index.ts";
import type { Feature } from "../../features/feature.ts";
import { FORMAT_FLAG } from "../../platform/version.ts";
import { isMachineWide } from "../mode/mode.ts";

const MISSING = "domestique is not installed or did not start, so its guards are off in this session.";
const TOO_OLD =
  "The domestique on this machine is older than this install, and cannot check tool calls. Stop, and ask the user to run `domestique update` in a terminal.";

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
  const option = pluginPacks ? ` --packs ${named}` : isMachineWide({ mode }) ? " --global" : "";
  const notice = JSON.stringify(protocol.write("SessionStart", { notice: MISSING, context: MISSING }));
  const refusal = JSON.stringify(protocol.write("PreToolUse", { refusal: TOO_OLD }));
  const command = (event: HookEvent): string => {
    const call = `hook ${client}${option} 2>/dev/null`;
    // An older release may not understand the state, and would then let every tool call through.
    if (event === "PreToolUse" && !pluginPacks)
      return `${WIDER_PATH} domestique ${FORMAT_FLAG} ${call} || test $? != 2 || echo '${refusal}'`;
    return `${WIDER_PATH} domestique ${call} || ${event === "SessionStart" ? `echo '${notice}'` : "true"}`;
  };
  return protocol.entries({ events, command, afterShell: features.some(({ afterShell }) => afterShell) }, mode);
}
