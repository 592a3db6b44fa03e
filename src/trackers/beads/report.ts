import { UserError } from "../../platform/errors.ts";

export interface BeadsReport {
  changes: { path: string; action: "created" | "updated" | "skipped"; note?: string }[];
  warnings: string[];
}

export function skipped(path: string, note: string, ...warnings: string[]): BeadsReport {
  return { changes: [{ path, action: "skipped", note }], warnings };
}

export function combined(reports: BeadsReport[]): BeadsReport {
  return {
    changes: reports.flatMap(({ changes }) => changes),
    warnings: reports.flatMap(({ warnings }) => warnings),
  };
}

export function bdFailure(command: string, complaint: string): UserError {
  const quoted = complaint.replace(/^(?=.)/gm, "  ");
  return new UserError(`${command} failed:\n${quoted}\nFix what bd reports, then run this again with --with-beads.`);
}
