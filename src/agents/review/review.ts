// One review or second opinion outside a run, from the user's work tree to a checked answer.
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import * as z from "zod";
import type { Route } from "../../clients/client.ts";
import type { Spend } from "../../clients/headless-client.ts";
import { CLIENTS, type ClientId } from "../../clients/index.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { fillText } from "../../packs/texts.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { listed } from "../../platform/output.ts";
import { withTempFolder } from "../../platform/temp.ts";
import { MASK } from "../../secrets/scanner.ts";
import { type AnswerFormat, jsonAnswer } from "../answer.ts";
import { judge, judgeWith, locateFindings } from "../judge.ts";
import { agentProblems } from "../preflight.ts";
import { type Agent, resolveAgent } from "../resolve.ts";
import type { AgentReply, AgentRequest } from "../run.ts";
import { type ReviewFinding, type Verdict, verdictSchema } from "../verdict.ts";
import { type ChangedFile, changedFile, changedPaths, reviewFilter } from "./change.ts";
import { type Comparison, comparisonOf, pathsOf } from "./compared.ts";
import { copyForReview } from "./copy.ts";
import { patchOf, tooLarge } from "./patch.ts";
import { chooseReviewer } from "./reviewer.ts";
import { recordReviewed } from "./seen.ts";
import { outsidersText } from "./shared-files.ts";

const MAX_FILES = 5000;
const MAX_INLINE_PATCH = 200_000;
const MAX_LISTED_FILES = 200;
const PATCH_FILE = "change-under-review.diff";

const opinionSchema = z.object({
  opinion: z.string().describe("Your conclusion, the evidence for it, and what you would do next"),
  findings: verdictSchema.shape.findings,
});

/** An opinion decides nothing, so one in plain prose will do. */
const OPINION_FORMAT: AnswerFormat<z.output<typeof opinionSchema>> = {
  schema: opinionSchema,
  read(reply) {
    const answer = jsonAnswer(opinionSchema).read(reply).answer ?? { opinion: reply, findings: [] };
    return answer.opinion.trim() ? { answer } : { problem: "the answer is empty" };
  },
};

export interface OutsideReviewRequest extends Pick<AgentRequest, "timeoutMs" | "signal" | "onActivity"> {
  folder: string;
  reviewer?: ClientId;
  /** A commit, or a range of them. */
  base?: string;
  staged?: boolean;
  /** From `folder`. Only the change in them is reviewed. */
  paths: string[];
  focus?: string;
  ask?: string;
  /** Called just before the model is. */
  onStart?(review: Review): void;
}

/** Filled in as the review goes, so that one that fails can still say how far it got. */
export interface Review extends Route {
  status: "passed" | "findings" | "answered" | "none";
  reviewer: ClientId;
  sameVendor: boolean;
  /** Why there is no review. */
  reason?: string;
  verdict?: Verdict["verdict"];
  opinion?: string;
  evidence?: string;
  findings: ReviewFinding[];
  risks: string[];
  files: string[];
  leftOut: { path: string; why: string }[];
  /** Changed files that were shown with a credential masked. */
  masked: string[];
  spend?: Spend;
  warnings: string[];
}

/** The paths as git takes them. A mistyped one would otherwise shrink the review without a word. */
function pathspecsOf({ folder, paths }: OutsideReviewRequest, comparison: Comparison): string[] {
  return paths.map((typed) => {
    const pathspec = relative(comparison.top, resolve(folder, typed)) || ".";
    if (/^\.\.(?:\/|$)/.test(pathspec)) throw new UserError(`${typed} is outside this repository.`);
    if (pathsOf(comparison, true, [pathspec]).length + changedPaths(comparison, [pathspec]).size > 0) return pathspec;
    throw new UserError(`${typed} matches no file of the project. For a branch or a commit, use --base ${typed}.`);
  });
}

function noChange({ staged, base, paths }: OutsideReviewRequest, isAllLeftOut: boolean): UserError {
  const where = paths.length > 0 ? ` in ${listed(paths)}` : "";
  const cause = isAllLeftOut
    ? "every changed file is left out"
    : `there is no ${staged ? "staged " : ""}change to review${where}`;
  if (staged) return new UserError(`${cause}. Stage it with \`git add\`, or drop --staged.`);
  return new UserError(
    `${cause}. For work that is committed, pass --base with an earlier commit${base ? "" : ", such as HEAD~1"}.`,
  );
}

/** Makes the copy that the reviewer works in, and the brief. */
async function prepare(
  request: OutsideReviewRequest,
  review: Review,
  repo: Repository,
  scratch: string,
): Promise<{ copy: string; brief: string; shown: ChangedFile[] }> {
  const { folder, ask, focus = "", base, staged, paths } = request;
  const { top } = repo;
  const comparison = comparisonOf(top, request, scratch);
  const all = changedPaths(comparison);
  const chosen = paths.length > 0 ? changedPaths(comparison, pathspecsOf(request, comparison)) : all;
  if (chosen.size > MAX_FILES) throw tooLarge(`${MAX_FILES} files`);
  const filter = await reviewFilter(comparison, folder);
  const changed = [...all].map(([path, status]) => changedFile(comparison, filter, path, status));
  const asked = changed.filter(({ path }) => chosen.has(path));
  const wantsChange = !ask || base !== undefined || staged || paths.length > 0;
  const shown = wantsChange ? asked.filter(({ leftOut }) => !leftOut) : [];
  review.leftOut = asked.flatMap(({ path, leftOut }) => (leftOut ? [{ path, why: leftOut }] : []));
  review.files = shown.map(({ path }) => path);
  if (!ask && shown.length === 0) throw noChange(request, asked.length > 0);

  const patch = await patchOf(repo, comparison, filter, shown, scratch);
  const copy = join(scratch, "project");
  mkdirSync(copy);
  review.masked = copyForReview(comparison, filter, changed, copy).filter((path) => chosen.has(path));
  const isLong = patch.length > MAX_INLINE_PATCH;
  if (isLong) writeFileSync(join(copy, PATCH_FILE), filter.scanner.mask(patch));
  const more = shown.length > MAX_LISTED_FILES ? [`and ${shown.length - MAX_LISTED_FILES} more`] : [];
  const brief = await fillText("brief-outside", {
    question: ask ?? "",
    askedfrom: relative(top, folder),
    focus,
    mask: MASK,
    files: [...review.files.slice(0, MAX_LISTED_FILES), ...more].map((path) => `- ${path}`).join("\n"),
    partial: paths.length > 0 ? "yes" : "",
    diff: isLong ? "" : patch,
    difffile: isLong ? PATCH_FILE : "",
  });
  return { copy, brief, shown };
}

/** Notes what the launch cost and warned of, and returns its answer. */
function answerOf<Answer>(reply: AgentReply<Answer>, { executor, route }: Agent, review: Review): Answer {
  const { answer, failure, model, substitutedFor, spend, refused, warnings } = reply;
  Object.assign(review, { model: model ?? review.model, spend });
  review.warnings.push(...warnings);
  if (substitutedFor) review.warnings.push(`${executor} used ${model} in place of ${substitutedFor}.`);
  if (refused.length > 0) review.warnings.push(`The reviewer was refused: ${listed(refused)}.`);
  if (answer) return answer;
  const fix =
    failure?.kind === "model" ? ` Choose another: domestique models set ${executor}.reviewer MODEL --user` : "";
  throw new UserError(
    `${executor}.reviewer on ${route.model ?? "its default model"} failed: ${failure?.message}${fix}`,
  );
}

async function fillIn(review: Review, request: OutsideReviewRequest, scratch: string): Promise<void> {
  const { folder, timeoutMs, signal, onActivity } = request;
  const repository = findRepository(folder);
  if (!repository) throw new UserError("this folder is not in a git repository. Run it inside the repo in question.");
  const agent: Agent = { ...(await resolveAgent(folder, "reviewer", review.reviewer)), access: "read" };
  Object.assign(review, agent.route);
  const { copy, brief, shown } = await prepare(request, review, repository, scratch);
  const [problem] = await agentProblems([agent]);
  if (problem) throw new UserError(problem);
  if (review.sameVendor) {
    const { title } = CLIENTS[review.reviewer];
    review.warnings.push(`${title} is the only client installed, so the same vendor reviewed, in a fresh context.`);
  }

  request.onStart?.(review);
  const launch: AgentRequest = {
    ...{ folder: copy, brief, timeoutMs, signal, onActivity },
    sandbox: { settings: {}, hidden: [repository.top] },
    instructionsFrom: folder,
    instructions: "folder",
    filterInstructions: outsidersText,
  };
  if (request.ask) {
    const adviser = { ...agent, body: await fillText("adviser") };
    const { opinion, findings } = answerOf(await judgeWith(adviser, launch, OPINION_FORMAT), agent, review);
    Object.assign(review, { opinion, findings: locateFindings(findings, copy), status: "answered" });
    return;
  }
  const verdict = answerOf(await judge(agent, launch), agent, review);
  Object.assign(review, verdict, { status: verdict.verdict === "PASS" ? "passed" : "findings" });
  try {
    recordReviewed(repository, shown);
  } catch (error) {
    // A sandbox may keep .git read-only.
    review.warnings.push(`The review could not be recorded, so you may be reminded of it: ${errorMessage(error)}`);
  }
}

/** Never fails: whatever goes wrong is the reason for a status of `none`. */
export async function review(request: OutsideReviewRequest): Promise<Review> {
  const { client: reviewer, sameVendor } = request.reviewer
    ? { client: request.reviewer, sameVendor: false }
    : await chooseReviewer(request.folder);
  const result: Review = {
    status: "none",
    reviewer,
    sameVendor,
    findings: [],
    risks: [],
    files: [],
    leftOut: [],
    masked: [],
    warnings: [],
  };
  try {
    await withTempFolder((scratch) => fillIn(result, request, scratch));
  } catch (error) {
    result.reason = errorMessage(error);
  }
  return result;
}
