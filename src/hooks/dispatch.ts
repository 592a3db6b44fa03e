// Runs the rules that apply to a hook, and words their replies as both clients expect them.
import type { HookEvent } from "../clients/hook-client.ts";
import { gateSpawn, keepOrchestratorOut, remindOfFleet } from "../features/fleet/rules.ts";
import { deliverReports, holdVoidedWork } from "../features/guard/reports.ts";
import { holdPin, keepRolesInBounds } from "../features/guard/rules.ts";
import { holdPush } from "../features/sprint/rules.ts";
import { errorMessage } from "../platform/errors.ts";
import { printError } from "../platform/output.ts";
import type { Hook, Reply } from "./hook.ts";
import { idleNote } from "./roles.ts";

interface Rule {
  packs: string[];
  run(hook: Hook): Reply | undefined | Promise<Reply | undefined>;
}

const ROUTED = ["guard", "lead", "sprint"];
const reports: Rule = { packs: ROUTED, run: deliverReports };
const fleetReminder: Rule = { packs: ["fleet"], run: remindOfFleet };
const voidedWork: Rule = { packs: ["guard"], run: holdVoidedWork };
// These load on demand, since a tool call must not pay for them.
const journal = (step: "pointAtJournal" | "noteWhatWasFound" | "remindOfJournal"): Rule => ({
  packs: ["journal"],
  run: async (hook) => (await import("../features/journal/rules.ts"))[step](hook),
});
const verdict: Rule = {
  packs: ["guard"],
  run: async (hook) => (await import("../features/guard/verdict.ts")).watchReviewer(hook),
};
const review: Rule = {
  packs: ["lead"],
  run: async (hook) => (await import("../features/lead/rules.ts")).remindOfReview(hook),
};
const substitution: Rule = {
  packs: ROUTED,
  run: async (hook) => (await import("../features/guard/substitution.ts")).noteSubstitution(hook),
};

/** Codex fires no start event when it gives a reviewer a follow-up, so the reviewer's next command stands in for one. */
const resumedReviewer: Rule = {
  packs: ["guard"],
  run(hook) {
    const isIdle = hook.subagent && hook.session.read(idleNote(hook.subagent.id)) !== undefined;
    return isIdle && hook.call?.kind === "shell" ? verdict.run(hook) : undefined;
  },
};

const RULES: Record<HookEvent, Rule[]> = {
  SessionStart: [journal("pointAtJournal"), journal("noteWhatWasFound"), fleetReminder],
  UserPromptSubmit: [voidedWork, reports, fleetReminder],
  PreToolUse: [
    { packs: ["guard"], run: keepRolesInBounds },
    { packs: ["guard"], run: holdPin },
    voidedWork,
    resumedReviewer,
    { packs: ["sprint"], run: holdPush },
    { packs: ["fleet"], run: keepOrchestratorOut },
    { packs: ["fleet"], run: gateSpawn },
  ],
  PostToolUse: [substitution, reports],
  SubagentStart: [verdict],
  SubagentStop: [verdict, substitution],
  Stop: [reports, journal("remindOfJournal"), review],
};

/** A stop that a hook has already put off goes ahead, and so does one that only waits for a subagent. */
function mustLetStop({ event, payload }: Hook): boolean {
  const isWaiting = payload.background_tasks?.some((task) => task.agent_type && task.status === "running");
  return event === "Stop" && Boolean(payload.stop_hook_active || isWaiting);
}

export async function answer(hook: Hook): Promise<object | undefined> {
  if (mustLetStop(hook)) return undefined;
  const replies: Reply[] = [];
  for (const rule of RULES[hook.event].filter(({ packs }) => packs.some((pack) => hook.packs.includes(pack)))) {
    try {
      replies.push((await rule.run(hook)) ?? {});
    } catch (error) {
      // One rule's fault leaves the others in force.
      printError(`domestique: ${errorMessage(error)}`);
    }
  }
  const all = (key: keyof Reply): string | undefined =>
    replies.flatMap((reply) => reply[key] ?? []).join("\n\n") || undefined;
  const [reason, additionalContext, systemMessage] = [all("refusal"), all("context"), all("notice")];
  const hookEventName = hook.event;
  if (reason && hookEventName === "PreToolUse")
    return { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: reason } };
  if (reason) return { decision: "block", reason, systemMessage };
  if (additionalContext) return { hookSpecificOutput: { hookEventName, additionalContext }, systemMessage };
  return systemMessage ? { systemMessage } : undefined;
}
