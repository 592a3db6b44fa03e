// Carries a run's branch to its pull request: the push, the text, and the replies. Each step looks before it acts, so a
// run that is killed at any point does nothing twice when it goes on.
import type { Forge, PullRequest } from "../../../forge/forge.ts";
import { Exit, errorMessage, UserError } from "../../../platform/errors.ts";
import { listed } from "../../../platform/output.ts";
import { scanCommits } from "../../../secrets/history.ts";
import { describeFinding, loadScanner } from "../../../secrets/scanner.ts";
import { mergeBases } from "../../git/merge.ts";
import { commitSubject } from "../../git/message.ts";
import type { RemoteBranch } from "../../git/remote.ts";
import { fetchBranch, pushCommit } from "../../git/remote.ts";
import { holdsRemovedCommits, isAncestor } from "../../git/repo.ts";
import { isPlainlyFinished, pullRequestReport } from "../../records/report.ts";
import { recordOf } from "../../records/state.ts";
import { viewOf } from "../../records/view.ts";
import { baseName, mergeIn } from "./base.ts";
import type { RemoteBase } from "./ci.ts";
import { waitForCi, withdrawNeedlessRepairs } from "./ci.ts";
import type { InboxWatch } from "./feedback.ts";
import { resultOfRun } from "./finish.ts";
import { askForge } from "./forge-wait.ts";
import type { ForgeRequest, PreparedRun, Run } from "./run.ts";

function targetOf({ request, branch }: PreparedRun): RemoteBranch {
  const { forge, pullRequest } = request.onForge as ForgeRequest;
  if (!pullRequest) return { remote: forge.pushRemote(), branch: branch.name };
  return { remote: pullRequest.headRemote as string, branch: pullRequest.headBranch };
}

/** Brings in what others have pushed to the branch. Returns where it is on the remote. */
async function takeTeammatesCommits(run: Run): Promise<string> {
  const { repo, log, branch, backlog, control, queue, request } = run;
  if (!request.onForge?.publishes && !request.onForge?.pullRequest) return "";
  const target = targetOf(run);
  const tip = await fetchBranch(repo, target);
  if (!tip || (await isAncestor(repo, tip, branch.tip))) return tip;
  const { pushed } = log.state.delivery;
  const name = `${target.remote}/${target.branch}`;
  // A merge would bring back what they took out.
  if (pushed?.isDone && (await holdsRemovedCommits(repo, branch.tip, pushed.commit, tip))) {
    const fix = `git rebase --onto ${tip.slice(0, 12)} ${pushed.commit.slice(0, 12)} ${branch.name}`;
    throw control.end("failed", `someone has rewritten ${name}. Run \`${fix}\`, switch back, and run again`);
  }
  const bases = await mergeBases(repo, branch.tip, tip);
  const follow = async (): Promise<string | undefined> =>
    bases.includes(branch.tip) ? void (await branch.advanceTo(tip)) : mergeIn(run, { name, tip, conflicts: [] }, bases);
  const problem = await queue.alone(follow, control.signal);
  if (problem) throw control.end("failed", problem);
  await backlog.open();
  return tip;
}

/** Takes up what has happened on the forge since the run last went. */
export async function catchUpWithForge(run: Run): Promise<void> {
  await withdrawNeedlessRepairs(run, await takeTeammatesCommits(run));
}

/** The branch that the pull request is for: the run's base if the forge has it, and otherwise the default branch. */
async function remoteBase({ repo, base, request }: PreparedRun): Promise<RemoteBase> {
  const { forge, pullRequest } = request.onForge as ForgeRequest;
  for (const name of [pullRequest?.baseBranch, base.ref && baseName(base), forge.defaultBranch]) {
    const tip = name && (await fetchBranch(repo, { remote: forge.fetchRemote, branch: name }));
    if (name && tip) return { name, tip };
  }
  throw new UserError(`${forge.repository} has no branch ${forge.defaultBranch}. Push that first, and run again.`);
}

/** `published` are commits that the forge has already. */
async function requireNoSecrets({ repo, branch, request }: Run, published: string[]): Promise<void> {
  const found: string[] = [];
  const range = [branch.tip, ...published.filter(Boolean).map((commit) => `^${commit}`)];
  await scanCommits(loadScanner(request.folder), repo.top, range, (finding) => {
    found.push(`${describeFinding(finding)} in ${finding.commit.slice(0, 7)} (id ${finding.id})`);
  });
  if (found.length === 0) return;
  throw new UserError(
    `nothing was pushed, as the branch may hold a secret: ${listed(found)}. Take it out of those commits, or for a false alarm run \`domestique scan --allow ID\``,
  );
}

async function requireStillOpen(run: Run): Promise<void> {
  const { log, request, branch } = run;
  const number = request.onForge?.pullRequest?.number ?? log.state.delivery.pullRequest?.number;
  // After a kill, there may be one that the log has not heard of.
  const mayExist = log.state.delivery.pushed !== undefined;
  const ofBranch = (forge: Forge): Promise<PullRequest | undefined> => forge.pullRequestOf(branch.name);
  const found = request.onForge?.pullRequest
    ? await askForge(run, (forge) => forge.pullRequest(number as number))
    : mayExist && (await askForge(run, ofBranch));
  if (!found || found.state === "open") return;
  const fix = found.state === "closed" ? "Reopen it, or" : "For a new one,";
  throw new UserError(`${found.url} is ${found.state}, so nothing was pushed. ${fix} run with another --branch`);
}

/** An issue stays open while a sub-issue of it that the user dropped does. */
function issuesClosedBy({ log, backlog }: Run, issue: number): number[] {
  const subIssues = (keys: string[]): number[] => keys.flatMap((key) => backlog.task(key).closes ?? []);
  const dropped = subIssues(log.state.keys.filter((key) => log.life(key).phase === "dropped"));
  return [...(dropped.length > 0 ? [] : [issue]), ...subIssues(backlog.landed())];
}

async function writePullRequest(run: Run, base: string): Promise<void> {
  const { log, request, branch, committer, control, publish } = run;
  const { forge, issue, pullRequest: given } = request.onForge as ForgeRequest;
  if (given && !log.state.delivery.pullRequest?.isOurs) {
    const { number, url } = given;
    return log.record({ type: "delivered", pullRequest: { number, url, isOurs: false } });
  }
  const view = viewOf(log, await resultOfRun(run, control.ending));
  const paths = view.tasks.flatMap(({ record }) => record.paths);
  const wanted = {
    head: branch.name,
    base,
    title: publish(commitSubject(committer.style, view.title, paths)),
    body: publish(pullRequestReport(view)),
    closes: issue ? issuesClosedBy(run, issue.number) : [],
    isDraft: !isPlainlyFinished(view),
  };
  const isNew = log.state.delivery.pullRequest === undefined;
  const { number, url } = await askForge(run, () => forge.openPullRequest(wanted));
  log.record({ type: "delivered", pullRequest: { number, url, isOurs: true } });
  if (isNew) log.say(`Opened ${url}${wanted.isDraft ? ", as a draft" : ""}.`);
}

async function replyToThreads(run: Run): Promise<void> {
  const { log, backlog, publish } = run;
  for (const key of backlog.landed()) {
    const { thread } = backlog.task(key);
    const { life, summary, isRepliedTo } = recordOf(log.state, key);
    if (!thread || isRepliedTo) continue;
    const commit = life.commits.at(-1)?.sha;
    const text = [commit && `Done in ${commit}.`, summary].filter(Boolean).join("\n\n") || "This needed no change.";
    await askForge(run, (forge) => forge.reply(thread, publish(text), thread.asOf));
    log.record({ type: "noted", key, facts: { isRepliedTo: true } });
  }
}

function isPaused({ control }: Run): boolean {
  return control.ending?.exitCode === Exit.paused;
}

async function publishBranch(run: Run, inbox: InboxWatch): Promise<"go on" | "done"> {
  const { repo, log, branch, control, request } = run;
  const [before, base] = [branch.tip, await remoteBase(run)];
  if (await isAncestor(repo, branch.tip, base.tip)) {
    log.say(`${base.name} has all that is on ${branch.name}, so there is nothing to push.`);
    return "done";
  }
  await requireStillOpen(run);
  const remoteTip = await takeTeammatesCommits(run);
  if (branch.tip !== before) return "go on";

  if (remoteTip !== branch.tip) {
    const isOwnWork = run.base.ref === undefined || (await isAncestor(repo, run.base.tip, base.tip));
    if (!isOwnWork)
      log.warn(`${baseName(run.base)} has commits that are not on the remote, so they are in the pull request.`);
    await requireNoSecrets(run, [remoteTip, base.tip]);
    // Recorded first, so that no commit that may have been pushed is ever rewritten.
    const pushed = { commit: branch.tip, time: Date.now() };
    log.record({ type: "delivered", pushed });
    log.say(`Pushing ${branch.name}.`);
    if (!(await pushCommit(repo, branch.tip, targetOf(run)))) return "go on";
    log.record({ type: "delivered", pushed: { ...pushed, time: Date.now(), isDone: true } });
  }
  // The push saves its work, as from a CI runner. With a pull request, the next run over its issue would skip that.
  if (isPaused(run) && !log.state.delivery.pullRequest && !request.onForge?.pullRequest) return "done";
  await writePullRequest(run, base.name);
  await replyToThreads(run);
  const isUntouched = request.onForge?.pullRequest && log.state.delivery.pushed?.commit !== branch.tip;
  if (control.ending || isUntouched || log.state.delivery.ci?.commit === branch.tip) return "done";
  await waitForCi(run, inbox, base);
  return "go on";
}

/** `go on` means that the run has more to do, or more to say in its pull request. */
export async function deliver(run: Run, inbox: InboxWatch): Promise<"go on" | "done"> {
  const { control, log, branch, base, request } = run;
  if (control.signal.aborted && !isPaused(run)) return "done";
  if (branch.tip === base.tip && !request.onForge?.pullRequest) {
    log.say("Nothing was committed, so there is nothing to push.");
    return "done";
  }
  const hasEnded = control.ending !== undefined;
  try {
    return await publishBranch(run, inbox);
  } catch (error) {
    // The run's first reason for ending stands, and would hide this one.
    if (hasEnded) log.warn(`The branch is not published: ${errorMessage(error)}`);
    throw error;
  }
}
