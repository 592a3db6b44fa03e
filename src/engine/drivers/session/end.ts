// The end of a plan in a session: its suite, its acceptance criteria, and what the report needs.
import { commitAt, holdsRemovedCommits } from "../../git/repo.ts";
import { describePassedOver, headline } from "../../records/report.ts";
import { viewOf } from "../../records/view.ts";
import { recordCommands, recordSuite } from "../../sources/suite.ts";
import type { Judgement } from "../../task/acceptance.ts";
import { acceptanceBrief, judgementFormat, openCriteria, roundOf, verifyCriteria } from "../../task/acceptance.ts";
import { MAX_ROUNDS } from "../../task/ending.ts";
import { isDone } from "../../task/life.ts";
import { planLinesIn } from "../../task/plan-lines.ts";
import { bullets } from "../../text.ts";
import { replaceFile } from "../../workspace/files.ts";
import { baseOf, fingerprintOf, whyVerdictIsVoid } from "./checkout.ts";
import { tryCommands, withTestbed } from "./checks.ts";
import type { SessionState, TaskSession } from "./session.ts";
import { forgetSession, saveSession, sessionFile } from "./session.ts";
import type { SessionStep } from "./steps.ts";
import { endSession, forkPointOf, REVIEW_BRIEF, requireAnswer, reviewStep, stopSession } from "./steps.ts";

/** The plan's work as a whole. */
async function branchOf(session: TaskSession): Promise<{ commit: string; parent: string; tip: string }> {
  const { repo, branch } = session;
  return {
    commit: await baseOf(repo, branch.tip),
    parent: await baseOf(repo, await forkPointOf(session)),
    tip: branch.tip,
  };
}

export async function endPlan(session: TaskSession): Promise<SessionStep> {
  const { log, state, backlog, branch, notes } = session;
  if (log.state.keys.every((key) => isDone(log.life(key))) && log.state.suite?.commit !== branch.tip) {
    if (!state.baseline) await tryCommands(session, false);
    await withTestbed(session, async (testbed) => recordCommands(log, testbed, (await branchOf(session)).commit));
  }
  const end = backlog.ending();
  switch (end.step) {
    case "run-suite": {
      await withTestbed(session, async (testbed, place) =>
        recordSuite(log, { ...(await branchOf(session)), testbed, place }),
      );
      return endPlan(session);
    }
    case "judge": {
      const { plan } = backlog;
      const job = await branchOf(session);
      const hasCommands = plan.acceptance.some((criterion) => planLinesIn(criterion).verify);
      const verified = hasCommands
        ? await withTestbed(session, (testbed, place) => verifyCriteria(plan, { ...job, testbed, place }))
        : { settled: [], idle: [] };
      if (openCriteria(plan, verified.settled).length === 0)
        return recordRound(session, [], { round: end.round, ...verified });
      replaceFile(
        sessionFile(session.repo, REVIEW_BRIEF),
        await acceptanceBrief(plan, {
          base: job.parent,
          settled: verified.settled,
          lives: session.backlog.lives(),
          inSession: true,
        }),
      );
      state.judging = { round: end.round, fingerprint: await fingerprintOf(session), ...verified };
      saveSession(session);
      notes.push(
        `Every task is done. The acceptance criteria are judged next, in round ${end.round} of at most ${MAX_ROUNDS}.`,
      );
      return reviewStep(session);
    }
    case "blocked":
      await endSession(session, "blocked", end.reason);
      notes.push(`Blocked: ${end.reason}.`);
      return { status: "blocked", next: "stop, and tell the user." };
    case "failed": {
      const { tasks, suite } = viewOf(log);
      await backlog.source.end?.(false);
      notes.push(...tasks.flatMap(({ id, reason }) => (reason ? `Task ${id}: ${reason}.` : [])));
      return stopSession(session, `${end.reason}${suite?.passed === false ? `. See ${suite.logPath}` : ""}`);
    }
    case "finished":
      return finishPlan(session);
  }
}

/** `task done`, where the verdict is on the acceptance criteria. */
export async function recordAcceptance(
  session: TaskSession,
  { fingerprint, ...judging }: NonNullable<SessionState["judging"]>,
  reply: string,
): Promise<SessionStep> {
  const { state, backlog } = session;
  await backlog.refresh();
  const judgements = requireAnswer(judgementFormat(backlog.plan).read(reply));
  state.judging = undefined;
  const whyVoid = await whyVerdictIsVoid(session, fingerprint);
  if (whyVoid) return stopSession(session, whyVoid);
  return recordRound(session, judgements, judging);
}

async function recordRound(
  session: TaskSession,
  answers: Judgement[],
  { round: number, ...verified }: Omit<NonNullable<SessionState["judging"]>, "fingerprint">,
): Promise<SessionStep> {
  const { log, backlog, branch, notes } = session;
  const round = await roundOf(backlog.plan, answers, { tip: branch.tip, number, suite: log.state.suite, ...verified });
  log.record({ type: "judged", round });
  await backlog.refresh();
  if (backlog.ready().next().done) return endPlan(session);
  saveSession(session);
  if (round.repair) notes.push("The plan is not accepted, so it has gained a task that is to put that right.");
  return { status: "fix", next: "run `domestique task next`." };
}

async function finishPlan(session: TaskSession): Promise<SessionStep> {
  const { log, state, backlog, branch, notes } = session;
  await backlog.source.end?.(true);
  await endSession(session, "finished", null);
  forgetSession(session);
  const view = viewOf(log);
  const facts = ["every task is done", ...(view.criteria.length > 0 ? ["the criteria hold"] : [])];
  const plainly = `Finished: ${facts.join(", ")}${view.suite ? `, and the suite passes (\`${view.suite.command}\`)` : ""}.`;
  notes.push(headline(view) === "**Finished**." ? plainly : headline(view).replaceAll("**", ""));
  if (state.baseBranch) notes.push(`The work is on ${branch.name}, which was started from ${state.baseBranch}.`);
  const { baseRef, baseTip = "" } = log.state.invocation ?? {};
  if (baseRef && (await holdsRemovedCommits(session.repo, branch.tip, baseTip, await commitAt(session.repo, baseRef))))
    notes.push(
      `${state.baseBranch} has lost commits that this branch still has. To keep them out, the user should first run \`git rebase --onto ${state.baseBranch} ${baseTip.slice(0, 12)} ${branch.name}\`.`,
    );
  notes.push(...describePassedOver(log.state));
  const looseEnds = new Set(view.tasks.flatMap(({ record }) => (record.filed ? [] : record.followUps)));
  if (looseEnds.size > 0) notes.push("The reviewers' loose ends:", ...bullets([...looseEnds]));
  notes.push(`The user can review it on one page: domestique runs show ${log.folder.name} --open`);
  return { status: "finished", next: "land the plane, and report to the user. Do not merge or push." };
}
