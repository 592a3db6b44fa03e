// The reviewer's turn: on a change that has passed the checks, or one that landed under a weaker gate.
import { judge } from "../../../agents/judge.ts";
import type { Agent } from "../../../agents/resolve.ts";
import { isPerTask } from "../../../project/stacks/commands.ts";
import type { Finding } from "../../gate/evidence.ts";
import { findingsThat, summaryOf } from "../../gate/evidence.ts";
import type { Work } from "../../git/work.ts";
import { workIn } from "../../git/work.ts";
import type { ReviewSubject } from "../../task/briefs.ts";
import { reviewBrief } from "../../task/briefs.ts";
import type { LifeIn, Setback } from "../../task/life.ts";
import { objection } from "../../task/life.ts";
import { launchJudge, withRefusals } from "./launch.ts";
import { failuresOn } from "./run.ts";
import type { RunningTask } from "./running-task.ts";
import { briefRequest, keepWork, placeOf, recordSetback } from "./running-task.ts";

async function askReviewer(
  running: RunningTask,
  reviewer: Agent,
  work: Work,
  evidence: ReviewSubject["evidence"],
): Promise<void> {
  const { run, key, slot } = running;
  const { log, control } = run;
  await slot.hold();
  const subject = { folder: run.request.folder, work, evidence, warn: (text: string) => log.warn(text) };
  const brief = await reviewBrief(await briefRequest(running, reviewer), subject);
  const reply = await launchJudge(run, work.commit, work.base, {
    place: placeOf(running),
    agent: reviewer,
    brief,
    start: judge,
  });
  const { answer: verdict, failure } = reply;
  const { work: unlanded, label } = log.life(key);
  if (!verdict) {
    const setback: Setback = { kind: "no-verdict", reason: `the reviewer gave no verdict: ${failure?.message}` };
    return recordSetback(running, withRefusals(setback, reply), unlanded, unlanded);
  }
  const concerns = summaryOf(findingsThat("consent", evidence.findings));
  if (verdict.verdict !== "PASS") await keepWork(running, unlanded, `The review gave ${verdict.verdict}.`);
  else if (concerns) log.warn(`${label.id}: ${concerns}. The reviewer was told, and passed it.`);
  // A verdict that was paid for is kept, also if the run is ending. One on a text that has changed since is ignored.
  log.record({ type: "reviewed", key, verdict });
  control.throwIfAborted(running.signal);
}

export async function reviewWork(running: RunningTask, { work, evidence }: LifeIn<"reviewing">): Promise<void> {
  const { agents } = running.run;
  const reviewer = agents.reviewer ?? (await agents.fallbackReviewer());
  if (reviewer) return askReviewer(running, reviewer, work, evidence);
  const concerns = summaryOf(findingsThat("consent", evidence.findings));
  const reason = `${concerns}. That needs a reviewer's consent, and there is none (--reviewer)`;
  const detail = `The change was refused, because ${concerns}. Put that right, or say why you cannot.`;
  return recordSetback(running, { kind: "unreviewed", reason, detail }, work, work);
}

/** Holds a task that has landed to the parts of today's gate that it has not passed. */
export async function recheckLanded(running: RunningTask, { landing, commits }: LifeIn<"rechecking">): Promise<void> {
  const { run, key } = running;
  const { log, repo, agents } = run;
  const { checks, lints } = log.state.commands;
  const work = await workIn(repo, commits.at(-1)?.sha ?? run.branch.tip);
  const failuresAt = (commit: string, parent: string, name: string): Promise<Finding[]> =>
    failuresOn(run, commit, parent, placeOf(running, `again-${name}-`));

  const required = [...checks, ...lints];
  const hasPassedAll = required.every((check) => landing.checks.includes(check));
  const atTip = hasPassedAll ? [] : await failuresAt(run.branch.tip, run.base.tip, "branch");
  const failsOnOwnCommit = atTip.length > 0 && (await failuresAt(work.commit, work.base, "commit")).length > 0;
  // A check that is about one task, or that the user gave to be turned green, fails on every parent.
  const failsOnAnyParent = checks.some((command) => isPerTask({ command }) || log.state.commands.red.includes(command));
  const isOwnFault =
    failsOnOwnCommit && (failsOnAnyParent || (await failuresAt(work.base, run.base.tip, "parent")).length === 0);
  const setback = isOwnFault ? objection(atTip) : undefined;
  if (setback) return recordSetback(running, setback);
  if (agents.reviewer && !landing.isReviewed) return askReviewer(running, agents.reviewer, work, { findings: [] });
  log.record({
    type: "found",
    key,
    commits,
    landing: { ...landing, checks: atTip.length > 0 ? landing.checks : required },
  });
}
