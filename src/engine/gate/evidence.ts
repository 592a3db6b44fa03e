// What the gate has found out about a change. It is plain data, which the log keeps.
import { listed } from "../../platform/output.ts";
import type { CommandResult } from "../workspace/command.ts";

/** A finding `blocks` a change, or lets it land only with a reviewer's `consent`. */
const WEIGHTS = {
  /** The change breaks a rule about paths or content. */
  refused: "blocks",
  empty: "blocks",
  "check-failed": "blocks",
  "weakened-tests": "consent",
} as const;

export interface Finding {
  kind: keyof typeof WEIGHTS;
  /** One line, for the report. */
  summary: string;
  /** What whoever puts it right is told, if there is more to say. */
  detail?: string;
  /** The check that failed. */
  command?: string;
  /** The paths whose change may not land at all. The next attempt goes on without them. */
  takeBack?: string[];
}

export interface Evidence {
  /** The commit whose tree the checks ran on. */
  commit: string;
  findings: Finding[];
  checks: CommandResult[];
}

export function findingsThat(weight: (typeof WEIGHTS)[Finding["kind"]], findings: Finding[]): Finding[] {
  return findings.filter(({ kind }) => WEIGHTS[kind] === weight);
}

export function summaryOf(findings: Finding[]): string {
  return findings.map(({ summary }) => summary).join("; ");
}

/** The finding for a rule that `paths` break, or none if there are no paths. */
export function refusal(rule: string, paths: string[], fields: Partial<Finding> = {}): Finding[] {
  return paths.length > 0
    ? [{ kind: "refused", summary: `${rule}: ${listed(paths)}`, takeBack: paths, ...fields }]
    : [];
}
