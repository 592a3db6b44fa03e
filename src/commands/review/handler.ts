import { realpathSync } from "node:fs";
import { LEFT_OUT } from "../../agents/review/changed.ts";
import { type Review, review } from "../../agents/review/review.ts";
import { otherVendor } from "../../agents/review/route.ts";
import { describeFinding } from "../../agents/verdict.ts";
import type { ClientId } from "../../clients/client.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { counted, print, printable, printJson, warn } from "../../platform/output.ts";
import { INTERRUPTS } from "../../platform/supervise.ts";

interface ReviewOptions {
  base?: string;
  ask?: string;
  reviewer?: ClientId;
  timeout: number;
  json?: boolean;
}

const EXIT_CODES: Record<Review["status"], number> = {
  passed: Exit.done,
  answered: Exit.done,
  none: Exit.failed,
  findings: Exit.findings,
};

function describe(result: Review): string[] {
  const { status, reviewer, model, reason, verdict, opinion, findings, files, leftOut, masked } = result;
  const by = [reviewer, model, files.length > 0 && counted(files.length, "file")].filter(Boolean).join(", ");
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
    ...named.map(({ path, why }) => `Left out: ${path} (${why})`),
    ...masked.map((path) => `Masked: what looks like a credential in ${path}`),
    ...(own > 0 ? [`Left out: ${counted(own, "file")} of ${LEFT_OUT.own}`] : []),
  ];
}

export async function runReview({ base, ask, reviewer, timeout, json }: ReviewOptions): Promise<number> {
  if (ask?.trim() === "") throw new UserError("--ask needs a question.", Exit.usage);
  const folder = realpathSync.native(process.cwd());
  const interruption = new AbortController();
  // The copy of the project has to be cleared away first.
  for (const signal of INTERRUPTS) process.once(signal, () => interruption.abort());
  const client = reviewer ?? otherVendor(folder);
  const result = await review({ folder, client, base, ask, timeoutMs: timeout * 1000, signal: interruption.signal });
  const exitCode = EXIT_CODES[result.status];
  if (json) printJson({ ...result, exitCode });
  else {
    print(printable(describe(result).join("\n")));
    for (const warning of result.warnings) warn(printable(warning));
  }
  return exitCode;
}
