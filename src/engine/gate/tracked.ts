import type { TrackedTask } from "../../trackers/tracker.ts";
import type { GateTask } from "./task.ts";

/** Plans often end with a task such as "Verify acceptance criteria", which changes nothing if all is well. */
const ONLY_CHECKS =
  /^(?:(?:final|manual(?:ly)?|full|end-to-end) |re-?)*(?:verif|validat|confirm|check\b|review\b|audit\b|run |smoke)/i;
/** Or with one that is no worker's to do, such as "Move plan to completed". */
const ONLY_BOOKKEEPING = /^(?:(?:move|archive) (?:th\w+ )?plan\b|(?:final )?(?:commit|push) (?:and|to) )/i;

export function gateTaskOf({ id, title, body, files, forbidden, kind }: TrackedTask): GateTask {
  // A parent's subtasks may have done all of its work.
  const allowEmpty = kind === "parent" || ONLY_CHECKS.test(title) || ONLY_BOOKKEEPING.test(title);
  return { id, spec: `${title}\n\n${body}`.trim(), scope: files, forbidden, allowEmpty };
}
