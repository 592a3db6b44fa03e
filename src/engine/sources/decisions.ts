// What the user has decided by a redo or a drop, which no repair may undo.
import type { Finding } from "../gate/evidence.ts";
import { refusal } from "../gate/evidence.ts";
import { changesBetween } from "../git/commits.ts";
import { commitAt } from "../git/repo.ts";
import type { Work } from "../git/work.ts";
import { rebaseWork, workOf } from "../git/work.ts";
import type { RunLog } from "../records/log.ts";

/** The files in which a repair puts back what the user has had redone or dropped. */
export async function undoneDecisions(log: RunLog, work: Work): Promise<Finding[]> {
  const { repo } = log.folder;
  const findings: Finding[] = [];
  for (const { task, before, after } of log.state.decisions) {
    if (!(await commitAt(repo, before)) || !(await commitAt(repo, after))) continue;
    const reversal = await workOf(repo, after, await changesBetween(repo, after, before));
    // A decision stands in a file for as long as reversing it would change something there.
    const standingIn = async (commit: string): Promise<string[]> => (await rebaseWork(repo, reversal, commit)).paths;
    const [stood, stands] = [await standingIn(work.base), await standingIn(work.commit)];
    const undone = stood.filter((path) => !stands.includes(path));
    findings.push(...refusal(`it undoes what the user decided about task ${log.life(task).label.id}`, undone));
  }
  return findings;
}
