// `task review`: puts the change through the gate, and writes the reviewer's brief.
import { relative, resolve } from "node:path";
import type { Repository } from "../../../git/repository.ts";
import { Exit, UserError } from "../../../platform/errors.ts";
import { listed } from "../../../platform/output.ts";
import { loadScanner } from "../../../secrets/scanner.ts";
import { describeLeftOut } from "../../gate/capture.ts";
import type { Evidence } from "../../gate/evidence.ts";
import { placed } from "../../gate/evidence.ts";
import { runGate } from "../../gate/gate.ts";
import { inspectCaptured } from "../../gate/inspect.ts";
import type { Work } from "../../git/work.ts";
import { undoneDecisions } from "../../sources/decisions.ts";
import { reviewBrief } from "../../task/briefs.ts";
import { objection } from "../../task/life.ts";
import { bullets } from "../../text.ts";
import { replaceFile } from "../../workspace/files.ts";
import { captureTask, fingerprintOf, requireSamePlace } from "./checkout.ts";
import { movesInPlace, withTestbed } from "./checks.ts";
import { withWhatCopyLacks } from "./copy-lacks.ts";
import type { Flight, TaskSession } from "./session.ts";
import { saveSession, sessionFile, settingsOf, type WorkTreeHold } from "./session.ts";
import type { SessionStep } from "./steps.ts";
import { briefRequestIn, REVIEW_BRIEF, readPlanInFlight, requireFlight, stepInFlight, stopSession } from "./steps.ts";
import { lossOfUsersWork } from "./users-work.ts";

export interface TaskReviewRequest {
  /** Paths that the user changed meanwhile. */
  except: string[];
  allowEmpty: boolean;
}

export async function reviewTask(hold: WorkTreeHold, request: TaskReviewRequest): Promise<SessionStep> {
  const { session, flight } = await requireFlight(hold);
  const { repo, log, state, notes } = session;
  const { key } = flight;
  if (state.stopped) return stopSession(session, state.stopped);
  flight.except.push(...request.except.map((given) => pathInRepo(repo, hold.folder, given)));
  flight.allowEmpty ||= request.allowEmpty;
  if (request.allowEmpty || request.except.length > 0) log.record({ type: "pardoned", key });
  const loss = await lossOfUsersWork(session, flight);
  if (loss) return stopSession(session, loss);
  await requireSamePlace(session, flight);
  flight.isCommitting = false;
  await readPlanInFlight(session, flight);
  const { id, hash } = log.life(key).label;
  if (hash !== flight.hash) {
    notes.push(`The text of task ${id} has changed since its brief was written. Its files stay as they are.`);
    return stepInFlight(session, flight, "fix");
  }
  if (log.life(key).phase === "ready") log.record({ type: "started", key, base: flight.head });

  const excepted = new Set(state.except);
  const { work, evidence } = await gateTask(session, flight);
  log.record({ type: "checked", key, work, evidence });
  const life = log.life(key);
  if (life.phase !== "reviewing" && life.phase !== "landing") {
    notes.push(
      `Task ${id} is not ready for review: ${life.setback?.reason}.`,
      ...(HINTS[life.setback?.kind ?? ""] ?? []),
    );
    return stepInFlight(session, flight, "fix");
  }

  const subject = { folder: state.folder, work, evidence, warn: (text: string) => void notes.push(text) };
  const brief = await reviewBrief(await briefRequestIn(session, flight), subject);
  replaceFile(sessionFile(repo, REVIEW_BRIEF), loadScanner(state.folder).mask(brief));
  flight.fingerprint = await fingerprintOf(session);
  notes.push(`Task ${id} changes ${listed(work.paths) || "nothing"}.`);
  const written = state.except.filter((path) => !excepted.has(path));
  if (written.length > 0) notes.push(`Left out, as output of the checks: ${listed(written)}.`);
  const passed = evidence.checks.filter((check) => check.passed).map(({ command }) => `\`${command}\``);
  if (passed.length > 0) notes.push(`Passed: ${passed.join(", ")}.`);
  if (evidence.findings.length > 0)
    notes.push("The reviewer is told:", ...bullets(evidence.findings.slice(0, 10).map(placed)));
  return stepInFlight(session, flight);
}

const HINTS: Record<string, string[]> = {
  empty: ["If the implementer found that it needs no change, run `domestique task review --allow-empty` instead."],
  refused: ["If the user made those changes, name them after `domestique task review --except` instead."],
};

function pathInRepo({ top }: Repository, folder: string, given: string): string {
  const path = relative(top, resolve(folder, given));
  if (/^(?:\.\.(?:\/|$)|$)/.test(path))
    throw new UserError(`--except takes paths below ${top}, not ${given}.`, Exit.usage);
  return path;
}

async function gateTask(
  session: TaskSession,
  flight: Flight,
  isSecondTime = false,
): Promise<{ work: Work; evidence: Evidence }> {
  const { repo, log, state, backlog, notes } = session;
  const { key } = flight;
  const task = backlog.task(key);
  const bounds = { ...task, allowEmpty: task.allowEmpty || flight.allowEmpty === true };
  const { work, refusals, bookkeeping, leftOut } = await captureTask(session, flight);
  if (task.kind === "repair") refusals.push(...(await undoneDecisions(log, work)));
  log.record({ type: "built", key, work });
  saveSession(session);
  if (bookkeeping.length > 0 && !isSecondTime)
    notes.push(`Left out, as the workflow's own files: ${listed(bookkeeping)}.`);
  // The user's checkout has ignored files of its own, such as its dependencies.
  if (!isSecondTime) notes.push(...describeLeftOut(`Task ${task.id}`, { leftOut, ignored: [] }));
  if (refusals.length > 0)
    return {
      work,
      evidence: { commit: work.commit, checks: [], findings: await inspectCaptured(repo, bounds, work, refusals) },
    };

  const commit = await backlog.withTicks(work.commit, [key]);
  const request = { repo, folder: state.folder, task: bounds, work, commit, mutate: settingsOf(session).mutate };
  const evidence = await withTestbed(session, (testbed, place) => runGate({ ...request, testbed, place }));
  if (await movesInPlace(session, evidence.checks)) return gateTask(session, flight, isSecondTime);
  const isRefused = objection(evidence.findings) !== undefined;
  if (state.checksRun !== "in place")
    return { work, evidence: isRefused ? await withWhatCopyLacks(session, work, evidence) : evidence };
  // In place, a check such as `lint --fix` rewrites files. What is reviewed has to be what has passed.
  const mayBeStale = !isSecondTime && evidence.checks.length > 0 && !isRefused;
  const isStale = mayBeStale && (await captureTask(session, flight)).work.versions !== work.versions;
  return isStale ? gateTask(session, flight, true) : { work, evidence };
}
