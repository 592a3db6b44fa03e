import { realpathSync } from "node:fs";
import { LEFT_OUT } from "../../agents/review/change.ts";
import { type OutsideReviewRequest, type Review, review } from "../../agents/review/review.ts";
import { describeFinding } from "../../agents/verdict.ts";
import type { Spend } from "../../clients/headless-client.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { withInterrupts } from "../../platform/interrupts.ts";
import { counted, print, printable, printJson, warn } from "../../platform/output.ts";
import { reviewProgress } from "./progress.ts";

interface ReviewOptions extends Pick<OutsideReviewRequest, "base" | "staged" | "focus" | "ask" | "reviewer"> {
  timeout: number;
  json?: boolean;
}

const EXIT_CODES: Record<Review["status"], number> = {
  passed: Exit.done,
  answered: Exit.done,
  none: Exit.failed,
  findings: Exit.findings,
};

function describeReviewer({ reviewer, model, files, sameVendor }: Review): string {
  return [reviewer, model, files.length > 0 && counted(files.length, "file"), sameVendor && "same vendor"]
    .filter(Boolean)
    .join(", ");
}

/** Only some clients give a price. */
function describeCost({ inputTokens, outputTokens, costUsd }: Spend, seconds: number): string {
  const price = costUsd ? `$${costUsd.toFixed(costUsd < 0.01 ? 4 : 2)}, ` : "";
  const [input, output] = [inputTokens, outputTokens].map((count) => count.toLocaleString("en-US"));
  return `Cost: ${price}${input} tokens in, ${output} out, ${seconds} s`;
}

function describe(result: Review, seconds: number): string[] {
  const { status, reason, verdict, opinion, findings, risks, leftOut, masked, spend } = result;
  const by = describeReviewer(result);
  const headline = {
    passed: `review: passed (${by})`,
    findings: `review: ${verdict}, ${counted(findings.length, "finding")} (${by})`,
    answered: `second opinion (${by}):\n\n${opinion}`,
    none: `review: none: ${reason}`,
  }[status];
  const named = leftOut.filter(({ why }) => why !== LEFT_OUT.own);
  const own = leftOut.length - named.length;
  return [
    headline,
    ...findings.map((finding) => `- ${describeFinding(finding)}`),
    ...risks.map((risk) => `Risk: ${risk}`),
    ...named.map(({ path, why }) => `Left out: ${path} (${why})`),
    ...masked.map((path) => `Masked: what looks like a credential in ${path}`),
    ...(own > 0 ? [`Left out: ${counted(own, "file")} of ${LEFT_OUT.own}`] : []),
    ...(spend?.inputTokens ? [describeCost(spend, seconds)] : []),
  ];
}

function checkUsage({ ask, focus, base, staged }: ReviewOptions): void {
  if (ask?.trim() === "") throw new UserError("--ask needs a question.", Exit.usage);
  if (focus?.trim() === "") throw new UserError("--focus needs a subject.", Exit.usage);
  if (base?.trim() === "") throw new UserError("--base needs a branch, a tag or a commit id.", Exit.usage);
  if (staged && base?.includes(".."))
    throw new UserError("A range holds only commits. Drop it or --staged.", Exit.usage);
}

export async function runReview(paths: string[], options: ReviewOptions): Promise<number> {
  checkUsage(options);
  const progress = await reviewProgress();
  const startedAt = Date.now();
  const result = await withInterrupts((signal) =>
    review({
      ...options,
      folder: realpathSync.native(process.cwd()),
      paths,
      timeoutMs: options.timeout * 1000,
      signal,
      onStart: (started) => progress.start(`${options.ask ? "Asking" : "Reviewing"} (${describeReviewer(started)})`),
      onActivity: progress.show,
    }),
  );
  progress.stop();
  const exitCode = EXIT_CODES[result.status];
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  if (options.json) printJson({ ...result, seconds, exitCode });
  else {
    print(printable(describe(result, seconds).join("\n")));
    for (const warning of result.warnings) warn(printable(warning));
  }
  return exitCode;
}
