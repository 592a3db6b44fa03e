// A hook that fires in a subagent cannot speak to the orchestrator, so it leaves a report for the main thread's next hook.
import type { Hook, Reply } from "../../hooks/hook.ts";

const REPORT = "report-";
/** Holds the report on a void verdict for as long as that stands. */
export const VOIDED = "voided";

export function leaveReport({ session }: Hook, topic: string, text: string): void {
  session.write(REPORT + topic, text);
}

export function deliverReports({ session, subagent, event }: Hook): Reply | undefined {
  if (subagent) return undefined;
  const reports = session.names(REPORT).flatMap((name) => session.take(name) ?? []);
  return reports.length === 0 ? undefined : { [event === "Stop" ? "refusal" : "context"]: reports.join("\n\n") };
}

/** Nothing lands on the strength of a void verdict, until a review ends cleanly or the user speaks. */
export function holdVoidedWork({ session, subagent, event, effects, payload }: Hook): Reply | undefined {
  if (subagent) return undefined;
  if (event === "UserPromptSubmit" && !payload.prompt?.includes("<task-notification>")) session.take(VOIDED);
  const report = session.read(VOIDED);
  return report && effects().some(({ kind }) => kind !== "write") ? { refusal: report } : undefined;
}
