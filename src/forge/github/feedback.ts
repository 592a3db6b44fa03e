// What reviewers ask of a pull request, and our replies.
//
// Each reply ends with a hidden marker: its key, the thread that it answers, and the time of the last comment that it
// had read. So GitHub itself records what is answered, and a comment that came in during the work is not lost.
import { UserError } from "../../platform/errors.ts";
import type { ReviewComments, ReviewThread } from "../forge.ts";
import { postableWithin, untrustedText, visibleCharacters } from "../text.ts";
import { type Connection, type PagedField, page } from "./api.ts";
import { MAX_POSTED_LENGTH } from "./description.ts";
import { type GitHubClone, numbered } from "./repository.ts";

interface CommentNode {
  /** Null for a deleted account. */
  author: { __typename: string; login: string } | null;
  body: string;
  url: string;
  /** Null only for a draft. */
  publishedAt: string | null;
  isMinimized: boolean;
  viewerDidAuthor: boolean;
  /** PENDING for the user's own drafts. */
  state?: string;
  diffHunk?: string;
  /** This is the real permission, which GitHub tells even those who have none. A MEMBER may well be read-only. */
  pullRequestReview?: { authorCanPushToRepository: boolean } | null;
}

type ReviewNode = CommentNode & { id: string; authorCanPushToRepository: boolean };

interface ThreadNode {
  id: string;
  isResolved: boolean;
  isOutdated: boolean;
  path: string;
  line: number | null;
  originalLine: number | null;
  comments: Connection<CommentNode>;
}

const COMMENT = "author { __typename login } body url publishedAt isMinimized viewerDidAuthor";
const THREAD_COMMENTS: PagedField<"comments", CommentNode> = {
  on: "PullRequestReviewThread",
  name: "comments",
  fields: `${COMMENT} state diffHunk pullRequestReview { authorCanPushToRepository }`,
  size: 50,
};
const THREADS: PagedField<"reviewThreads", ThreadNode> = {
  on: "PullRequest",
  name: "reviewThreads",
  fields: `id isResolved isOutdated path line originalLine ${page(THREAD_COMMENTS)}`,
  size: 50,
};
/** Each reviewer's last approval or request for changes. */
const REVIEWS: PagedField<"latestOpinionatedReviews", ReviewNode> = {
  on: "PullRequest",
  name: "latestOpinionatedReviews",
  fields: `id state authorCanPushToRepository ${COMMENT}`,
};
/** A review's text has no thread, so a reply to it goes here. */
const CONVERSATION: PagedField<"comments", CommentNode> = { on: "PullRequest", name: "comments", fields: COMMENT };

interface Marker {
  key: string;
  thread: string;
  asOf: string;
}

const isBot = ({ author }: CommentNode): boolean => author?.__typename === "Bot";
const mayPush = ({ pullRequestReview }: CommentNode): boolean => !!pullRequestReview?.authorCanPushToRepository;

/** Set if the comment is a reply of ours: from this login, a teammate's, or a workflow's. Anyone can type a marker. */
function markerOf(comment: CommentNode): Marker | undefined {
  const [, key, thread, asOf] = /\n<!-- domestique reply (\S*) to (\S+) as of (\S+) -->\s*$/.exec(comment.body) ?? [];
  const isBelieved = comment.viewerDidAuthor || mayPush(comment) || isBot(comment);
  return key !== undefined && thread && asOf && isBelieved ? { key, thread, asOf } : undefined;
}

/** A thread with every comment that GitHub has of it. */
type Discussion = Pick<ReviewThread, "id" | "place"> & { comments: CommentNode[] };

async function discussionsOn(clone: GitHubClone, number: number): Promise<Discussion[]> {
  const { api } = clone;
  const found = await numbered<{
    id: string;
    reviewThreads: Connection<ThreadNode>;
    latestOpinionatedReviews: Connection<ReviewNode> | null;
    comments: Connection<CommentNode>;
  }>(clone, "PullRequest", number, `id ${page(THREADS)} ${page(REVIEWS)} ${page(CONVERSATION)}`);

  const reviews = (await api.all(REVIEWS, found)).filter(({ state }) => state === "CHANGES_REQUESTED");
  const conversation = reviews.length > 0 ? await api.all(CONVERSATION, found) : [];
  const discussions: Discussion[] = reviews.map((review) => ({
    id: review.id,
    comments: [
      { ...review, pullRequestReview: review },
      ...conversation.filter((it) => markerOf(it)?.thread === review.id),
    ],
  }));
  for (const thread of await api.all(THREADS, found)) {
    if (thread.isResolved) continue;
    const { id, path, line, originalLine, isOutdated } = thread;
    const comments = await api.all(THREAD_COMMENTS, thread);
    const diffHunk = visibleCharacters(comments[0]?.diffHunk ?? "");
    discussions.push({
      id,
      comments,
      place: { file: path, line: line ?? originalLine ?? undefined, diffHunk, isOutdated },
    });
  }
  return discussions;
}

export async function feedbackOn(clone: GitHubClone, pullRequest: number, bots: string[]): Promise<ReviewComments> {
  const plain = (login = ""): string => login.toLowerCase().replace(/\[bot\]$/, "");
  const isTrusted = (comment: CommentNode): boolean =>
    isBot(comment) ? bots.map(plain).includes(plain(comment.author?.login)) : mayPush(comment);
  const feedback: ReviewComments = { threads: [], leftOut: 0 };
  for (const { id, place, comments: all } of await discussionsOn(clone, pullRequest)) {
    const markers = all.flatMap((comment) => markerOf(comment) ?? []);
    const isUnanswered = (comment: CommentNode): boolean =>
      !markerOf(comment) && markers.every(({ asOf }) => (comment.publishedAt ?? "") > asOf);
    const shown = all
      .filter(({ state, isMinimized }) => state !== "PENDING" && !isMinimized)
      .map((comment) => ({ comment, body: untrustedText(comment.body) }))
      .filter(({ body }) => body);
    feedback.leftOut += shown.filter(({ comment }) => isUnanswered(comment) && !isTrusted(comment)).length;

    const kept = shown.filter(({ comment }) => isTrusted(comment) || (comment.viewerDidAuthor && markerOf(comment)));
    const unanswered = kept.map(({ comment }) => comment).filter(isUnanswered);
    if (!unanswered[0]) continue;
    const times = unanswered.map(({ publishedAt }) => publishedAt);
    feedback.threads.push({
      id,
      pullRequest,
      url: unanswered[0].url,
      place,
      comments: kept.map(({ comment, body }) => ({
        author: comment.author?.login ?? "",
        body,
        isOurs: !!markerOf(comment),
      })),
      asOf: times.sort().at(-1) as string,
    });
  }
  return feedback;
}

function isPosted(comments: CommentNode[], { id }: ReviewThread, key: string): boolean {
  return comments.map(markerOf).some((marker) => marker?.thread === id && marker.key === encodeURIComponent(key));
}

function replyBody({ id, asOf }: ReviewThread, text: string, key: string): string {
  const marker = `<!-- domestique reply ${encodeURIComponent(key)} to ${id} as of ${asOf} -->`;
  return `${postableWithin(text.trimEnd(), MAX_POSTED_LENGTH - marker.length)}\n\n${marker}`;
}

type WithComments = { id: string; comments: Connection<CommentNode> };

async function replyToReview(clone: GitHubClone, review: ReviewThread, text: string, key: string): Promise<void> {
  const found = await numbered<WithComments>(clone, "PullRequest", review.pullRequest, `id ${page(CONVERSATION)}`);
  if (isPosted(await clone.api.all(CONVERSATION, found), review, key)) return;
  const body = `On [this review](${review.url}):\n\n${replyBody(review, text, key)}`;
  await clone.api.mutate("addComment", { subjectId: found.id, body });
}

async function replyInThread({ api }: GitHubClone, thread: ReviewThread, text: string, key: string): Promise<void> {
  type Found = { node: (WithComments & { pullRequest: { pending: { totalCount: number } } }) | null };
  // A pending review is visible only to its author.
  const fields = `id ${page(THREAD_COMMENTS)} pullRequest { pending: reviews(states: PENDING, first: 1) { totalCount } }`;
  const query = `query($id: ID!) { node(id: $id) { ... on PullRequestReviewThread { ${fields} } } }`;
  const { node } = await api.query<Found>(query, { id: thread.id });
  // Nobody waits for a reply in a thread that was deleted.
  if (!node || isPosted(await api.all(THREAD_COMMENTS, node), thread, key)) return;
  if (node.pullRequest.pending.totalCount > 0) {
    throw new UserError(
      `You have a pending review on #${thread.pullRequest}, and GitHub would hide a reply in it. Submit or discard that review, then run this again.`,
    );
  }
  const input = { pullRequestReviewThreadId: thread.id, body: replyBody(thread, text, key) };
  await api.mutate("addPullRequestReviewThreadReply", input);
}

export function reply(clone: GitHubClone, thread: ReviewThread, text: string, key: string): Promise<void> {
  return (thread.place ? replyInThread : replyToReview)(clone, thread, text, key);
}
