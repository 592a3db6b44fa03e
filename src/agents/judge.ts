// The one judge, behind `domestique review` and the gate.
import { existsSync, realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { loadScanner } from "../secrets/scanner.ts";
import type { AnswerFormat } from "./answer.ts";
import type { Agent } from "./resolve.ts";
import { type AgentReply, type AgentRequest, runAgent } from "./run.ts";
import { type ReviewFinding, VERDICT_FORMAT, type Verdict } from "./verdict.ts";

/** Gives each finding its path from the top of `folder`. A file that is not there is no place to send anyone to. */
export function locateFindings(findings: ReviewFinding[], folder: string): ReviewFinding[] {
  const top = realpathSync.native(folder);
  return findings.map(({ summary, file, line }) => {
    const text = summary.replaceAll(`${top}/`, "");
    if (!file) return { summary: text, file: null, line: null };
    const paths = [file, file.replace(/^[ab]\//, "")].map((path) => relative(top, resolve(top, path)));
    const found = paths.find((path) => !path.startsWith("../") && existsSync(join(top, path)));
    if (!found)
      return { summary: `${text} (It names ${file}, which is not in the project now.)`, file: null, line: null };
    return { summary: text, file: found, line: Number.isInteger(line) && Number(line) > 0 ? line : null };
  });
}

/** A judge may be another vendor's model, so the secrets in its brief are masked. */
export function judgeWith<Answer>(
  agent: Agent,
  request: AgentRequest,
  format: AnswerFormat<Answer>,
): Promise<AgentReply<Answer>> {
  const brief = loadScanner(request.instructionsFrom ?? request.folder).mask(request.brief);
  return runAgent(agent, { ...request, brief }, format);
}

export async function judge(agent: Agent, request: AgentRequest): Promise<AgentReply<Verdict>> {
  const { answer, ...reply } = await judgeWith(agent, request, VERDICT_FORMAT);
  return answer
    ? { ...reply, answer: { ...answer, findings: locateFindings(answer.findings, request.folder) } }
    : reply;
}
