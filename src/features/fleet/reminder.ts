import type { HookReply } from "../../clients/hook-client.ts";
import { claimTopic, type Hook } from "../../hooks/hook.ts";
import { HOW_TO_DELEGATE, readFleetMode } from "./mode.ts";

const REMIND_EVERY_MS = 30 * 60 * 1000;

export function remindOfFleet(hook: Hook): HookReply | undefined {
  const { session, event, project } = hook;
  const isDue = event === "SessionStart" || Date.now() - (session.writtenAt("fleet") ?? 0) > REMIND_EVERY_MS;
  if (!claimTopic("fleet", hook) || !isDue) return undefined;
  session.write("fleet", "");
  const executor = readFleetMode(project.repository)?.executor;
  const choice = executor ? `, with the executor ${executor}` : "";
  return {
    context: `domestique: fleet mode is on${choice}. You plan and review, and edit no source. ${HOW_TO_DELEGATE}`,
  };
}
