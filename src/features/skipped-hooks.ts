import { effectsOfCall } from "../hooks/effects.ts";
import type { HookRule } from "../hooks/hook.ts";

/** A rule that keeps every agent from getting a push or a commit past git's hooks, as `--no-verify` does. */
export function denySkippedHook(kind: "push" | "commit"): HookRule {
  return async (hook) => {
    // Most commands do not have the word, and so need no parser.
    if (hook.call?.kind !== "shell" || !/push|send-pack|commit|merge/.test(hook.call.command)) return undefined;
    const skips = (await effectsOfCall(hook)).some((effect) => effect.kind === kind && effect.skipsHooks);
    if (!skips) return undefined;
    return {
      refusal: `domestique: an agent may not ${kind} with git's hooks switched off, as --no-verify does. Fix what the hook reports, or ask the user to ${kind} it themselves.`,
    };
  };
}
