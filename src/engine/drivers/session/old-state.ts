// Takes over the session that 2.0.0 left in a work tree, with its task in flight.
import { existsSync, rmSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Verdict } from "../../../agents/verdict.ts";
import { UserError } from "../../../platform/errors.ts";
import { readIfExists } from "../../../platform/files.ts";
import type { ProjectCommands } from "../../../project/stacks/commands.ts";
import { parseJson } from "../../../text/json.ts";
import { openPlan } from "../../../trackers/index.ts";
import { changesBetween } from "../../git/commits.ts";
import type { Work } from "../../git/work.ts";
import { workOf } from "../../git/work.ts";
import { gateCommands, newRecord } from "../../records/state.ts";
import type { Claims } from "../../sources/epic.ts";
import { CLAIMS } from "../../sources/epic.ts";
import { nameOfText } from "../../sources/source.ts";
import type { Life } from "../../task/life.ts";
import { newLife } from "../../task/life.ts";
import { baseOf, captureTask, transplant } from "./checkout.ts";
import type { Flight, ReviewFingerprint, SessionState, TaskSession } from "./session.ts";
import { recordBeginning, saveSession, sessionFile, type WorkTreeHold } from "./session.ts";
import { keepPlanAtStart } from "./steps.ts";

interface OldSessionTask extends Pick<Flight, "branch" | "head" | "start" | "except"> {
  id: string;
  title: string;
  spec: string;
  allowEmpty: boolean;
  tracked?: { status: string; assignee: string };
  isBuilt: boolean;
  reviewFailures: number;
  earlier?: { tree: string; findings: string };
  review?: { tree: string; fingerprint: ReviewFingerprint };
  passed?: { verdict: Verdict };
}

interface OldSession
  extends Pick<SessionState, "folder" | "plan" | "once" | "closed" | "ceiling" | "except" | "baseBranch" | "stopped"> {
  commands: ProjectCommands;
  tolerated: string[];
  looseEnds: string[];
  task?: OldSessionTask;
}

export async function takeOverOldSession(hold: WorkTreeHold): Promise<void> {
  const path = sessionFile(hold.repo, "state.json");
  const text = readIfExists(path);
  if (text === undefined) return;
  const { format, run } = (parseJson(text) ?? {}) as { format?: number; run?: OldSession };
  if (format !== 1)
    throw new UserError(
      `${path} is damaged. Delete it, and take up any work in the tree with \`domestique task next --adopt\`.`,
    );
  const hasPlan = run?.plan !== undefined && (!isAbsolute(run.plan) || existsSync(run.plan));
  if (run && (run.task || hasPlan)) await convert(hold, run, hasPlan);
  rmSync(path);
}

async function convert(hold: WorkTreeHold, old: OldSession, hasPlan: boolean): Promise<void> {
  const { commands, tolerated, looseEnds, task, plan: ref, ...same } = old;
  const red = tolerated.map((command) => ({ command, passed: false, exitCode: 1, logPath: "" }));
  const baseline = { commands, red, byProducts: [], warnings: [] };
  const plan = hasPlan && ref ? await openPlan(ref, old.folder) : undefined;
  const state: SessionState = {
    ...same,
    settings: {},
    baseline,
    checksRun: "in place",
    ...(plan ? { plan: ref } : { text: task?.spec, once: true }),
  };
  const session = await hold.open(plan ? await hold.nameFor(plan) : nameOfText(task?.spec ?? ""), state, plan);
  const { log, backlog } = session;
  recordBeginning(session, gateCommands(commands, red));
  if (task?.tracked && !plan?.file) {
    const assignee = task.tracked.status === "claimed" ? "" : task.tracked.assignee;
    log.record({
      type: "saved",
      name: CLAIMS,
      value: { claims: { [task.id]: { assignee } }, watched: {} } satisfies Claims,
    });
  }
  await backlog.refresh();
  const { keys } = log.state;
  const namesakes = keys.filter((it) => backlog.task(it).title === task?.title);
  const key =
    namesakes.find((it) => backlog.task(it).id === task?.id) ??
    namesakes[0] ??
    keys.find((it) => backlog.task(it).id === task?.id);
  if (task && key !== undefined) await convertTask(session, key, task);
  if (keys[0] !== undefined && looseEnds.length > 0)
    log.record({ type: "noted", key: keys[0], facts: { followUps: looseEnds } });
  saveSession(session);
}

async function convertTask(session: TaskSession, key: string, task: OldSessionTask): Promise<void> {
  const { repo, log, state } = session;
  const { branch, head, start, except, allowEmpty, review, earlier, passed } = task;
  const { label } = log.life(key);
  const flight: Flight = {
    key,
    hash: label.hash,
    branch,
    head,
    start,
    except,
    allowEmpty,
    mixed: [],
    fingerprint: review?.fingerprint,
    isCommitting: Boolean(passed),
  };
  state.flight = flight;
  keepPlanAtStart(session);
  const base = await baseOf(repo, head);
  const workIn = async (tree: string): Promise<Work> => {
    const { changes, conflicts } = await transplant(repo, await changesBetween(repo, start, tree), start, base);
    flight.mixed = conflicts;
    return workOf(repo, base, changes);
  };
  const rejected = earlier && { work: await workIn(earlier.tree), findings: earlier.findings };
  const failures = Math.min(task.reviewFailures, 1);
  // A tick that its worker or an unfinished `done` made is not the user's.
  const life: Life = {
    ...newLife(label),
    phase: "working",
    base,
    failures,
    attempt: failures + 1,
    rejected,
    hasStaleTick: label.isTicked,
  };
  log.record({ type: "imported", key, record: { ...newRecord(life), session: repo.top } });
  if (!task.isBuilt && !review) return;
  const work = review ? await workIn(review.tree) : (await captureTask(session, flight)).work;
  log.record({ type: "built", key, work });
  if (review)
    log.record({
      type: "checked",
      key,
      work,
      evidence: { commit: await session.backlog.withTicks(work.commit, [key]), findings: [], checks: [] },
    });
  if (passed) log.record({ type: "reviewed", key, verdict: passed.verdict });
}
