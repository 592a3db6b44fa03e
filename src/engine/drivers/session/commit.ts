// Commits a task in the user's own checkout: exactly the tree that passed, and nothing else that is changed or staged there.
import type { Repository } from "../../../git/repository.ts";
import { gitAsync } from "../../../git/run.ts";
import { withPrivateIndex } from "../../../git/snapshot.ts";
import { errorMessage, UserError } from "../../../platform/errors.ts";
import { listed } from "../../../platform/output.ts";
import { decode } from "../../../text/bytes.ts";
import { runChecks } from "../../gate/checks.ts";
import type { Evidence } from "../../gate/evidence.ts";
import { changesBetween, hasSameFiles, Mode, messageOf, pathsIn } from "../../git/commits.ts";
import { Committer } from "../../git/committer.ts";
import { commitAt } from "../../git/repo.ts";
import { publisher } from "../../records/publish.ts";
import type { LifeIn } from "../../task/life.ts";
import { objection } from "../../task/life.ts";
import { captureTask, refuseUnfinishedOperation, transplant, whyVerdictIsVoid } from "./checkout.ts";
import { withTestbed } from "./checks.ts";
import type { Flight, TaskSession } from "./session.ts";
import { saveSession } from "./session.ts";

/** What the reflog says of each move of HEAD that we make. */
const REFLOG_ACTION = "domestique task done";

type Passed = LifeIn<"landing"> & { evidence: Evidence };

export async function commitTask(
  session: TaskSession,
  flight: Flight,
  life: Passed,
  wholeFiles: boolean,
): Promise<void> {
  const { repo, log, backlog, plan, state } = session;
  const { work, evidence } = life;
  await refuseUnfinishedOperation(repo);
  if (flight.mixed.length > 0 && !wholeFiles)
    throw new UserError(
      `The task passed, but it builds on the user's uncommitted edits to ${listed(flight.mixed)}, and the two cannot be parted. Ask the user, ` +
        "then run this again with --whole-files to commit those edits too, or with --no-commit to leave the commit to them." +
        (flight.backup ? ` Their files as the task found them are in ${flight.backup}, to restore from.` : ""),
    );
  const isCheckedWithOthers = state.checksRun !== "in place" && state.leftUncommitted?.length;
  const job = { commit: evidence.commit, parent: work.base };
  const alone =
    isCheckedWithOthers &&
    (await withTestbed(session, (testbed, place) => runChecks({ ...job, testbed, place }), { isExact: true }));
  const failure = alone && objection(alone.findings);
  if (failure)
    throw new UserError(
      `The task passed beside the earlier tasks that were left uncommitted, but without them the ${failure.reason}. Ask the user to commit those first, or run this again with --no-commit.`,
    );
  // A plan file needs no reference, since its tick is in the commit.
  const trailers = plan && !plan.file ? [`Refs: ${backlog.task(flight.key).id}`] : [];
  const committer = await Committer.open(repo.top);
  const message = committer.message(
    backlog.commitFacts(flight.key, work.paths, trailers),
    publisher(repo, state.folder),
  );
  if (committer.advice) log.warn(committer.advice);
  flight.isCommitting = true;
  saveSession(session);
  try {
    // The user's own `git commit`, with their hooks and signing.
    await withPrivateIndex(repo, evidence.commit, ({ indexFile }) => {
      const args = ["commit", "--quiet", "--cleanup=whitespace", "--file=-"];
      return gitAsync(repo.top, args, {
        env: { GIT_INDEX_FILE: indexFile, GIT_REFLOG_ACTION: REFLOG_ACTION },
        input: message,
        asUser: true,
      });
    });
  } catch (error) {
    const isRewritten = (await whyVerdictIsVoid({ ...session, notes: [] }, flight.fingerprint)) !== undefined;
    if (isRewritten) log.record({ type: "built", key: flight.key, work });
    flight.isCommitting = false;
    saveSession(session);
    const advice = isRewritten
      ? "A hook rewrote files, so run `domestique task review` again. If it also objects to the code, have an implementer fix that first."
      : "If a hook objects to the code, have an implementer fix that, and run `domestique task review`. Otherwise tell the user, and run this again once it is mended.";
    throw new UserError(`${errorMessage(error).slice(-3000)}\nNothing was committed. Never bypass a hook. ${advice}`);
  }
  await settleCommit(session, flight, life);
}

/** Whether HEAD is the task's commit. After a call that was cut short, it may be one of the user's. */
export async function isCommitMade(
  { repo, branch }: TaskSession,
  flight: Flight,
  { evidence }: Passed,
): Promise<boolean> {
  if (
    !flight.isCommitting ||
    !branch.tip ||
    branch.tip === flight.head ||
    (await commitAt(repo, "HEAD^")) !== flight.head
  )
    return false;
  const lastMove = await gitAsync(repo.top, ["log", "--walk-reflogs", "-1", "--format=%gs", "HEAD", "--"]);
  return lastMove.startsWith(REFLOG_ACTION) || hasSameFiles(repo, evidence.commit, branch.tip);
}

/** Records HEAD as the task's commit, once it holds what passed. A commit hook may have staged something else. */
export async function settleCommit(session: TaskSession, flight: Flight, { work, evidence }: Passed): Promise<void> {
  const { repo, log, branch, notes } = session;
  const moveHead = (to: string, from: string): Promise<string> =>
    gitAsync(repo.top, ["update-ref", "-m", REFLOG_ACTION, ...(to ? ["HEAD", to] : ["-d", "HEAD"]), from]);
  let commit = await commitAt(repo);
  const staged = pathsIn(await changesBetween(repo, evidence.commit, commit));
  // The plan on disk is ticked only after the commit.
  const others = staged.filter((path) => path !== session.backlog.source.ticks?.path);
  if (
    staged.length > 0 &&
    !flight.wasRewritten &&
    (await captureTask(session, { ...flight }, work.base)).work.versions !== work.versions
  ) {
    await moveHead(flight.head, commit);
    log.record({ type: "built", key: flight.key, work });
    Object.assign(flight, { isCommitting: false, wasRewritten: true });
    saveSession(session);
    throw new UserError(
      `A commit hook rewrote ${listed(others)}, which no check or review has seen, so nothing was committed. Run \`domestique task review\` again.`,
    );
  }
  if (staged.length > 0) {
    const message = await messageOf(repo, commit);
    const exact = await (await Committer.open(repo.top)).commit(
      evidence.commit,
      flight.head ? [flight.head] : [],
      message,
    );
    await moveHead(exact, commit);
    commit = exact;
    if (others.length > 0)
      notes.push(`A commit hook staged changes to ${listed(others)} that are not the task's. They stay uncommitted.`);
  }
  await catchUpIndex(repo, work.base, commit, flight.start);
  branch.tip = commit;
  log.record({ type: "landed", key: flight.key, sha: commit });
}

/** Brings the user's index up to the new commit, and keeps what they had staged. `start` is the files as the task found them. */
async function catchUpIndex(repo: Repository, parent: string, commit: string, start: string): Promise<void> {
  const staged = (await gitAsync(repo.top, ["write-tree"])).trim();
  const { changes, conflicts } = await transplant(repo, await changesBetween(repo, parent, commit), parent, staged);
  // A staged version that was not the one on disk exists nowhere else, so it stays where the two clash.
  const onlyStaged = conflicts.length > 0 ? pathsIn(await changesBetween(repo, start, staged)) : [];
  const kept = new Set(onlyStaged.filter((path) => conflicts.includes(path)));
  const input = changes
    .filter(({ path }) => !kept.has(decode(path)))
    // Deletions go first, since a file may give way to a folder of its name.
    .toSorted((a, b) => Number(b.mode === Mode.deleted) - Number(a.mode === Mode.deleted))
    .map(({ mode, oid, path }) => `${mode} ${oid}\t${path}\0`)
    .join("");
  await gitAsync(repo.top, ["update-index", "-z", "--index-info"], { input, encoding: "latin1" });
  await gitAsync(repo.top, ["update-index", "-q", "--refresh"], { allow: [1] });
}
