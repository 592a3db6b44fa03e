// A spec: a planner turns it into a plan file, which runs like any other once the user approves it.
import { existsSync } from "node:fs";
import { isTerminal } from "../../../platform/output.ts";
import { SPEC_FILE, SPEC_PLAN_FILE } from "../../sources/spec.ts";
import { isDone } from "../../task/life.ts";
import { replaceFile } from "../../workspace/files.ts";
import { askForPlan } from "./planner.ts";
import { previewRun } from "./preview.ts";
import type { Run } from "./run.ts";

export async function planSpec(run: Run): Promise<void> {
  const { log, backlog, control, request, group } = run;
  if (!request.spec) return;
  const { text, isApproved } = request.spec;
  const planFile = log.folder.file(SPEC_PLAN_FILE);
  if (!existsSync(planFile)) {
    replaceFile(log.folder.file(SPEC_FILE), text);
    replaceFile(planFile, await askForPlan(run, await run.agents.planner(), text));
    await backlog.open();
    await previewRun(run);
  }
  const isBuilt = (key: string): boolean =>
    !backlog.isPlanned(key) || isDone(log.life(key)) || Boolean(log.life(key).landing);
  if (isApproved || log.state.keys.every(isBuilt)) return;
  if ((await isTerminal(0)) && (await isTerminal(2))) {
    const { confirm } = await import("@clack/prompts");
    const message = request.kind === "issue" ? `Run the plan of ${log.folder.name}?` : "Run this plan?";
    const ask = (): Promise<unknown> =>
      confirm({ message, initialValue: false, output: process.stderr, signal: control.signal });
    if ((await group.oneAtATime(() => group.screen.whilePaused(ask))) === true) return;
  }
  throw control.end(
    "stopped",
    `the plan is not approved. Read or edit ${planFile}, then run the same command with --yes`,
  );
}
