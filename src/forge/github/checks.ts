// What CI says of one commit.
//
// GitHub has commit statuses, and check runs in suites. Each run of an Actions workflow is a suite, with a check run for
// each job. Suites are read because the summary that GitHub offers lacks a workflow whose jobs have not been created yet.
import { stripVTControlCharacters } from "node:util";
import type { CiCheck } from "../forge.ts";
import { untrustedText, visibleCharacters } from "../text.ts";
import { type Connection, type PagedField, page } from "./api.ts";
import { type GitHubClone, queryRepository } from "./repository.ts";

/** `conclusion` is null until the status is COMPLETED. */
interface Progress {
  status: string;
  conclusion: string | null;
}

interface RunNode extends Progress {
  databaseId: number;
  name: string;
  permalink: string;
  title: string | null;
  summary: string | null;
}

interface SuiteNode extends Progress {
  id: string;
  databaseId: number;
  workflowRun: { event: string; url: string; workflow: { id: string; name: string } } | null;
  checkRuns: Connection<RunNode> | null;
}
type Suite = SuiteNode & { runs: RunNode[] };

interface StatusNode {
  context: string;
  state: string;
  description: string | null;
  targetUrl: string | null;
}

const RUNS: PagedField<"checkRuns", RunNode> = {
  on: "CheckSuite",
  name: "checkRuns",
  // A job that was run again counts by its last attempt.
  filter: "filterBy: { checkType: LATEST }",
  fields: "databaseId name status conclusion permalink title summary",
};
const SUITES: PagedField<"checkSuites", SuiteNode> = {
  on: "Commit",
  name: "checkSuites",
  fields: `id databaseId status conclusion workflowRun { event url workflow { id name } } ${page(RUNS)}`,
  size: 50,
};

type Result = Pick<CiCheck, "state" | "noVerdict">;

/** By a run's conclusion or a status's state. Any other is a failure, so that a word we do not know never passes. */
const RESULTS: Record<string, Result> = {
  SUCCESS: { state: "passed" },
  NEUTRAL: { state: "passed" },
  PENDING: { state: "pending" },
  EXPECTED: { state: "pending" },
  CANCELLED: { state: "failed", noVerdict: "was cancelled" },
  STALE: { state: "failed", noVerdict: "was cancelled" },
  ACTION_REQUIRED: { state: "failed", noVerdict: "needs a person's action" },
  STARTUP_FAILURE: { state: "failed", noVerdict: "could not start" },
};

const resultOf = (word: string): Result => RESULTS[word] ?? { state: "failed" };
const wordOf = ({ status, conclusion }: Progress): string => (status === "COMPLETED" && conclusion) || "PENDING";
const foundFault = ({ state, noVerdict }: Result): boolean => state === "failed" && !noVerdict;

/** A workflow runs anew on the same commit, say when a draft is marked ready. The last run that did its work counts. */
function currentSuites(suites: Suite[]): Suite[] {
  const didWork = (suite: Suite): number => Number(!["SKIPPED", "CANCELLED"].includes(wordOf(suite)));
  const keyOf = ({ id, workflowRun: run }: Suite): string => (run ? `${run.workflow.id} ${run.event}` : id);
  const bestLast = suites.toSorted((a, b) => didWork(a) - didWork(b) || a.databaseId - b.databaseId);
  return [...new Map(bestLast.map((suite) => [keyOf(suite), suite])).values()];
}

function checksIn(suite: Suite): CiCheck[] {
  const { workflowRun } = suite;
  // What was skipped shows nothing, so a commit on which all was skipped has no checks.
  const checks = suite.runs
    .filter((run) => wordOf(run) !== "SKIPPED")
    .map((run) => ({
      name: workflowRun ? `${workflowRun.workflow.name} / ${run.name}` : run.name,
      ...resultOf(wordOf(run)),
      url: run.permalink,
      summary: [run.title, run.summary].filter(Boolean).join("\n\n"),
      logId: workflowRun ? run.databaseId : undefined,
    }));
  // Every installed app gets a suite, which stays queued for ever if the app runs nothing.
  if (!workflowRun) return checks;

  const whole = resultOf(wordOf(suite));
  const jobsSayLess =
    whole.state !== "passed" && wordOf(suite) !== "SKIPPED" && !checks.some(({ state }) => state === whole.state);
  if (jobsSayLess) {
    const { workflow, url } = workflowRun;
    const noVerdict = foundFault(whole) ? "could not start" : whole.noVerdict;
    return [...checks, { name: workflow.name, state: whole.state, noVerdict, url, summary: "" }];
  }
  // A matrix cancels its other jobs when one fails.
  return checks.some(foundFault) ? checks.filter(({ noVerdict }) => noVerdict !== "was cancelled") : checks;
}

/** A job may run for both the push and the pull request. The higher of the two speaks for both. */
function weightOf(check: CiCheck): number {
  if (check.state === "pending") return 3;
  if (foundFault(check)) return 2;
  return check.state === "passed" ? 1 : 0;
}

const MAX_LOG_LENGTH = 12_000;
const MAX_SUMMARY_LENGTH = 2000;
const MAX_FAILED_STEPS = 3;

export async function checksOf({ api, base }: GitHubClone, commit: string): Promise<CiCheck[]> {
  type Found = {
    object: { id: string; checkSuites: Connection<SuiteNode>; status: { contexts: StatusNode[] } | null } | null;
  };
  const fields = `id ${page(SUITES)} status { contexts { context state description targetUrl } }`;
  const query = `object(expression: $text) { ... on Commit { ${fields} } }`;
  const found = (await queryRepository<Found>(api, base.nameWithOwner, query, { text: commit }))?.object;
  // GitHub may not know yet of a commit that was just pushed.
  if (!found) return [];
  const suites: Suite[] = [];
  for (const suite of await api.all(SUITES, found)) suites.push({ ...suite, runs: await api.all(RUNS, suite) });
  const statuses = (found.status?.contexts ?? []).map(({ context, state, description, targetUrl }) => ({
    name: context,
    ...resultOf(state),
    url: targetUrl ?? undefined,
    summary: description ?? "",
  }));
  const checks = [...currentSuites(suites).flatMap(checksIn), ...statuses]
    .map((check) => ({
      ...check,
      name: visibleCharacters(check.name),
      summary: untrustedText(check.summary).slice(0, MAX_SUMMARY_LENGTH),
    }))
    .sort((a, b) => weightOf(a) - weightOf(b));
  return [...new Map(checks.map((check) => [check.name, check])).values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm;
const STEP_START = /^(?=##\[group\]Run |Post job cleanup\.)/m;

/** A step's first line, which names its command, and as much of its end as fits. */
function endOfStep(step: string, most: number): string {
  // A progress bar draws over its own line.
  const lines = stripVTControlCharacters(step)
    .split(/\r?\n/)
    .map((line) => line.slice(line.trimEnd().lastIndexOf("\r") + 1))
    .filter((line) => line !== "##[endgroup]");
  const text = visibleCharacters(lines.join("\n").replace(/^##\[group\]/gm, "")).trim();
  if (text.length <= most) return text;
  const opening = `${text.slice(0, 200).split("\n")[0]}\n…\n`;
  return opening + text.slice(opening.length - most).replace(/^.{0,200}\n/, "");
}

/** The end of each step that reported an error in an Actions job's log, or else the end of the log. */
export function failedSteps(log: string): string {
  const text = log.replace(TIMESTAMP, "");
  const failed = text.split(STEP_START).filter((step) => /^##\[error\]/m.test(step));
  // The first failure is the likeliest cause of the others.
  const steps = failed.length > 0 ? failed.slice(0, MAX_FAILED_STEPS) : [text];
  return steps.map((step) => endOfStep(step, Math.floor(MAX_LOG_LENGTH / steps.length) - 2)).join("\n\n");
}

export async function failureLog({ api, base }: GitHubClone, { logId, summary }: CiCheck): Promise<string> {
  const log = logId && (await api.download(`repos/${base.nameWithOwner}/actions/jobs/${logId}/logs`));
  return (log && failedSteps(log)) || summary;
}
