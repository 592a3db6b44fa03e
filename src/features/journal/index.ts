import type { Feature } from "../feature.ts";

const load = (): Promise<typeof import("./rules.ts")> => import("./rules.ts");

export const journal: Feature = {
  rules: {
    SessionStart: [
      async (hook) => (await load()).pointAtJournal(hook),
      async (hook) => (await load()).recordStartFingerprint(hook),
    ],
    Stop: [async (hook) => (await load()).remindOfJournal(hook)],
  },
};
