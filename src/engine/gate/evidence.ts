// What the gate has found out about a change. It is plain data, which the log keeps.
import { listed } from "../../platform/output.ts";
import type { CommandResult } from "../workspace/command.ts";

/** A finding `blocks` a change, lets it land only with a reviewer's `consent`, or `informs`. */
const WEIGHTS = {
  /** The change breaks a rule about paths or content. */
  refused: "blocks",
  empty: "blocks",
  "check-failed": "blocks",
  "no-test-ran": "blocks",
  "weakened-tests": "consent",
  "hollow-test": "consent",
  "test-not-run": "consent",
  "changed-expectation": "consent",
  "no-test": "informs",
  "passes-on-old-code": "informs",
  "special-case": "informs",
  suppression: "informs",
  "unexecuted-lines": "informs",
  "surviving-mutant": "informs",
  "unchecked-path": "informs",
  "flaky-test": "informs",
  "skipped-test": "informs",
} as const;

export type Weight = (typeof WEIGHTS)[Finding["kind"]];

export interface Finding {
  kind: keyof typeof WEIGHTS;
  /** One line, for the report. */
  summary: string;
  /** What whoever puts it right is told, if there is more to say. */
  detail?: string;
  file?: string;
  line?: number;
  test?: string;
  /** The lines of `file` that it is about, if there are several. */
  lines?: number[];
  /** The paths whose change may not land at all. The next attempt goes on without them. */
  takeBack?: string[];
  /** The worker can mend it, and so gets one try before a reviewer is asked. */
  sendsBack?: boolean;
}

/** What the new tests do on the old code. `not shown` means that it cannot even build or call them. */
export type OldCodeOutcome = "fail" | "pass" | "not shown" | "not tried";

/** What one stage has found. A note is a sentence on what was run, and what that showed. */
export interface Found {
  findings: Finding[];
  notes?: string[];
  onOldCode?: OldCodeOutcome;
}

export interface Evidence extends Found {
  /** The commit whose tree the checks ran on. */
  commit: string;
  checks: CommandResult[];
}

const MAX_OF_A_KIND = 20;

export function weightOf({ kind }: Finding): Weight {
  return WEIGHTS[kind];
}

/** A finding for each of `items`, up to a number that can be read, and then one that counts the rest. */
export function findingsFor<Item>(items: Item[], findingOf: (item: Item) => Finding): Finding[] {
  const shown = items.slice(0, MAX_OF_A_KIND).map(findingOf);
  const [{ kind, sendsBack } = { kind: undefined }] = shown;
  const more = items.length - shown.length;
  return kind && more > 0 ? [...shown, { kind, sendsBack, summary: `${more} more of that kind` }] : shown;
}

/** Such as `src/a.js:12: no test runs this line`. */
export function placed({ file, line, summary }: Finding): string {
  return file && !summary.includes(file) ? `${file}${line ? `:${line}` : ""}: ${summary}` : summary;
}

export function findingsThat(weight: Weight, findings: Finding[]): Finding[] {
  return findings.filter(({ kind }) => WEIGHTS[kind] === weight);
}

export function summaryOf(findings: Finding[]): string {
  return findings.map(placed).join("; ");
}

/** The finding for a rule that `paths` break, or none if there are no paths. */
export function refusal(rule: string, paths: string[], fields: Partial<Finding> = {}): Finding[] {
  return paths.length > 0
    ? [{ kind: "refused", summary: `${rule}: ${listed(paths)}`, file: paths[0], takeBack: paths, ...fields }]
    : [];
}

/** The line in a commit's message by which its author consents to such findings, in `verify`. */
export const CONSENT: RegExp = /^Kind: *(?:refactor|behaviou?r)\b/im;

/** That line for a task whose findings a reviewer has passed, or which was declared a refactor. */
export function consentTrailer(findings: Finding[], isRefactor = false): string[] {
  const passed = findingsThat("consent", findings);
  if (passed.length === 0 && !isRefactor) return [];
  return [`Kind: ${isRefactor || passed.every(({ kind }) => kind === "hollow-test") ? "refactor" : "behaviour"}`];
}

export function uncheckedIn(findings: Finding[]): string[] {
  return findings.flatMap(({ kind, file }) => (kind === "unchecked-path" && file) || []);
}
