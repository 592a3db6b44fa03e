// What the forge says of a pull request becomes tasks: the checks that fail in CI, and the review threads.
import { setTimeout as sleep } from "node:timers/promises";
import type { CiCheck, PullRequest, ReviewThread } from "../../../forge/forge.ts";
import { counted, listed } from "../../../platform/output.ts";
import { loadScanner } from "../../../secrets/scanner.ts";
import { mergeBases } from "../../git/merge.ts";
import { fetchBranch } from "../../git/remote.ts";
import { addTasks, CI_REPAIR, ciRepair, taskOfThread } from "../../sources/added.ts";
import { isDone } from "../../task/life.ts";
import type { Task } from "../../task/task.ts";
import { describeDuration } from "../../text.ts";
import type { InboxWatch } from "./feedback.ts";
import { askForge } from "./forge-wait.ts";
import { FIRST_DELAY_SEC, MAX_WAIT_SEC } from "./launcher.ts";
import type { ForgeRequest, PreparedRun, Run } from "./run.ts";

const MAX_REPAIRS = 3;
const FIRST_CHECK_SEC = 300;
/** Looks start `backoff_sec` apart, and slow down to this many times that. */
const MAX_POLL_FACTOR = 6;

const POLL_MS = 100;

/** The branch that a pull request is for, as the forge has it. */
export interface RemoteBase {
  name: string;
  tip: string;
}

interface Failures {
  ours: CiCheck[];
  /** Why each of the others is not ours to repair. */
  excused: string[];
}

async function sortFailures(run: PreparedRun, checks: CiCheck[], commit: string, base: RemoteBase): Promise<Failures> {
  const failed = checks.filter(({ state }) => state === "failed");
  const onBase: CiCheck[] = [];
  // The base's latest commit may not have been through CI yet.
  for (const baseCommit of failed.length > 0
    ? new Set([base.tip, ...(await mergeBases(run.repo, commit, base.tip))])
    : [])
    onBase.push(...(await askForge(run, (forge) => forge.checksOf(baseCommit))));
  const excuseFor = ({ name, noVerdict }: CiCheck): string | undefined => {
    const there = onBase.find((it) => it.name === name && it.state !== "pending" && !it.noVerdict);
    return noVerdict
      ? `${name} ${noVerdict}`
      : there?.state === "failed"
        ? `${name} fails on ${base.name} too`
        : undefined;
  };
  return { ours: failed.filter((it) => !excuseFor(it)), excused: failed.flatMap((it) => excuseFor(it) ?? []) };
}

function repairOf({ log }: PreparedRun, commit: string): Task | undefined {
  return log.state.added.find(({ task }) => task.kind === "repair" && task.spec.includes(commit))?.task;
}

async function addRepair(run: PreparedRun, commit: string, checks: CiCheck[]): Promise<void> {
  const scanner = loadScanner(run.request.folder);
  const failures: { name: string; log: string }[] = [];
  for (const check of checks)
    failures.push({ name: check.name, log: scanner.mask(await askForge(run, (forge) => forge.failureLog(check))) });
  addTasks(run.log, CI_REPAIR, (nextId) => [ciRepair(nextId(), commit, failures, run.backlog.plan)]);
}

/** The checks of the branch's tip, once all have ended. Undefined if the user has given the run more to do meanwhile. */
async function endedChecks(run: Run, inbox: InboxWatch): Promise<CiCheck[] | undefined> {
  const { log, branch, control, settings } = run;
  const { tip } = branch;
  const { backoff_sec: firstDelay = FIRST_DELAY_SEC, max_wait_sec: longest = MAX_WAIT_SEC } = settings;
  const { pushed } = log.state.delivery;
  const startedAt = Date.now();
  const firstCheckBy = (pushed?.commit === tip ? pushed.time : startedAt) + Math.min(FIRST_CHECK_SEC, longest) * 1000;
  const hasMoreToDo = (): boolean => branch.tip !== tip || log.state.keys.some((key) => !isDone(log.life(key)));
  let lastNames = "";
  for (let looks = 0; ; looks++) {
    const checks = await askForge(run, (forge) => forge.checksOf(tip));
    const pending = checks.filter(({ state }) => state === "pending").map(({ name }) => name);
    // A slower service may not have reported yet, so a result stands once a second look finds no more checks.
    const names = checks.map(({ name }) => name).join();
    if (names ? pending.length === 0 && names === lastNames : Date.now() >= firstCheckBy) return checks;
    lastNames = names;
    if (pending.length > 0 && Date.now() - startedAt > longest * 1000)
      throw control.pause(`CI is still at work on ${listed(pending)}, after ${describeDuration(longest)}`);

    const text = `waiting for CI on ${tip.slice(0, 7)}`;
    if (log.state.activity?.text !== text) log.record({ type: "doing", text });
    const nextLook =
      Date.now() + firstDelay * 1000 * (pending.length > 0 || !names ? Math.min(1.5 ** looks, MAX_POLL_FACTOR) : 1);
    inbox.open();
    while (Date.now() < (names ? nextLook : Math.min(nextLook, firstCheckBy)) && !hasMoreToDo() && !control.ending)
      await sleep(POLL_MS);
    await inbox.close();
    control.throwIfEnded();
    if (hasMoreToDo()) return undefined;
  }
}

/** Records what CI says of the branch's tip. A failure adds a repair, or ends the run once there have been enough. */
export async function waitForCi(run: Run, inbox: InboxWatch, base: RemoteBase): Promise<void> {
  const { log, control } = run;
  const commit = run.branch.tip;
  const checks = await endedChecks(run, inbox);
  log.record({ type: "doing" });
  if (!checks) return;
  const { ours, excused } = await sortFailures(run, checks, commit, base);
  const outcome = checks.length === 0 ? "none ran" : ours.length > 0 ? "failed" : "passed";
  log.record({ type: "delivered", ci: { commit, outcome, excused } });
  if (ours.length === 0) return;

  const names = listed(ours.map(({ name }) => name));
  // A person's task since then starts the count again.
  const repairs = log.state.added.length - 1 - log.state.added.findLastIndex(({ task }) => task.kind !== "repair");
  if (repairs >= MAX_REPAIRS || repairOf(run, commit)) {
    control.end("failed", `CI still fails after ${counted(repairs, "repair")}: ${names}`);
    return;
  }
  log.say(`CI failed: ${names}.`);
  await addRepair(run, commit, ours);
}

/** Brings the run's added tasks up to date with what a pull request now asks for. */
export async function takeFromPullRequest(
  run: PreparedRun,
  { number, headCommit, baseBranch }: PullRequest,
): Promise<void> {
  const { log, repo, settings, request, backlog } = run;
  const remote = (request.onForge as ForgeRequest).forge.fetchRemote;
  const { threads, leftOut } = await askForge(run, (forge) => forge.feedbackOn(number, settings.review_bots ?? []));
  const checks = await askForge(run, (forge) => forge.checksOf(headCommit));
  const base = { name: baseBranch, tip: await fetchBranch(repo, { remote, branch: baseBranch }) };
  const { ours, excused } = await sortFailures(run, checks, headCommit, base);
  if (leftOut > 0)
    log.warn(
      `Left out ${counted(leftOut, "comment")} by people with no write access, or by bots that review_bots does not list.`,
    );
  for (const excuse of excused) log.warn(`${excuse}, so it is not repaired.`);

  const isOf = ({ thread }: Task, { id, asOf }: ReviewThread): boolean => thread?.id === id && thread.asOf === asOf;
  for (const { task } of log.state.added) {
    const isWanted = task.thread
      ? threads.some((it) => isOf(task, it))
      : ours.length > 0 && task === repairOf(run, headCommit);
    const isOpen = log.life(log.keyOf(task.id)).commits.length === 0 && !isDone(log.life(log.keyOf(task.id)));
    if ((task.thread || task.kind === "repair") && isOpen && !isWanted) log.record({ type: "withdrawn", id: task.id });
  }
  await backlog.refresh();
  const scanner = loadScanner(request.folder);
  const fresh = threads.filter((thread) => !log.state.added.some(({ task }) => isOf(task, thread)));
  if (ours.length > 0 && !repairOf(run, headCommit)) await addRepair(run, headCommit, ours);
  addTasks(log, "comment", (nextId) => fresh.map((it) => taskOfThread(nextId(), it, (text) => scanner.mask(text))));
  await backlog.refresh();
  if (ours.length + threads.length === 0)
    log.say(`#${number} has no failed check to repair, and no open review thread.`);
}
