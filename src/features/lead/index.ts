import type { Feature } from "../feature.ts";

export const lead: Feature = {
  rules: { Stop: [async (hook) => (await import("./rules.ts")).remindOfReview(hook)] },
  contribute: async (context) => (await import("./project-facts.ts")).projectFacts(context),
};
