import type { Feature } from "../feature.ts";

export const parity: Feature = {
  rules: {
    SessionStart: [async (hook) => (await import("../git-hook-status.ts")).reportMissingGitHook(hook, "pre-commit")],
  },
  gitHook: {
    name: "pre-commit",
    async check({ repository, roots }) {
      const { stagedParityProblem } = await import("./staged.ts");
      return roots.flatMap((root) => stagedParityProblem(repository.top, root) ?? []);
    },
  },
  advise: async (read) => (await import("./compare.ts")).adviceOnDifference(read),
};
