// All that the engine knows of the site that holds issues and pull requests. It has no way to merge or push.
//
// Text that comes in has been through `untrustedText`, and text that goes out is put through `postable`. A call fails
// with `ForgeUnavailable` if waiting will help, and otherwise with a `UserError`. Any call may be made again.

export { ForgeUnavailable } from "./github/api.ts";
export { openGitHub as openForge } from "./github/index.ts";

export interface Forge {
  /** `OWNER/NAME` of the repository that has the issues and pull requests. For a fork, that is its upstream. */
  repository: string;
  defaultBranch: string;
  /** Where git fetches that repository from: a remote's name, or a URL if it has none. */
  fetchRemote: string;
  /** The remote that takes the user's branches. Fails if they may push to none. */
  pushRemote(): string;

  issue(number: number): Promise<Issue>;
  /** The open ones, oldest first. Fails if there is no such label. */
  issuesWithLabel(label: string): Promise<Issue[]>;

  pullRequest(number: number): Promise<PullRequest>;
  /** The open pull request from this branch of the push remote, or else the latest one. */
  pullRequestOf(branch: string): Promise<PullRequest | undefined>;
  /** If the head has an open one already, that is updated. It keeps its base, and whatever a person wrote in it. */
  openPullRequest(wanted: NewPullRequest): Promise<PullRequest>;

  /** Empty if nothing has run on that commit. While any is pending, the others may still be run again. */
  checksOf(commit: string): Promise<CiCheck[]>;
  /** The end of what the failed steps printed, or the check's summary if the forge has no log of it. */
  failureLog(check: CiCheck): Promise<string>;

  /** `bots` are the names of the apps to listen to, with or without `[bot]`. */
  feedbackOn(pullRequest: number, bots: string[]): Promise<ReviewComments>;
  /** Does nothing if the thread has a reply with this `key` already. */
  reply(thread: ReviewThread, text: string, key: string): Promise<void>;
}

/** An issue as another one lists it. It may be in another repository. */
export interface LinkedIssue {
  repository: string;
  number: number;
  title: string;
  state: "open" | "closed";
  url: string;
}

export interface Issue extends LinkedIssue {
  body: string;
  parent?: LinkedIssue;
  subIssues: (LinkedIssue & { body: string })[];
  openBlockers: LinkedIssue[];
  /** One that will close it. */
  openPullRequest?: { number: number; url: string };
}

export interface PullRequest {
  number: number;
  state: "open" | "closed" | "merged";
  isDraft: boolean;
  url: string;
  baseBranch: string;
  headBranch: string;
  headCommit: string;
  /** Where git finds the head branch: a remote's name, or a URL. Undefined if its repository was deleted. */
  headRemote?: string;
  isFromFork: boolean;
  /** Whether the user may push to the head branch. A branch's own protection can still refuse. */
  mayPush: boolean;
}

export interface NewPullRequest {
  /** A branch that the push remote has. */
  head: string;
  base: string;
  title: string;
  /** It is cut if it is too long. `Closes #1` in it closes nothing. */
  body: string;
  /** The issues that get a `Closes #N` line. */
  closes: number[];
  isDraft: boolean;
}

export interface CiCheck {
  /** Such as `CI / test (20)`. It is the same on every commit, and no two checks of a commit share it. */
  name: string;
  state: "pending" | "passed" | "failed";
  /** Set if it failed with no verdict on the code, so that there is nothing to repair. */
  noVerdict?: "was cancelled" | "needs a person's action" | "could not start";
  url?: string;
  summary: string;
  /** The forge's id of its log. */
  logId?: number;
}

export interface ReviewComments {
  /** Those that are unresolved, and that we have not answered. */
  threads: ReviewThread[];
  /** How many comments were left out, since their authors have no write access and are not listed bots. */
  leftOut: number;
}

/** Plain data, which a run can keep in its log and reply to later. */
export interface ReviewThread {
  id: string;
  pullRequest: number;
  url: string;
  /** Undefined for the text of a review that requests changes. `line` is undefined for a comment on a whole file. */
  place?: { file: string; line?: number; diffHunk: string; isOutdated: boolean };
  /** Oldest first, with our earlier replies. */
  comments: { author: string; body: string; isOurs: boolean }[];
  /** When the last of those was posted. A reply answers no comment that came later. */
  asOf: string;
}
