// Reads the records of a run that 2.0.0 (format 2) or 1.0.0 (format 1) started, both in the shape of format 2.
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Spend } from "../clients/headless-client.ts";
import { digest } from "../git/fingerprint.ts";
import { ignoring, UserError } from "../platform/errors.ts";
import { readIfExists } from "../platform/files.ts";
import { parseJson } from "../text/json.ts";
import { formatPlan } from "../trackers/index.ts";

type WorkerStatus = "no_status" | "running" | "ok" | "failed" | "timed_out" | "killed";

interface OldAttempt {
  status: WorkerStatus;
  reason: string | null;
  changed_paths: string[];
  branch: string | null;
}

interface OldRecord extends OldAttempt {
  slice_id: string;
  title: string;
  /** Null matches any text. */
  spec_sha: string | null;
  executor: string;
  model: string | null;
  state: string;
  commit_sha: string | null;
  attempts: number;
  first_attempt?: OldAttempt;
  summary?: string;
  question?: string;
  gate?: { checks: string[]; reviewed: boolean };
  verdicts: { verdict: string }[];
  follow_ups: string[];
  filed?: string[];
  /** Format 1's name for `filed`. */
  filed_beads?: string[];
  seconds: number;
  started_at?: string;
  ended_at?: string;
}

type OldChanges = { path: string; mode: string; oid: string }[];

interface OldProgress {
  start: string;
  changes: OldChanges;
  attempt: number;
  failures?: number;
  clashes?: number;
  interruptions?: number;
  isWorking?: boolean;
  isWorked?: boolean;
  isApproved?: boolean;
  feedback?: string;
  conflicts?: string[];
  reviewed?: { changes: OldChanges; findings: string };
  /** Format 1 names the next step in place of the three flags. */
  next?: string;
}

export interface OldTask {
  record: OldRecord;
  progress?: OldProgress;
  answers: { question: string; answer: string }[];
}

interface OldManifest {
  title: string;
  goal: string;
  base_commit: string;
  executor: string;
  outcome: "running" | "finished" | "failed" | "blocked" | "stopped";
  stop_reason: string | null;
  exit_code: number | null;
  checks: string[];
  lints?: string[];
  slices: OldRecord[];
  integration: {
    branch: string;
    commits: { sha: string; subject: string }[];
    conflicts: string[];
    oracle: { command: string; exit_code: number | null; passed: boolean; log_path: string } | null;
  };
  warnings?: string[];
  next_commands: string[];
}

interface OldRepair {
  id: string;
  title: string;
  spec: string;
  hash: string;
  scope: string[];
  forbidden: string[];
  allowEmpty: boolean;
  after: string[];
}

interface OldRound<Repair = OldRepair> {
  tip: string;
  criteria: { id: string; criterion: string; passed: boolean; evidence: string }[];
  repair?: Repair;
}

/** A task in the job of a format 1 spec. */
interface OldSlice {
  slice_id: string;
  spec: string;
  files_in_scope?: string[];
  forbidden_paths?: string[];
  depends_on?: string[];
}

export interface OldRun {
  manifest: OldManifest;
  state: {
    origin: string;
    baseRef?: string;
    command?: { cwd: string; target?: string; flags: Record<string, unknown>; input?: string };
    plan?: string;
    unfinishedSince?: string;
  };
  tasks: Map<string, OldTask>;
  calls: { task: string; launch?: string; refund?: string; spend?: Spend }[];
  rounds: OldRound[];
  claims?: unknown;
  updatedAt: number;
  /** Those that were read, and are not needed once the run is in today's format. */
  files: string[];
}

type Reader = <Value>(name: string) => Value | undefined;

/** Undefined if `folder` holds no run. */
export async function readOldRun(folder: string): Promise<OldRun | undefined> {
  const files = ["calls.jsonl", "progress.txt"];
  const read: Reader = (name) => {
    const text = readIfExists(join(folder, name));
    if (text === undefined) return undefined;
    const value = parseJson(text);
    if (!value) throw new UserError(`${join(folder, name)} is damaged. Put it right, or move ${folder} away.`);
    if (!["manifest.json", "run.json"].includes(name)) files.push(name);
    return value as never;
  };
  const manifest = read<OldManifest>("manifest.json");
  if (!manifest) return undefined;
  const state = read<OldRun["state"]>("run.json");
  const answers = read<Record<string, OldTask["answers"]>>("answers.json");
  const inManifest = new Map(manifest.slices.map((record) => [record.slice_id, record]));
  const ids = new Set([
    ...inManifest.keys(),
    ...(ignoring(["ENOENT"], () => readdirSync(join(folder, "tasks"))) ?? []),
  ]);
  const tasks = new Map<string, OldTask>();
  for (const id of ids) {
    // The manifest of a run in flight is older than its tasks' own records.
    const record = read<OldRecord>(`tasks/${id}/record.json`) ?? inManifest.get(id);
    if (record) tasks.set(id, { record, progress: read(`tasks/${id}/progress.json`), answers: answers?.[id] ?? [] });
  }
  const run: OldRun = {
    manifest,
    state: state ?? { origin: read<{ origin: string }>("origin.json")?.origin ?? manifest.base_commit },
    tasks,
    calls: (readIfExists(join(folder, "calls.jsonl")) ?? "")
      .split("\n")
      .flatMap((line) => (parseJson(line) as OldRun["calls"][0]) ?? []),
    rounds: read("rounds.json") ?? [],
    claims: read("claims.json"),
    updatedAt: Math.round(statSync(join(folder, "manifest.json")).mtimeMs),
    files,
  };
  return state ? run : fromFormat1(run, folder, read);
}

const firstLine = (text: string): string => text.trim().replace(/^#+\s*|[\r\n].*/gs, "");

async function fromFormat1(run: OldRun, folder: string, read: Reader): Promise<OldRun> {
  const custody = read<{ claims: object; watched: Record<string, string>; guardsEpic?: boolean }>("custody.json");
  const plan = read<{ spec: string; criteria: string[]; assumptions: string[] }>("plan.json");
  if (plan) await writeSpecPlan(folder, plan);
  const { manifest } = run;
  const { outcome } = manifest;
  const watched = Object.entries(custody?.watched ?? {}).map(([id, status]) => [
    id,
    status === "in_progress" ? "claimed" : status,
  ]);
  return {
    ...run,
    manifest: {
      ...manifest,
      title: "",
      goal: "",
      checks: [],
      exit_code: Number(outcome !== "finished"),
      integration: { ...manifest.integration, conflicts: [] },
      next_commands: manifest.next_commands.filter(
        (command) => outcome === "finished" || !/^git (?:merge|push) /.test(command),
      ),
    },
    // Only a job's tasks and repairs have the same text as they had.
    tasks: new Map(
      [...run.tasks].map(([id, task]) => [
        id,
        taskOfFormat1(task, !(custody || plan) || id.startsWith("repair-round-")),
      ]),
    ),
    rounds: (run.rounds as OldRound<unknown>[] as OldRound<OldSlice>[]).map(({ repair, ...round }) => ({
      ...round,
      repair: repair && repairOfFormat1(repair),
    })),
    claims: custody && {
      claims: custody.claims,
      watched: Object.fromEntries(watched),
      keepsPlanOpen: custody.guardsEpic,
    },
  };
}

function taskOfFormat1({ record, progress, answers }: OldTask, hasSameText: boolean): OldTask {
  const reviewed = record.verdicts.at(-1)?.verdict === "PASS";
  return {
    answers,
    record: {
      ...record,
      title: record.title.replace(`${record.slice_id}: `, ""),
      spec_sha: hasSameText ? record.spec_sha : null,
      verdicts: record.verdicts.map((verdict) => ({ evidence: "", risks: [], ...verdict })),
      filed: record.filed_beads,
      // Which checks it passed was not recorded. They cost nothing to run again.
      gate: { checks: [], reviewed },
    },
    progress: progress && {
      ...progress,
      failures: progress.attempt - 1,
      isWorked: progress.next !== "work",
      isApproved: progress.next === "land" && reviewed,
    },
  };
}

function repairOfFormat1({
  slice_id: id,
  spec,
  files_in_scope: scope = [],
  forbidden_paths: forbidden = [],
}: OldSlice): OldRepair {
  return {
    id,
    title: firstLine(spec),
    spec,
    hash: digest(spec).slice(0, 16),
    scope,
    forbidden,
    allowEmpty: false,
    after: [],
  };
}

/** A spec's plan was two JSON files. The job stays, in case the user's edits to it hold more than a plan can. */
async function writeSpecPlan(
  folder: string,
  plan: { spec: string; criteria: string[]; assumptions: string[] },
): Promise<void> {
  const job = readIfExists(join(folder, "job.json"));
  if (job === undefined || existsSync(join(folder, "plan.md"))) return;
  const { slices = [] }: { slices?: OldSlice[] } = (await import("jsonc-parser")).parse(job);
  const tasks = slices.map(({ slice_id, spec, files_in_scope = [], forbidden_paths = [], depends_on = [] }) => {
    const paths = { files: files_in_scope, forbidden: forbidden_paths };
    return { id: String(slice_id), title: firstLine(spec), body: spec, ...paths, after: depends_on };
  });
  const context = [plan.spec, ...plan.assumptions.map((assumption) => `Assumed: ${assumption}`)].join("\n\n");
  writeFileSync(join(folder, "spec.md"), plan.spec);
  writeFileSync(
    join(folder, "plan.md"),
    await formatPlan({ title: firstLine(plan.spec), context, acceptance: plan.criteria, tasks }),
  );
}
