import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Tracker } from "../tracker.ts";
import { PLAN_EXTENSION, PLANS_FOLDER } from "./paths.ts";

export const markdown: Tracker = {
  id: "markdown",
  plansFolder: PLANS_FOLDER,
  isUsedIn: () => true,
  recognizes: (ref, folder) =>
    PLAN_EXTENSION.test(ref) || statSync(resolve(folder, ref), { throwIfNoEntry: false })?.isFile() === true,
  open: async (ref, folder) => (await import("./plan.ts")).openPlanFile(markdown, ref, folder),
  unfinishedPlans: async (root) => (await import("./plan.ts")).unfinishedPlanFiles(join(root, PLANS_FOLDER)),
};
