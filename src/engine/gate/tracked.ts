import type { TrackedTask } from "../../trackers/tracker.ts";
import type { GateTask } from "./task.ts";

/** Plans often end with a task such as "Verify acceptance criteria", which changes nothing if all is well. */
const ONLY_CHECKS =
  /^(?:(?:final|manual(?:ly)?|full|end-to-end) |re-?)*(?:verif|validat|confirm|check\b|review\b|audit\b|run |smoke)/i;
/** "Validate the email address" starts the same way, so where no reviewer will judge, the title must also say this. */
const NAMES_CHECKS =
  /\b(?:acceptance|criteria|tests?|suite|lint\w*|quickstart|everything)\b|^(?:final )?(?:verification|validation|review)$/i;
/** Plans also end with a task that is no worker's to do, such as "Move plan to completed". */
const ONLY_BOOKKEEPING = /^(?:(?:move|archive) (?:th\w+ )?plan\b|(?:final )?(?:commit|push) (?:and|to) )/i;

export function gateTaskOf({ id, title, body, files, forbidden, kind }: TrackedTask, isReviewed = true): GateTask {
  const onlyChecks = ONLY_CHECKS.test(title) && (isReviewed || NAMES_CHECKS.test(title));
  // A parent's subtasks may have done all of its work.
  const allowEmpty = kind === "parent" || onlyChecks || ONLY_BOOKKEEPING.test(title);
  return { id, spec: `${title}\n\n${body}`.trim(), scope: files, forbidden, allowEmpty };
}
