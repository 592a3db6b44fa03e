// Orchestrator-only mode: the main thread plans and reviews, and workers write the code.
import type { HookRule } from "../../hooks/hook.ts";
import type { Feature } from "../feature.ts";
import { fleetModePath, readFleetMode } from "./mode.ts";

/** A rule for the main thread while the mode is on. */
function whileOn(rule: HookRule): HookRule {
  return (hook) => (!hook.subagent && readFleetMode(hook.project.repository) ? rule(hook) : undefined);
}

const remind = whileOn(async (hook) => (await import("./reminder.ts")).remindOfFleet(hook));
const denyEdits = whileOn(async (hook) => (await import("./edits.ts")).denyMainThreadEdits(hook));
const reportEdits = whileOn(async (hook) => (await import("./edits.ts")).reportHiddenEdits(hook));
const denySpawn: HookRule = async (hook) =>
  hook.call?.kind === "spawn" ? (await import("./spawns.ts")).denyFrontierSpawn(hook) : undefined;

export const fleet: Feature = {
  rules: {
    SessionStart: [remind],
    UserPromptSubmit: [remind],
    PreToolUse: [denyEdits, denySpawn],
    PostToolUse: [reportEdits],
    // A client may fire no PostToolUse after a command that failed.
    Stop: [reportEdits],
  },
  afterShell: true,
  chosenExecutor: (repository) => readFleetMode(repository)?.executor,
  // Left behind, the mode would be on again, unasked, after the next install.
  setting: { title: "fleet mode", path: fleetModePath },
};
