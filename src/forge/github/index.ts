import pLimit from "p-limit";
import type { Forge } from "../forge.ts";
import { checksOf, failureLog } from "./checks.ts";
import { feedbackOn, reply } from "./feedback.ts";
import { issue, issuesWithLabel } from "./issues.ts";
import { openPullRequest, pullRequest, pullRequestOf } from "./pull-requests.ts";
import { openClone } from "./repository.ts";

/** Finds the repository from the git remotes of `folder`, and fails unless gh can reach it. */
export async function openGitHub(folder: string): Promise<Forge> {
  const clone = await openClone(folder);
  // GitHub asks for one write at a time. It also lets each write see those before it, and so not repeat them.
  const inTurn = pLimit(1);
  return {
    repository: clone.base.nameWithOwner,
    defaultBranch: clone.defaultBranch,
    fetchRemote: clone.remoteFor(clone.base.nameWithOwner),
    pushRemote: () => clone.pushTarget().remote,
    issue: (number) => issue(clone, number),
    issuesWithLabel: (label) => issuesWithLabel(clone, label),
    pullRequest: (number) => pullRequest(clone, number),
    pullRequestOf: (branch) => pullRequestOf(clone, branch),
    openPullRequest: (wanted) => inTurn(() => openPullRequest(clone, wanted)),
    checksOf: (commit) => checksOf(clone, commit),
    failureLog: (check) => failureLog(clone, check),
    feedbackOn: (number, bots) => feedbackOn(clone, number, bots),
    reply: (thread, text, key) => inTurn(() => reply(clone, thread, text, key)),
  };
}
