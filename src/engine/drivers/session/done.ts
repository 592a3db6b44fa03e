// `task done`: reads the verdict, then sends the task back, or commits and closes it. And `task drop`.
import { readVerdict } from "../../../agents/verdict.ts";
import { errorMessage, UserError } from "../../../platform/errors.ts";
import { counted } from "../../../platform/output.ts";
import { recordOf } from "../../records/state.ts";
import { REPAIR_PREFIX } from "../../task/acceptance.ts";
import { isDone, mayLand } from "../../task/life.ts";
import { bullets } from "../../text.ts";
import { whyVerdictIsVoid } from "./checkout.ts";
import { keepResultsInPlace } from "./checks.ts";
import { commitTask, isCommitMade, settleCommit } from "./commit.ts";
import { recordAcceptance } from "./end.ts";
import type { Flight, TaskSession, WorkTreeHold } from "./session.ts";
import type { SessionStep } from "./steps.ts";
import {
  endFlight,
  endSession,
  readPlanInFlight,
  requireAnswer,
  requireFlight,
  stepInFlight,
  stopSession,
  takeBackTicks,
} from "./steps.ts";
import { lossOfUsersWork } from "./users-work.ts";

export interface DoneRequest {
  /** The reviewer's reply. */
  reply: string;
  commit: boolean;
  /** Commits the user's earlier edits to the task's files too. */
  wholeFiles: boolean;
}

export async function finishTask(hold: WorkTreeHold, request: DoneRequest): Promise<SessionStep> {
  const last = await hold.last();
  if (last?.state.judging)
    return recordAcceptance(await hold.open(last.name, last.state), last.state.judging, request.reply);
  const { session, flight } = await requireFlight(hold);
  const { log, state, plan, notes } = session;
  const { key } = flight;
  if (state.stopped) return stopSession(session, state.stopped);
  const before = log.life(key);
  const { id } = before.label;
  const isCommitted = before.phase === "landed" || (mayLand(before) && (await isCommitMade(session, flight, before)));
  if (isCommitted) {
    await session.backlog.refresh();
    if (mayLand(before)) await settleCommit(session, flight, before);
    return closeTask(session, flight);
  }

  const loss = await lossOfUsersWork(session, flight);
  if (loss) return stopSession(session, loss);
  const unreviewed = new UserError(
    `Task ${id} has had no review of its present state. Run \`domestique task review\` first.`,
  );
  if (before.phase !== "reviewing" && !mayLand(before)) throw unreviewed;
  const verdict = requireAnswer(readVerdict(request.reply));
  const whyVoid = await whyVerdictIsVoid(session, flight.fingerprint);
  if (whyVoid) {
    log.record({ type: "built", key, work: before.work });
    return stopSession(session, whyVoid);
  }
  await readPlanInFlight(session, flight);
  if (log.life(key).phase === "ready") throw unreviewed;

  if (before.phase === "reviewing" || verdict.verdict !== "PASS") log.record({ type: "reviewed", key, verdict });
  const life = log.life(key);
  if (!mayLand(life)) {
    notes.push(`Recorded ${verdict.verdict} for task ${id}, with ${counted(verdict.findings.length, "finding")}.`);
    if (plan && !plan.file && !key.startsWith(REPAIR_PREFIX))
      await plan
        .note?.(id, `Review failed:\n${life.rejected?.findings}`)
        .catch((error) => notes.push(errorMessage(error)));
    return stepInFlight(session, flight, "fix");
  }
  if (request.commit && life.evidence.commit !== life.work.base)
    await commitTask(session, flight, life, request.wholeFiles);
  else {
    state.leftUncommitted = [...new Set([...(state.leftUncommitted ?? []), ...life.work.paths])];
    log.record({ type: "landed", key });
  }
  return closeTask(session, flight);
}

async function closeTask(session: TaskSession, flight: Flight): Promise<SessionStep> {
  keepResultsInPlace(session);
  const { log, state, backlog, branch, notes } = session;
  const { key } = flight;
  const { label, commits } = log.life(key);
  const commit = commits.find(({ sha }) => sha === branch.tip && sha !== flight.head)?.sha;
  const reason = key.startsWith(REPAIR_PREFIX) ? undefined : await backlog.source.settle?.(key);
  await backlog.refresh();
  state.closed++;
  await endFlight(session, flight);
  const outcome = commit
    ? `committed as ${commit.slice(0, 12)}${branch.name && ` on ${branch.name}`}`
    : "closed with no commit";
  notes.push(`Task ${label.id} passed, and is ${outcome}.`);
  const { filed, followUps } = recordOf(log.state, key);
  if (followUps.length > 0)
    notes.push(filed ? "Filed as follow-ups:" : "Loose ends, for your report:", ...bullets(filed ?? followUps));
  if (reason) return { ...(await stopSession(session, reason)), task: label.id, commit };

  const left = log.state.keys.filter((it) => !isDone(log.life(it))).length;
  const next = backlog.find(backlog.ready().next().value ?? "");
  if (session.plan) notes.push(`${counted(left, "task")} left${next ? `. Ready: ${next.id}, ${next.title}` : ""}.`);
  if (state.once)
    await (session.plan
      ? endSession(session, "stopped", "one task was asked for")
      : endSession(session, "finished", null));
  return {
    status: "closed",
    task: label.id,
    commit,
    next: state.once ? "report to the user, and stop." : "run `domestique task next`.",
  };
}

/** `task drop`: gives the task back to its plan, and leaves its files as they are. */
export async function dropTask(hold: WorkTreeHold): Promise<SessionStep> {
  const { session, flight } = await requireFlight(hold, { needsPlan: false });
  const { log, backlog, notes } = session;
  const { key } = flight;
  const { id } = log.life(key).label;
  const loss = await lossOfUsersWork(session, flight);
  if (loss) notes.push(`Tell the user that ${loss}.`);
  log.record({ type: "abandoned", key });
  try {
    if (log.life(key).phase !== "landed") takeBackTicks(session, flight);
    if (!key.startsWith(REPAIR_PREFIX)) await backlog.source.settle?.(key);
  } catch (error) {
    notes.push(`The plan was not updated: ${errorMessage(error)}`);
  }
  await endFlight(session, flight);
  await endSession(session, "stopped", `task ${id} was dropped`);
  notes.push(
    `Dropped task ${id}. Any changes that it made are still in the work tree, where \`domestique task next --adopt\` can take them up.`,
  );
  return { status: "closed", task: id, next: "tell the user, and stop." };
}
