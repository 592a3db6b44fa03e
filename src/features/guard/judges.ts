// A judge keeps its shell, so what it leaves behind is compared with what it found.

import type { HookReply } from "../../clients/hook-client.ts";
import { fingerprintParts } from "../../git/fingerprint.ts";
import { findRepository } from "../../git/repository.ts";
import type { Hook } from "../../hooks/hook.ts";
import { leaveReport } from "../../hooks/reports.ts";
import { ourRole } from "../../hooks/roles.ts";
import { TRACKER_PATHS, trackerOf } from "../../trackers/index.ts";
import { idleNote, VOIDED } from "./void-review.ts";

type RepoState = Record<string, string | undefined>;

async function read(folder: string, root: string): Promise<RepoState> {
  // First, because a tracker's program may write files as it starts.
  const tracker = trackerOf(root);
  const tracked = await tracker.fingerprint?.(root);
  return { ...fingerprintParts(folder, { names: TRACKER_PATHS }), [tracker.id]: tracked };
}

export async function watchJudge(hook: Hook): Promise<HookReply | undefined> {
  const { subagent, session, project } = hook;
  const role = ourRole(hook, subagent?.type);
  if (!subagent || !role?.judge) return undefined;
  const note = `found-${subagent.id}`;
  if (hook.event !== "SubagentStop") {
    session.take(idleNote(subagent.id));
    // The session may have moved to another work tree of the repository.
    const here = findRepository(hook.cwd);
    const folder = here && here.commonDir === project.repository?.commonDir ? here.top : project.root;
    session.write(
      note,
      JSON.stringify({ folder, before: await read(folder, project.root), isNew: hook.event === "SubagentStart" }),
    );
    return undefined;
  }

  const found = session.take(note);
  if (!found) return undefined;
  session.write(idleNote(subagent.id), "");
  const { folder, before, isNew }: { folder: string; before: RepoState; isNew: boolean } = JSON.parse(found);
  const after = await read(folder, project.root);
  const changed = Object.keys(before).filter((part) => after[part] !== undefined && after[part] !== before[part]);
  if (changed.length === 0) {
    if (isNew) session.take(VOIDED);
    return undefined;
  }
  const fact = `domestique: the ${role.name}'s verdict is void, because the repo changed while it ran (${changed.join(", ")}).`;
  const report = `${fact} Count it as FAIL, undo nothing, and show the user \`git status --short\`. Commits, pushes and closing tasks are held until the user replies or a new review ends cleanly.`;
  session.write(VOIDED, report);
  leaveReport(hook, `void-${subagent.id}`, report);
  const refusal = `${fact} Run nothing more. Reply with "VOID" in place of your verdict, and say which of your commands could have changed it.`;
  return { notice: fact, refusal: hook.wasRefused ? undefined : refusal };
}
