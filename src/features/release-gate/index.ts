import { readFileSync } from "node:fs";
import type { Feature } from "../feature.ts";
import { denySkippedHook } from "../skipped-hooks.ts";

export const releaseGate: Feature = {
  rules: {
    SessionStart: [async (hook) => (await import("../git-hook-status.ts")).reportMissingGitHook(hook, "pre-push")],
    PreToolUse: [denySkippedHook("push")],
  },
  gitHook: {
    name: "pre-push",
    // Any branch can be pushed while another is checked out.
    runsOnEveryBranch: true,
    check: async ({ repository, roots, args }) =>
      (await import("./push.ts")).pushProblems(repository, roots, args, readFileSync(0, "utf8")),
  },
};
