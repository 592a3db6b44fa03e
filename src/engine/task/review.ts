// One review of a change that has passed the checks.
import { headlessClient } from "../../agents/executors.ts";
import { judge } from "../../agents/judge.ts";
import type { Agent } from "../../agents/resolve.ts";
import { describeFinding, type Verdict } from "../../agents/verdict.ts";
import { reviewBrief } from "../gate/briefs.ts";
import type { CommandResult } from "../gate/command.ts";
import type { AttemptFailure, PlanContext } from "../gate/task.ts";
import { bullets } from "../output/text.ts";
import type { StepContext, StepRequest } from "./context.ts";
import { launchJudge, withRefusals } from "./launch.ts";

export interface ReviewStep extends StepRequest {
  commit: string;
  /** Without one, only a change with no concerns passes. */
  reviewer?: Agent;
  context?: PlanContext;
  /** From `check`. */
  concerns: string[];
  checks: CommandResult[];
  earlier?: { commit: string; findings: string };
}

export interface ReviewResult {
  verdict?: Verdict;
  /** The findings as a Markdown list, for `earlier`. */
  findings?: string;
  failure?: AttemptFailure;
}

export async function review(context: StepContext, request: ReviewStep): Promise<ReviewResult> {
  const { repo, warn } = context;
  const { at, task, start, commit, reviewer, concerns, earlier } = request;
  if (!reviewer) {
    if (concerns.length === 0) return {};
    const reason = `${concerns.join("; ")}. That needs a reviewer's consent, and there is none (--reviewer)`;
    const detail = `The change was refused, because ${concerns.join("; ")}. Put that back as it was, and make the task work with it.`;
    return { failure: { kind: "unreviewed", reason, detail, keepWork: true } };
  }
  const brief = await reviewBrief({
    ...{ ...request, repo, from: start, to: commit, warn },
    earlier: earlier && { tree: earlier.commit, findings: earlier.findings },
    withTopInstructions: !(await headlessClient(reviewer.executor)).readsInstructions,
  });
  const reply = await launchJudge(context, commit, start, { at, agent: reviewer, brief, run: judge });
  const { answer: verdict, failure } = reply;
  if (reply.changed.length > 0)
    return { failure: { kind: "tampering", reason: `${failure?.message}`, keepWork: true } };
  if (!verdict) {
    const reason = `the reviewer gave no verdict: ${failure?.message}`;
    return { failure: withRefusals({ kind: "no-verdict", reason, keepWork: true, agentFailure: failure }, reply) };
  }
  if (verdict.verdict === "PASS") {
    if (concerns.length > 0) warn(`${task.id}: ${concerns.join("; ")}. The reviewer was told, and passed it.`);
    return { verdict };
  }
  const found = verdict.findings.map(describeFinding);
  const findings = bullets(found).join("\n") || "- None was given.";
  const reason = `${earlier ? "second review" : "review"} failed (${verdict.verdict}): ${found.join("; ") || "no findings"}`;
  const detail = `A review gave ${verdict.verdict}, with these findings:\n\n${findings}`;
  return { verdict, findings, failure: { kind: "review", reason, detail, keepWork: true } };
}
