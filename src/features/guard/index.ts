import type { HookRule } from "../../hooks/hook.ts";
import { deliverReports } from "../../hooks/reports.ts";
import type { Feature } from "../feature.ts";
import { denySkippedHook } from "../skipped-hooks.ts";
import { denyAfterVoidReview, isResumedJudge } from "./void-review.ts";

const watchJudge: HookRule = async (hook) => (await import("./judges.ts")).watchJudge(hook);

export const guard: Feature = {
  rules: {
    UserPromptSubmit: [denyAfterVoidReview, deliverReports],
    PreToolUse: [
      async (hook) => hook.subagent && (await import("./subagents.ts")).limitSubagent(hook),
      async (hook) => (hook.call?.kind === "spawn" ? (await import("./pins.ts")).denyOtherRoute(hook) : undefined),
      denySkippedHook("push"),
      denyAfterVoidReview,
      (hook) => (isResumedJudge(hook) ? watchJudge(hook) : undefined),
    ],
    PostToolUse: [deliverReports],
    SubagentStart: [watchJudge],
    SubagentStop: [watchJudge],
    Stop: [deliverReports],
  },
};
