// A hook that fires in a subagent cannot speak to the orchestrator, so it leaves a report for the main thread's next hook.
import type { HookReply } from "../clients/hook-client.ts";
import type { Hook } from "./hook.ts";

const REPORT = "report-";

export function leaveReport({ session }: Hook, topic: string, text: string): void {
  session.write(REPORT + topic, text);
}

export function deliverReports({ session, subagent, event }: Hook): HookReply | undefined {
  if (subagent) return undefined;
  const reports = session.names(REPORT).flatMap((name) => session.take(name) ?? []);
  return reports.length === 0 ? undefined : { [event === "Stop" ? "refusal" : "context"]: reports.join("\n\n") };
}
