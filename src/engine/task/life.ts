// The life of a task: its phases, and the one function that moves it between them. It does no I/O.
//
//              started          built            checked            reviewed           landed
//     ready ───────────▶ working ─────▶ checking ───────▶ reviewing ────────▶ landing ───────▶ landed
//       ▲                   │              │                  │                  │
//       └───────────────────┴──────────────┴──────────────────┴──────────────────┘
//         a setback: back to `ready`, or to `parked` once the attempts are used up
//
// A session and a run each do what the phase calls for, and report what happened as an event. An event that does not
// fit the phase changes nothing. docs/architecture.md has the whole drawing.
import type { Verdict } from "../../agents/verdict.ts";
import { describeFinding } from "../../agents/verdict.ts";
import type { Evidence, Finding } from "../gate/evidence.ts";
import { findingsThat, placed, summaryOf } from "../gate/evidence.ts";
import type { Work } from "../git/work.ts";
import { bullets } from "../text.ts";
import type { TaskLabel } from "./task.ts";

export const DEFAULT_ATTEMPTS = 2;
/** A clash is no fault of the task's, so it uses no attempt. This only keeps it from going on for ever. */
const MAX_CLASHES = 3;

export interface Rules {
  attempts: number;
  /** Whether every task is reviewed. Otherwise only one that needs consent is. */
  isReviewed: boolean;
}

/** Why a task fell short. */
export interface Setback {
  kind:
    | "setup" // The checkout could not be prepared.
    | "client" // It kept failing on this task before any work, so no attempt was made.
    | "agent" // The worker crashed or timed out.
    | "question"
    | "incomplete" // The worker said that it did not finish.
    | "tampering" // It moved the user's branch, or left files that git cannot record.
    | "refused"
    | "empty"
    | "check"
    | "unproved" // Its tests show nothing. That is sent back once, and uses no attempt.
    | "unreviewed" // The change needs consent, and there is no reviewer.
    | "review"
    | "no-verdict"
    | "clash" // The change is sound, but not beside what has landed since.
    | "reverted";
  /** One line, for the report. */
  reason: string;
  /** What the next worker is told, if there is more to say. */
  detail?: string;
}

/** What a task was held to when it landed. */
export interface Landing {
  checks: string[];
  isReviewed: boolean;
  /** A commit on no branch that holds its change, if a session left that to the user to commit. */
  uncommitted?: string;
}

/** A commit that a task made, and the hash of the task's wording then. */
export interface TaskCommit {
  sha: string;
  hash: string;
}

interface History {
  label: TaskLabel;
  /** From 1. It counts each time that a worker is sent at it anew, but not interruptions. */
  attempt: number;
  failures: number;
  clashes: number;
  /** How often a limit, an outage or a stop has cut this attempt short. */
  interruptions: number;
  /** The change so far, while it has not landed. */
  work?: Work;
  setback?: Setback;
  /** The patch that a reviewer passed. */
  approved?: string;
  /** The last review that did not pass, and what it looked at. */
  rejected?: { work: Work; findings: string };
  answers: { question: string; answer: string }[];
  /** What the user has said when they asked for it again, oldest first. */
  notes: string[];
  /** It had landed before the last note. If `replaces`, its work is the whole task, and is to take its commit's place. */
  redo?: { replaces: boolean };
  /** On the branch, oldest first. An edit or a stricter gate gives a task more than one. */
  commits: TaskCommit[];
  /** Present while the task, as it is now worded, is on the branch. */
  landing?: Landing;
  wasSentBack?: boolean;
  /** Earlier work on the branch may have done all that it now asks. */
  mayBeEmpty?: boolean;
  /** The tick in its plan is ours, for work that no longer counts. */
  hasStaleTick?: boolean;
}

type Phase =
  | { phase: "ready" }
  | { phase: "working"; base: string }
  | { phase: "checking"; work: Work }
  | { phase: "reviewing"; work: Work; evidence: Evidence }
  /** With `evidence`, the commit that it names may land. */
  | { phase: "landing"; work: Work; evidence?: Evidence }
  | { phase: "landed"; landing: Landing }
  /** It landed under a weaker gate, and is being held to the rest of today's. */
  | { phase: "rechecking"; landing: Landing }
  /** The user ticked it. */
  | { phase: "ticked" }
  /** The user took it out of the run. */
  | { phase: "dropped" }
  | { phase: "parked"; setback: Setback };

export type Life = History & Phase;
export type LifeIn<Name extends Life["phase"]> = Extract<Life, { phase: Name }>;

export type LifeEvent =
  /** The plan has it so. `isEdited` means in other words than before. */
  | { type: "listed"; label: TaskLabel; isEdited?: boolean }
  | { type: "started"; base: string }
  /** The worker was cut short through no fault of its own. `work` is what it left. */
  | { type: "interrupted"; work?: Work; reason?: string }
  | { type: "built"; work: Work }
  /** `work` is what the next attempt goes on from. Without it, that starts from clean files. */
  | { type: "failed"; setback: Setback; work?: Work }
  /** The gate has seen `work`, which is the task's change on the branch as it stands. */
  | { type: "checked"; work: Work; evidence: Evidence }
  | { type: "reviewed"; verdict: Verdict }
  /** `sha` is absent if there was nothing to commit. */
  | { type: "landed"; sha?: string }
  /** Its change is on the branch, as these commits: after a kill, a rebase or a recheck, or in another clone. */
  | { type: "found"; commits: TaskCommit[]; landing: Landing }
  /** Some of its change is no longer there. `commits` still are. */
  | { type: "lost"; commits: TaskCommit[]; mayBeEmpty?: boolean; revertedBy?: string }
  /** Someone has reopened it in its tracker, or what it found already done may have been dropped. */
  | { type: "reopened"; mayBeEmpty?: boolean }
  /** Today's gate asks more than it passed. */
  | { type: "doubted" }
  | { type: "answered"; answer: string }
  /** The user wants it built again, from its earlier work and this note. */
  | { type: "redone"; note: string }
  /** A redo goes on from `work`: the change of the commit that it `replaces`, or else what it adds to that. */
  | { type: "placed"; replaces: boolean; work: Work }
  /** An earlier commit was replaced or taken out, so this one was made again. `to` is absent if nothing was left of it. */
  | { type: "moved"; from: string; to?: string }
  /** The same, but it no longer fits, and so has to land again. */
  | { type: "unlanded"; work: Work }
  | { type: "dropped" }
  /** The user gives it its attempts afresh. In a session its files are the user's to keep or throw away. */
  | { type: "retried"; keepsFiles?: boolean }
  /** It is given up for now, and whoever takes it next starts from clean files. */
  | { type: "abandoned" }
  /** The last refusal was over the user's own files, or a change that is rightly empty. */
  | { type: "pardoned" };

const NO_ATTEMPTS = { attempt: 1, failures: 0, clashes: 0, interruptions: 0, wasSentBack: false };
const NO_REVIEW = { approved: undefined, rejected: undefined };
const CLEAN_START = { ...NO_ATTEMPTS, ...NO_REVIEW, work: undefined, setback: undefined };

export function newLife(label: TaskLabel): Life {
  return { label, phase: label.isTicked ? "ticked" : "ready", ...NO_ATTEMPTS, answers: [], notes: [], commits: [] };
}

export function advance(life: Life, event: LifeEvent, rules: Rules): Life {
  switch (event.type) {
    case "listed":
      return relisted(life, event.label, event.isEdited);
    case "started":
      return life.phase === "ready" ? { ...life, phase: "working", base: event.base, approved: undefined } : life;
    case "interrupted":
      return interrupted(life, event.work);
    case "built":
      return isUnderWay(life) && life.phase !== "rechecking" ? built(life, event.work, rules) : life;
    case "failed":
      return isUnderWay(life) ? setBack({ ...life, work: event.work } as Life, event.setback, rules) : life;
    case "checked":
      return life.phase === "checking" || life.phase === "landing" ? checked(life, event, rules) : life;
    case "reviewed":
      return life.phase === "reviewing" || life.phase === "landing" || life.phase === "rechecking"
        ? reviewed(life, event.verdict, rules)
        : life;
    case "landed":
      return mayLand(life) ? landed(life, life.evidence, event.sha) : life;
    case "found":
      return onBranch(life, event.commits, event.landing);
    case "lost":
      return life.landing ? lost(life, event) : life;
    case "reopened":
      return life.phase === "landed" ? { ...reopened(life), mayBeEmpty: event.mayBeEmpty } : life;
    case "doubted":
      return life.phase === "landed" ? { ...life, ...NO_ATTEMPTS, phase: "rechecking" } : life;
    case "answered": {
      const question = questionOf(life);
      if (question === undefined) return life;
      return { ...life, phase: "ready", answers: [...life.answers, { question, answer: event.answer }] };
    }
    case "redone":
      return { ...redone(life), notes: [...life.notes, event.note] };
    case "placed":
      return life.redo ? { ...life, redo: { replaces: event.replaces }, work: event.work } : life;
    case "moved":
      return moved(life, event.from, event.to);
    case "unlanded":
      return life.phase === "landed" ? unlanded(life, event.work) : life;
    case "dropped":
      return { ...reopened(life), phase: "dropped", commits: [] };
    case "retried":
      return retried(life, event.keepsFiles);
    case "abandoned":
      if (life.landing) return onBranch(life, life.commits, life.landing);
      return isDone(life) ? life : { ...life, ...CLEAN_START, phase: "ready" };
    case "pardoned": {
      const isPardonable = life.phase === "working" && ["refused", "empty"].includes(life.setback?.kind ?? "");
      return isPardonable ? { ...life, failures: Math.max(0, life.failures - 1), setback: undefined } : life;
    }
  }
}

/** Nothing more is to be done about it. */
export function isDone({ phase }: Life): boolean {
  return phase === "landed" || phase === "ticked" || phase === "dropped";
}

/** Its worker has handed in a change, which has yet to land. */
export function isBuilt(life: Life): life is LifeIn<"checking" | "reviewing" | "landing"> {
  return life.phase === "checking" || life.phase === "reviewing" || life.phase === "landing";
}

/** Begun, and neither waiting for a worker nor at an end. */
export function isUnderWay({ phase }: Life): boolean {
  return ["working", "checking", "reviewing", "landing", "rechecking"].includes(phase);
}

export function mayLand(life: Life): life is LifeIn<"landing"> & { evidence: Evidence } {
  return life.phase === "landing" && life.evidence !== undefined;
}

/** A clash, a question or a broken setup says nothing of the worker. */
export function isWorkersFault(setback: Setback | undefined): boolean {
  const others: Setback["kind"][] = ["setup", "client", "question", "no-verdict", "clash", "reverted"];
  return setback !== undefined && !others.includes(setback.kind);
}

export function questionOf({ phase, setback }: Life): string | undefined {
  return phase === "parked" && setback?.kind === "question" ? (setback.detail ?? setback.reason) : undefined;
}

function setbackOf(kind: Setback["kind"], findings: Finding[]): Setback {
  const told = ({ detail, ...finding }: Finding): string =>
    (kind === "check" && detail) || [placed(finding), detail].filter(Boolean).join(". ");
  return { kind, reason: summaryOf(findings), detail: findings.map(told).join("\n\n") };
}

/** Why these findings keep a change from landing, if they do. */
export function objection(findings: Finding[]): Setback | undefined {
  const blocking = findingsThat("blocks", findings);
  const kind = blocking[0]?.kind;
  return kind && setbackOf(kind === "refused" || kind === "empty" ? kind : "check", blocking);
}

function relisted(life: Life, label: TaskLabel, isEdited = false): Life {
  let next: Life = { ...life, label };
  if (isEdited && life.landing) next = { ...reopened(next), mayBeEmpty: true };
  // Its work stays, but no check or review was of the new text.
  else if (isEdited) next = { ...next, ...NO_ATTEMPTS, ...NO_REVIEW, phase: "ready" };
  if (!label.isTicked)
    return { ...next, hasStaleTick: false, ...(next.phase === "ticked" && { phase: "ready" }) } as Life;
  const isUsersTick = !next.landing && !next.hasStaleTick;
  return isUsersTick ? { ...next, phase: "ticked" } : next;
}

/** A worker that is cancelled because its task was edited, ticked, redone or dropped still hands in its files. */
function interrupted(life: Life, work = life.work): Life {
  if (life.phase === "working") return { ...life, phase: "ready", work, interruptions: life.interruptions + 1 };
  return life.phase === "ready" || life.phase === "ticked" || life.phase === "dropped" ? { ...life, work } : life;
}

/** A line that is moved leaves the patch the same, so only a rebase may change approved work. */
function built(life: Life, work: Work, rules: Rules): Life {
  const approved = work.versions === life.work?.versions ? life.approved : undefined;
  return { ...life, phase: rules.isReviewed ? "checking" : "landing", work, approved, evidence: undefined };
}

/** After a rebase, the gate may find something that the reviewer was not told of. */
function needsNewConsent(life: Life, { findings }: Evidence): boolean {
  const told = life.phase === "landing" ? life.evidence?.findings : undefined;
  const isNew = ({ kind, file, test }: Finding): boolean =>
    told?.every((it) => it.kind !== kind || it.file !== file || it.test !== test) ?? false;
  return findingsThat("consent", findings).some(isNew);
}

function checked(life: Life, { work, evidence }: Extract<LifeEvent, { type: "checked" }>, rules: Rules): Life {
  const unproved = evidence.findings.filter(({ sendsBack }) => sendsBack);
  const maySendBack = unproved.length > 0 && !life.wasSentBack && !life.label.noRetry && life.approved !== work.patch;
  const setback = objection(evidence.findings) ?? (maySendBack ? setbackOf("unproved", unproved) : undefined);
  if (setback) return setBack({ ...life, work }, setback, rules);
  const needsReview = rules.isReviewed || findingsThat("consent", evidence.findings).length > 0;
  const approved = needsNewConsent(life, evidence) ? undefined : life.approved;
  return { ...life, phase: needsReview && approved !== work.patch ? "reviewing" : "landing", work, approved, evidence };
}

function reviewed(
  life: LifeIn<"reviewing" | "landing" | "rechecking">,
  { verdict, findings }: Verdict,
  rules: Rules,
): Life {
  if (verdict === "PASS") {
    if (life.phase === "rechecking") return { ...life, landing: { ...life.landing, isReviewed: true } };
    return { ...life, phase: "landing", approved: life.work.patch };
  }
  const found = findings.map(describeFinding);
  const listing = bullets(found).join("\n");
  const reason = `${life.rejected ? "second review" : "review"} failed (${verdict}): ${found.join("; ")}`;
  const detail = `A review gave ${verdict}, with these findings:\n\n${listing}`;
  const rejected = life.work && { work: life.work, findings: listing };
  return setBack({ ...life, approved: undefined, rejected }, { kind: "review", reason, detail }, rules);
}

function setBack(life: Life, setback: Setback, rules: Rules): Life {
  const { kind } = setback;
  const failures = life.failures + 1;
  const hasAttemptLeft = failures < (life.label.noRetry ? 1 : rules.attempts);
  const parked: Life = { ...life, phase: "parked", setback };
  const again: Life = { ...life, phase: "ready", setback, attempt: life.attempt + 1, interruptions: 0 };
  if (kind === "setup" || kind === "client" || kind === "question") return parked;
  if (kind === "unproved") return { ...again, wasSentBack: true };
  if (kind === "clash")
    return life.label.noRetry || life.clashes >= MAX_CLASHES
      ? parked
      : { ...again, ...NO_REVIEW, clashes: life.clashes + 1 };
  // The work may be sound, so it is the reviewer who tries again.
  if (kind === "no-verdict") return hasAttemptLeft ? { ...life, failures } : parked;
  // No worker has had a try at the stricter gate yet.
  if (life.phase === "rechecking") return { ...life, phase: "ready", setback };
  return hasAttemptLeft ? { ...again, failures, rejected: life.work && life.rejected } : parked;
}

function retried(life: Life, keepsFiles = false): Life {
  if (life.phase !== "parked") return { ...life, failures: 0, clashes: 0 };
  const { setback, work, landing } = life;
  // The user took it out, so it comes back only in other words.
  if (setback.kind === "reverted") return life;
  const afresh = { ...life, ...NO_ATTEMPTS };
  // None of these says anything against the files.
  if (setback.kind === "no-verdict" && work) return { ...afresh, phase: "checking", work };
  if (keepsFiles || ["question", "agent", "client"].includes(setback.kind)) return { ...afresh, phase: "ready" };
  const clean = { ...life, ...CLEAN_START };
  return landing ? { ...clean, phase: "rechecking", landing } : { ...clean, phase: "ready" };
}

function landed(life: LifeIn<"landing">, { checks }: Evidence, sha?: string): Life {
  const passed = checks.filter((check) => check.passed).map(({ command }) => command);
  const earlier = life.redo?.replaces ? [] : life.commits;
  const commits = sha ? [...earlier, { sha, hash: life.label.hash }] : earlier;
  const { patch, paths, commit } = life.work;
  const left = !sha && paths.length > 0 && { uncommitted: commit };
  return onBranch(life, commits, { checks: passed, isReviewed: life.approved === patch, ...left });
}

function onBranch({ label, attempt, answers, notes }: Life, commits: TaskCommit[], landing: Landing): Life {
  return { ...newLife(label), phase: "landed", attempt, answers, notes, commits, landing };
}

/** A task that had landed is to be done again. */
function reopened({ label, answers, notes, commits, work }: Life): Life {
  return { ...newLife(label), phase: "ready", answers, notes, commits, work, hasStaleTick: label.isTicked };
}

function redone(life: Life): Life {
  // One that was reworded has commits and no landing.
  const isOnBranch = life.landing || (life.phase === "ready" && life.commits.length > 0 && !life.work);
  if (isOnBranch) return { ...reopened(life), redo: { replaces: false } };
  if (isDone(life)) return reopened(life);
  // The note takes the place of the last setback, unless that left conflicts in its files.
  const setback = life.setback?.kind === "clash" ? life.setback : undefined;
  return { ...life, ...NO_ATTEMPTS, ...NO_REVIEW, phase: "ready", setback };
}

function moved(life: Life, from: string, to?: string): Life {
  const commits = life.commits.flatMap((it) => (it.sha !== from ? it : to ? { ...it, sha: to } : []));
  return { ...life, commits };
}

/** Its approval holds for as long as the patch stays the same. */
function unlanded(life: LifeIn<"landed">, work: Work): Life {
  const approved = life.landing.isReviewed ? work.patch : undefined;
  return { ...reopened(life), phase: "checking", commits: [], work, approved };
}

function lost(life: Life, { commits, mayBeEmpty, revertedBy }: Extract<LifeEvent, { type: "lost" }>): Life {
  const again = { ...reopened(life), commits, mayBeEmpty };
  if (!revertedBy) return again;
  const reason = `it was reverted by ${revertedBy.slice(0, 7)}. To have it built again, change its text. To go without it, take it out of the plan`;
  return { ...again, phase: "parked", setback: { kind: "reverted", reason } };
}
