// One outside review or second opinion, from the work tree to a checked answer.
import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import type * as z from "zod";
import type { ClientId, Route } from "../../clients/client.ts";
import type { Spend } from "../../clients/headless-client.ts";
import { findRepository } from "../../git/repository.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { jsonAnswer } from "../answer.ts";
import { launchProblem } from "../launch.ts";
import { runAgent } from "../run.ts";
import { type Verdict, verdictSchema } from "../verdict.ts";
import { baseOf, type ChangedFile, changedFiles } from "./changed.ts";
import { copyForReview } from "./copy.ts";
import { patchOf, tooLarge } from "./patch.ts";
import { ADVISER, changePrompt, longChangePrompt, opinionSchema, questionPrompt, REVIEWER } from "./prompts.ts";
import { reviewerRoute } from "./route.ts";
import { recordReviewed } from "./seen.ts";
import { outsidersText } from "./shared-files.ts";

const MAX_FILES = 5000;
const MAX_INLINE_PATCH = 200_000;
const PATCH_FILE = "change-under-review.diff";

export interface ReviewRequest {
  folder: string;
  client: ClientId;
  base?: string;
  ask?: string;
  timeoutMs: number;
  signal: AbortSignal;
}

/** Filled in as the review goes, so that one that fails can still say how far it got. */
export interface Review extends Route {
  status: "passed" | "findings" | "answered" | "none";
  reviewer: ClientId;
  /** Why there is no review. */
  reason?: string;
  verdict?: Verdict["verdict"];
  opinion?: string;
  findings: Verdict["findings"];
  files: string[];
  leftOut: { path: string; why: string }[];
  /** Changed files that were shown with a credential masked. */
  masked: string[];
  spend?: Spend;
  warnings: string[];
}

function listChange(top: string, base: string): ChangedFile[] {
  const files: ChangedFile[] = [];
  for (const file of changedFiles(top, base)) if (files.push(file) > MAX_FILES) throw tooLarge(`${MAX_FILES} files`);
  return files;
}

/** A place that does not exist is no place to send the user to. */
function located(findings: Verdict["findings"], copy: string): Verdict["findings"] {
  return findings.map(({ summary, file, line }) => {
    const text = summary.replaceAll(`${copy}/`, "");
    if (!file) return { summary: text, file: null, line: null };
    const paths = [file, file.replace(/^[ab]\//, "")].map((path) => relative(copy, resolve(copy, path)));
    const found = paths.find((path) => !path.startsWith("../") && existsSync(join(copy, path)));
    if (!found)
      return { summary: `${text} (It names ${file}, which is not in the project now.)`, file: null, line: null };
    return { summary: text, file: found, line: Number.isInteger(line) && Number(line) > 0 ? line : null };
  });
}

async function consult<Answer extends Pick<Verdict, "findings">>(
  { client, timeoutMs, signal }: ReviewRequest,
  review: Review,
  { copy, role, prompt }: { copy: string; role: string; prompt: string },
  schema: z.ZodType<Answer>,
): Promise<Answer> {
  const route = { model: review.model, effort: review.effort };
  const { answer, failure, model, substitutedFor, spend } = await runAgent(
    { role: "reviewer", executor: client, command: "", access: "read", body: role, route },
    { folder: copy, brief: prompt, timeoutMs, signal, sandbox: { settings: {} }, filterInstructions: outsidersText },
    jsonAnswer(schema),
  );
  Object.assign(review, { model: model ?? review.model, spend });
  if (substitutedFor) review.warnings.push(`${client} used ${model} in place of ${substitutedFor}.`);
  if (answer) return { ...answer, findings: located(answer.findings, copy) };
  const fix = failure?.kind === "model" ? ` Choose another: domestique models set ${client}.reviewer MODEL --user` : "";
  throw new UserError(`${client}.reviewer on ${route.model ?? "its default model"} failed: ${failure?.message}${fix}`);
}

async function carryOut(request: ReviewRequest, review: Review, copy: string): Promise<void> {
  const { folder, client, ask } = request;
  Object.assign(review, reviewerRoute(folder, client));
  const repository = findRepository(folder);
  if (!repository) throw new UserError("this folder is not in a git repository. Run it inside the repo in question.");
  const { top } = repository;
  const base = baseOf(top, request.base);
  const changed = listChange(top, base);
  review.leftOut = changed.flatMap(({ path, leftOut }) => (leftOut ? [{ path, why: leftOut }] : []));
  const shown = ask ? [] : changed.filter(({ leftOut }) => !leftOut);
  review.files = shown.map(({ path }) => path);
  if (!ask && shown.length === 0) {
    const cause = changed.length > 0 ? "every changed file is left out" : "there is no change to review";
    throw new UserError(`${cause}. For work that is committed, pass --base with an earlier commit.`);
  }
  const problem = await launchProblem(client);
  if (problem) throw new UserError(problem);

  const patch = patchOf(top, base, shown);
  review.masked = copyForReview(top, base, changed, copy);
  if (ask) {
    const prompt = questionPrompt(ask, relative(top, folder));
    const answer = await consult(request, review, { copy, role: ADVISER, prompt }, opinionSchema);
    if (!answer.opinion.trim()) throw new UserError(`${client} gave an empty answer. Run this again.`);
    Object.assign(review, answer, { status: "answered" });
    return;
  }
  const isLong = patch.length > MAX_INLINE_PATCH;
  if (isLong) writeFileSync(join(copy, PATCH_FILE), patch);
  const prompt = isLong ? longChangePrompt(PATCH_FILE) : changePrompt(patch);
  const { verdict, findings } = await consult(request, review, { copy, role: REVIEWER, prompt }, verdictSchema);
  if (verdict !== "PASS" && findings.length === 0)
    throw new UserError(`${client} said ${verdict}, but gave no finding. Run this again.`);
  Object.assign(review, { verdict, findings, status: verdict === "PASS" ? "passed" : "findings" });
  try {
    recordReviewed(repository, shown);
  } catch (error) {
    // A sandbox may keep .git read-only.
    review.warnings.push(`The review could not be recorded, so you may be reminded of it: ${errorMessage(error)}`);
  }
}

/** Never fails: whatever goes wrong is the reason for a status of `none`. */
export async function review(request: ReviewRequest): Promise<Review> {
  const result: Review = {
    status: "none",
    reviewer: request.client,
    findings: [],
    files: [],
    leftOut: [],
    masked: [],
    warnings: [],
  };
  let scratch: string | undefined;
  try {
    scratch = realpathSync.native(mkdtempSync(join(tmpdir(), "review-")));
    await carryOut(request, result, join(scratch, "project"));
  } catch (error) {
    result.reason = errorMessage(error);
  } finally {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
  return result;
}
