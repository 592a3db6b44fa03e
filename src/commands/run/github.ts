// The runs that `--issue`, `--label` and `--from-pr` ask for.

import type { Batch } from "../../engine/drivers/run/batch.ts";
import { RunControl } from "../../engine/drivers/run/control.ts";
import { parseDeadline } from "../../engine/drivers/run/deadline.ts";
import type { Patience } from "../../engine/drivers/run/forge-wait.ts";
import { patiently } from "../../engine/drivers/run/forge-wait.ts";
import { MAX_WAIT_SEC } from "../../engine/drivers/run/launcher.ts";
import type { ForgeRequest, RunRequest } from "../../engine/drivers/run/run.ts";
import { fetchBranch } from "../../engine/git/remote.ts";
import { repositoryAt } from "../../engine/git/repo.ts";
import { RunFolder, RunLog } from "../../engine/records/log.ts";
import { planOfIssue, untrustedSource } from "../../engine/sources/issue.ts";
import { settingsFromFlags } from "../../engine/sources/job/read.ts";
import { NO_PLAN } from "../../engine/sources/source.ts";
import { specSource } from "../../engine/sources/spec.ts";
import { describeTime } from "../../engine/text.ts";
import type { Forge, Issue, LinkedIssue } from "../../forge/forge.ts";
import { openForge } from "../../forge/forge.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { listed, warn } from "../../platform/output.ts";
import { withConfig } from "../../project/config.ts";
import type { RunFlags } from "./requests.ts";
import { requestBasics, requireNoName } from "./requests.ts";

/** Nothing has been spent yet, so a long outage is not waited out unless the user has said how long they have. */
const START_WAIT_SEC = 90;

const usage = (message: string): UserError => new UserError(message, Exit.usage);

function numberOf(flag: string, given: string): number {
  if (!/^#?[1-9]\d{0,8}$/.test(given)) throw usage(`${flag} takes a number, such as 12. "${given}" is none.`);
  return Number(given.replace("#", ""));
}

/** Opens the forge, and makes each call to it again after a rate limit or an outage. */
async function connect(
  flags: RunFlags,
): Promise<{ forge: Forge; ask: <Result>(call: () => Promise<Result>) => Promise<Result> }> {
  const folder = process.cwd();
  const { until, max_wait_sec } = withConfig(repositoryAt(folder), folder, settingsFromFlags(flags));
  const patience: Patience = {
    control: new RunControl(until === undefined ? undefined : parseDeadline(until)),
    limitSec: max_wait_sec ?? (until === undefined ? START_WAIT_SEC : MAX_WAIT_SEC),
    tell: (cause, time) => warn(`Waiting until ${describeTime(time)}. ${cause}`),
  };
  const ask = <Result>(call: () => Promise<Result>): Promise<Result> => patiently(call, patience);
  const forge = await ask(() => openForge(folder));
  return { forge, ask };
}

/** For `--pr` with a plan, a job, a spec or an epic. */
export async function withForge(requests: RunRequest[], flags: RunFlags): Promise<RunRequest[]> {
  const { forge } = await connect(flags);
  forge.pushRemote();
  return requests.map((request) => ({ ...request, onForge: { forge, publishes: true } }));
}

async function issueRequest(forge: Forge, issue: Issue, flags: RunFlags): Promise<RunRequest> {
  const { label: _, ...own } = flags;
  const plan = await planOfIssue(forge, issue);
  const text = `${issue.title}\n\n${issue.body}`.trim();
  return {
    ...requestBasics(`issue-${issue.number}`, { ...own, issue: [String(issue.number)] }),
    kind: "issue",
    onForge: { forge, issue, publishes: flags.pr === true },
    spec: plan ? undefined : { text, isApproved: flags.yes === true },
    openSource: (log, branch) =>
      plan ? { read: async () => plan } : untrustedSource(specSource(log, branch, text, { keepsPlan: true }), issue),
  };
}

/** Whether a run of ours has published this issue's branch, and was cut short before its end. */
async function isCutShort(name: string): Promise<boolean> {
  const { invocation, result } = (await RunLog.open(new RunFolder(repositoryAt(process.cwd()), name))).state;
  return invocation !== undefined && (!result || result.isPaused === true);
}

/** A run that is resumed by name goes on whatever has become of its issue. */
async function reasonToSkip(issue: Issue, name: string, all: Issue[]): Promise<string | undefined> {
  const { openBlockers, openPullRequest, parent } = issue;
  const isOf = (it: LinkedIssue): boolean => it.url === parent?.url;
  if (parent && all.some(isOf)) return `it is a task of #${parent.number}`;
  if (openBlockers.length > 0) return `it waits for ${listed(openBlockers.map(({ number }) => `#${number}`))}`;
  return openPullRequest && !(await isCutShort(name))
    ? `it has an open pull request, ${openPullRequest.url}`
    : undefined;
}

export async function issueBatch(flags: RunFlags, isResumed: boolean): Promise<Batch> {
  const { label } = flags;
  const numbers = [...new Set((flags.issue ?? []).flatMap((it) => it.split(",")).map((it) => numberOf("--issue", it)))];
  const isSeveral = label !== undefined || numbers.length > 1;
  if (isSeveral) requireNoName(flags);
  const { forge, ask } = await connect(flags);
  if (flags.pr) forge.pushRemote();
  const issues = label === undefined ? [] : await ask(() => forge.issuesWithLabel(label));
  for (const number of numbers) issues.push(await ask(() => forge.issue(number)));
  const closed = !isResumed && issues.find(({ state }) => state === "closed");
  if (closed) throw usage(`#${closed.number} is closed. Reopen it, and run this again.`);

  const batch: Required<Batch> = { requests: [], skipped: [] };
  for (const issue of issues) {
    const { name } = requestBasics(`issue-${issue.number}`, flags);
    const reason = !isResumed && (await reasonToSkip(issue, name, issues));
    if (reason) batch.skipped.push({ name, reason: `skipped, as ${reason}` });
    else batch.requests.push(await ask(() => issueRequest(forge, issue, flags)));
  }
  return isSeveral || batch.skipped.length > 0 ? batch : { requests: batch.requests };
}

/** Reads the pull request that `--from-pr` names, and fails unless work can go onto it. */
export async function openPullRequest(flags: RunFlags): Promise<Required<Omit<ForgeRequest, "issue">>> {
  const number = numberOf("--from-pr", flags.fromPr as string);
  const { forge, ask } = await connect(flags);
  const pullRequest = await ask(() => forge.pullRequest(number));
  const { state, headRemote, headBranch, isFromFork, mayPush } = pullRequest;
  if (state !== "open") throw usage(`#${number} is ${state}, so it takes no more work.`);
  if (!headRemote)
    throw usage(`The repository that #${number} came from is deleted, so its branch cannot be worked on.`);
  if (!isFromFork && headBranch === forge.defaultBranch)
    throw usage(`#${number} comes from ${headBranch}, the default branch, which a run never works on.`);
  if (flags.pr && !mayPush)
    throw usage(
      `You may not push to the branch of #${number}. Ask its author to allow edits by maintainers, or leave out --pr.`,
    );
  return { forge, pullRequest, publishes: flags.pr === true };
}

/** For a pull request that no run of this clone made. Its own head is the base, so only the new work is judged. */
export async function pullRequestRun(
  onForge: Required<Omit<ForgeRequest, "issue">>,
  flags: RunFlags,
): Promise<RunRequest> {
  const { number, headRemote: remote = "", headBranch, isFromFork } = onForge.pullRequest;
  const tip = await fetchBranch(repositoryAt(process.cwd()), { remote, branch: headBranch });
  if (!tip) throw usage(`The branch of #${number}, ${headBranch}, is gone.`);
  const basics = requestBasics(`pr-${number}`, flags);
  const plan = { ...NO_PLAN, title: `Feedback on pull request ${number}`, isUntrusted: true };
  return {
    ...basics,
    // A fork's branch may have any name, even that of one of the user's own.
    ...(!isFromFork && { branch: headBranch, isBranchGiven: true }),
    kind: "pull request",
    base: { name: `${remote}/${headBranch}`, tip, conflicts: [] },
    onForge,
    openSource: () => ({ read: async () => plan }),
  };
}
