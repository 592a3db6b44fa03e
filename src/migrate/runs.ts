// Converts the records of a run that 1.0.0 started. Each step can be repeated, and `run.json` is written last.
import { existsSync, readdirSync, renameSync } from "node:fs";
import type { RunStore } from "../engine/records/store.ts";
import { digest } from "../git/fingerprint.ts";
import { readIfExists } from "../platform/files.ts";
import { formatPlan } from "../trackers/index.ts";

/** 1.0.0's JSON, of which only the fields that change are named. */
type Fields = Record<string, unknown>;

interface OldSlice {
  slice_id: string;
  spec: string;
  files_in_scope?: string[];
  forbidden_paths?: string[];
  depends_on?: string[];
}

interface OldRecord extends Fields {
  slice_id: string;
  title: string;
  state: string;
  reason: string | null;
  spec_sha: string;
  verdicts: { verdict: string }[];
  first_attempt?: Fields;
}

interface OldManifest extends Fields {
  outcome: string;
  slices: OldRecord[];
  integration: Fields;
  next_commands: string[];
}

const DROPPED = [
  "agent_id",
  "codex_calls",
  "codex_status",
  "filed_beads",
  "retried",
  "retry_of",
  "validated",
  "worktree",
];

function withoutDropped(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !DROPPED.includes(key)));
}

function wasReviewed({ verdicts }: OldRecord): boolean {
  return verdicts.at(-1)?.verdict === "PASS";
}

/** Only a job's tasks have the same text as they had. For the others, a null hash matches whatever it is now. */
function upgradeRecord(record: OldRecord, isJob: boolean): Fields {
  if ("gate" in record) return record;
  return {
    ...withoutDropped(record),
    title: record.title.replace(`${record.slice_id}: `, ""),
    spec_sha: isJob ? record.spec_sha : null,
    state: record.state === "committed" ? "queued" : record.state,
    first_attempt: record.first_attempt && withoutDropped(record.first_attempt),
    verdicts: record.verdicts.map((verdict) => ({ evidence: "", risks: [], ...verdict })),
    filed: record.filed_beads,
    // Which checks it passed was not recorded. They cost nothing to run again.
    gate: { checks: [], reviewed: wasReviewed(record) },
  };
}

function upgradeTask(store: RunStore, id: string, isJob: boolean): void {
  const record = store.read<OldRecord>(`tasks/${id}/record.json`);
  if (!record) return;
  const progress = store.read<Fields & { attempt: number; next?: string }>(`tasks/${id}/progress.json`);
  if (progress?.next) {
    const { start, changes, attempt, feedback, reviewed, next } = progress;
    store.write(`tasks/${id}/progress.json`, {
      ...{ start, changes, attempt, feedback, reviewed },
      hash: isJob ? record.spec_sha : null,
      failures: attempt - 1,
      clashes: 0,
      interruptions: 0,
      isWorked: next !== "work",
      isApproved: next === "land" && wasReviewed(record),
    });
  }
  store.write(`tasks/${id}/record.json`, upgradeRecord(record, isJob));
}

function upgradeManifest(store: RunStore, isJob: boolean): void {
  const manifest = store.read<OldManifest>("manifest.json");
  if (!manifest) return;
  const { outcome, integration, slices, next_commands } = manifest;
  store.write("manifest.json", {
    ...withoutDropped(manifest),
    title: store.name,
    goal: "",
    checks: [],
    exit_code: outcome === "running" ? null : Number(outcome !== "finished"),
    slices: slices.map((record) => upgradeRecord(record, isJob)),
    integration: { ...withoutDropped(integration), conflicts: [] },
    next_commands: next_commands.filter((command) => outcome === "finished" || !/^git (?:merge|push) /.test(command)),
  });
}

function upgradeClaims(store: RunStore): void {
  const custody = store.read<{ claims: Fields; watched: Fields; guardsEpic?: boolean }>("custody.json");
  if (!custody) return;
  const watched = Object.entries(custody.watched).map(([id, status]) => [
    id,
    status === "in_progress" ? "claimed" : status,
  ]);
  const { claims, guardsEpic: keepsPlanOpen } = custody;
  store.write("claims.json", { claims, watched: Object.fromEntries(watched), keepsPlanOpen });
}

const firstLine = (text: string): string => text.trim().replace(/^#+\s*|[\r\n].*/gs, "");

/** A spec's plan was two JSON files, of which the user may have edited the job. */
async function upgradeSpec(store: RunStore): Promise<void> {
  const plan = store.read<{ spec: string; criteria: string[]; assumptions: string[] }>("plan.json");
  if (!plan || !existsSync(store.path("job.json"))) return;
  const { parse } = await import("jsonc-parser");
  const { slices = [] }: { slices?: OldSlice[] } = parse(readIfExists(store.path("job.json")) ?? "{}");
  const tasks = slices.map(({ slice_id, spec, files_in_scope = [], forbidden_paths = [], depends_on = [] }) => {
    const paths = { files: files_in_scope, forbidden: forbidden_paths };
    return { id: String(slice_id), title: firstLine(spec), body: spec, ...paths, after: depends_on };
  });
  const context = [plan.spec, ...plan.assumptions.map((assumption) => `Assumed: ${assumption}`)].join("\n\n");
  store.write("spec.md", plan.spec);
  store.write("plan.md", await formatPlan({ title: firstLine(plan.spec), context, acceptance: plan.criteria, tasks }));

  const rounds = store.read<{ repair?: OldSlice }[]>("rounds.json") ?? [];
  const upgraded = rounds.map(({ repair, ...round }) => {
    if (!repair?.slice_id) return { ...round, repair };
    const { slice_id: id, spec, files_in_scope: scope, forbidden_paths: forbidden } = repair;
    const text = { title: firstLine(spec), spec, hash: digest(spec).slice(0, 16) };
    return { ...round, repair: { id, ...text, scope, forbidden, allowEmpty: false, after: [] } };
  });
  store.write("rounds.json", upgraded);
}

export async function upgradeRun(store: RunStore): Promise<void> {
  const isOld = existsSync(store.path("manifest.json")) && !existsSync(store.path("run.json"));
  if (!isOld) return;
  const isJob = !["custody.json", "plan.json"].some((name) => existsSync(store.path(name)));
  const ids = existsSync(store.path("tasks")) ? readdirSync(store.path("tasks")) : [];
  for (const id of ids) upgradeTask(store, id, isJob);
  upgradeManifest(store, isJob);
  upgradeClaims(store);
  await upgradeSpec(store);
  const origin = store.read<Fields>("origin.json")?.origin ?? store.read<Fields>("manifest.json")?.base_commit;
  store.write("run.json", { format: 2, origin });
  for (const name of ["origin.json", "custody.json", "plan.json"]) store.remove(name);
  // Kept, in case the user's edits to it hold more than a plan can.
  if (existsSync(store.path("job.json"))) renameSync(store.path("job.json"), store.path("job.json.old"));
}
