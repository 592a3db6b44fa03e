import { readFileSync } from "node:fs";
import type { HookRule } from "../../hooks/hook.ts";
import type { Feature } from "../feature.ts";
import { denySkippedHook } from "../skipped-hooks.ts";

/** A blocked push prints the command that allows its finding. That decision is the user's. */
const denyAllowing: HookRule = async ({ call, cwd }) => {
  if (call?.kind !== "shell" || !call.command.includes("--allow")) return undefined;
  const commands = (await import("../../hooks/shell/effects.ts")).commandsIn(call.command, cwd);
  if (!commands.some(({ words }) => /^(?:domestique|dom) scan .*--allow/.test(words.join(" ")))) return undefined;
  return {
    refusal: "domestique: an agent may not allow a finding. Take it out of the commit, or ask the user to allow it.",
  };
};

export const releaseGate: Feature = {
  rules: {
    SessionStart: [async (hook) => (await import("../git-hook-status.ts")).reportMissingGitHook(hook, "pre-push")],
    PreToolUse: [denySkippedHook("push"), denyAllowing],
  },
  gitHook: {
    name: "pre-push",
    // Any branch can be pushed while another is checked out.
    runsOnEveryBranch: true,
    check: async ({ repository, roots, args }) =>
      (await import("./push.ts")).pushProblems(repository, roots, args, readFileSync(0, "utf8")),
  },
};
