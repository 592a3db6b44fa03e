// What a session remembers about its judges between hooks.
import type { HookReply } from "../../clients/hook-client.ts";
import { effectsOfCall } from "../../hooks/effects.ts";
import type { Hook } from "../../hooks/hook.ts";

/** The note that holds the report on a void verdict for as long as that stands. */
export const VOIDED = "voided";

/** The note that says that a judge has given its verdict, and is no longer watched. */
export function idleNote(agentId: string): string {
  return `idle-${agentId}`;
}

/** A client may fire no start event when it gives a judge a follow-up, so the judge's next command counts as one. */
export function isResumedJudge({ subagent, session, call }: Hook): boolean {
  return subagent !== undefined && call?.kind === "shell" && session.read(idleNote(subagent.id)) !== undefined;
}

/** Nothing is committed, pushed or closed on a void verdict, until a review ends cleanly or the user replies. */
export async function denyAfterVoidReview(hook: Hook): Promise<HookReply | undefined> {
  const { session, subagent, event, isAutomatic } = hook;
  if (subagent) return undefined;
  if (event === "UserPromptSubmit" && !isAutomatic) session.take(VOIDED);
  const report = session.read(VOIDED);
  if (!report) return undefined;
  const lands = (await effectsOfCall(hook)).some(({ kind }) => ["commit", "push", "close"].includes(kind));
  return lands ? { refusal: report } : undefined;
}
