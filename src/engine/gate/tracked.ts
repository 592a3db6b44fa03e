import type { TrackedTask } from "../../trackers/tracker.ts";
import type { GateTask } from "./task.ts";

/** Plans often end with a task such as "Verify acceptance criteria", which changes nothing if all is well. */
const ONLY_CHECKS =
  /^(?:\[\w+\] )*(?:(?:final|manual(?:ly)?|full|re-?) ?)*(?:verif|validat|confirm|check|review|audit|run |smoke)/i;

export function gateTaskOf({ id, title, body, files, forbidden, kind }: TrackedTask): GateTask {
  // A parent's subtasks may have done all of its work.
  const allowEmpty = kind === "parent" || ONLY_CHECKS.test(title);
  return { id, spec: `${title}\n\n${body}`.trim(), scope: files, forbidden, allowEmpty };
}
