// The end of a plan in a session: its suite, its acceptance criteria, and what the report needs.
import { commitAt, holdsRemovedCommits } from "../../git/repo.ts";
import { describePassedOver, headline } from "../../records/report.ts";
import { viewOf } from "../../records/view.ts";
import { acceptanceBrief, judgementFormat, roundOf } from "../../task/acceptance.ts";
import { MAX_ROUNDS } from "../../task/ending.ts";
import { bullets } from "../../text.ts";
import { asOneResult } from "../../workspace/command.ts";
import { replaceFile } from "../../workspace/files.ts";
import { fingerprintOf, whyVerdictIsVoid } from "./checkout.ts";
import { runSuiteOnHead, tryCommands } from "./checks.ts";
import type { SessionState, TaskSession } from "./session.ts";
import { forgetSession, saveSession, sessionFile } from "./session.ts";
import type { SessionStep } from "./steps.ts";
import { endSession, forkPointOf, REVIEW_BRIEF, requireAnswer, reviewStep, stopSession } from "./steps.ts";

export async function endPlan(session: TaskSession): Promise<SessionStep> {
  const { log, state, backlog, branch, notes } = session;
  const end = backlog.ending();
  switch (end.step) {
    case "run-suite": {
      if (!state.baseline) await tryCommands(session, false);
      const { suite } = log.state.commands;
      if (suite.length > 0)
        log.record({ type: "suite", commit: branch.tip, result: asOneResult(await runSuiteOnHead(session, suite)) });
      return endPlan(session);
    }
    case "judge":
      replaceFile(
        sessionFile(session.repo, REVIEW_BRIEF),
        await acceptanceBrief(backlog.plan, await forkPointOf(session), true),
      );
      state.judging = { round: end.round, fingerprint: await fingerprintOf(session) };
      saveSession(session);
      notes.push(
        `Every task is done. The acceptance criteria are judged next, in round ${end.round} of at most ${MAX_ROUNDS}.`,
      );
      return reviewStep(session);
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
  { round: number, fingerprint }: NonNullable<SessionState["judging"]>,
  reply: string,
): Promise<SessionStep> {
  const { log, state, backlog, branch, notes } = session;
  await backlog.refresh();
  const judgements = requireAnswer(judgementFormat(backlog.plan).read(reply));
  state.judging = undefined;
  const whyVoid = await whyVerdictIsVoid(session, fingerprint);
  if (whyVoid) return stopSession(session, whyVoid);
  const round = await roundOf(backlog.plan, judgements, { tip: branch.tip, number, suite: log.state.suite?.result });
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
  return { status: "finished", next: "land the plane, and report to the user. Do not merge or push." };
}
