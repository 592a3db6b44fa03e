import { UserError } from "../../platform/errors.ts";
import type { SetUpReport } from "../tracker.ts";

export function skipped(path: string, note: string, ...warnings: string[]): SetUpReport {
  return { changes: [{ path, action: "skipped", note }], warnings };
}

export function combined(reports: SetUpReport[]): SetUpReport {
  return {
    changes: reports.flatMap(({ changes }) => changes),
    warnings: reports.flatMap(({ warnings }) => warnings),
  };
}

export function bdFailure(command: string, complaint: string): UserError {
  const quoted = complaint.replace(/^(?=.)/gm, "  ");
  return new UserError(`${command} failed:\n${quoted}\nFix what bd reports, then run this again with --with-beads.`);
}
