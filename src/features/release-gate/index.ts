import { readFileSync } from "node:fs";
import { effectsOfCall } from "../../hooks/effects.ts";
import type { HookRule } from "../../hooks/hook.ts";
import type { Effect } from "../../hooks/shell/effects.ts";
import type { Feature } from "../feature.ts";
import { denySkippedHook } from "../skipped-hooks.ts";

const OUR_HOOK = /\/\.git\/(?:domestique\/)?hooks(?:\/(?:pre-push|\*))?$/;

/** A blocked push prints the command that allows its finding. That decision is the user's. */
const denyAllowing: HookRule = async ({ call, cwd }) => {
  if (call?.kind !== "shell" || !call.command.includes("--allow")) return undefined;
  const commands = (await import("../../hooks/shell/effects.ts")).commandsIn(call.command, cwd);
  if (!commands.some(({ words }) => /^(?:domestique|dom) scan .*--allow/.test(words.join(" ")))) return undefined;
  return {
    refusal: "domestique: an agent may not allow a finding. Take it out of the commit, or ask the user to allow it.",
  };
};

/** Git would run no hook of ours after `git config core.hooksPath elsewhere` or `rm .git/hooks/pre-push`. */
const denyDisabling: HookRule = async (hook) => {
  if (hook.call?.kind !== "shell" || !/hooks/i.test(hook.call.command)) return undefined;
  const disables = ({ kind, path }: Effect): boolean =>
    kind === "moveHooks" || (kind === "remove" && OUR_HOOK.test(path));
  if (!(await effectsOfCall(hook)).some(disables)) return undefined;
  return {
    refusal:
      "domestique: an agent may not move or remove git's hooks, since the release gate runs from them. Ask the user to, and to run `domestique` afterwards.",
  };
};

export const releaseGate: Feature = {
  rules: {
    SessionStart: [async (hook) => (await import("../git-hook-status.ts")).reportMissingGitHook(hook, "pre-push")],
    PreToolUse: [denySkippedHook("push"), denyAllowing, denyDisabling],
  },
  gitHook: {
    name: "pre-push",
    // Any branch can be pushed while another is checked out.
    runsOnEveryBranch: true,
    check: async ({ repository, roots, args }) =>
      (await import("./push.ts")).pushProblems(repository, roots, args, readFileSync(0, "utf8")),
  },
};
