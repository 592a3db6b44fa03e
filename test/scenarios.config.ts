import { defineConfig } from "vitest/config";
import whole from "../vitest.config.ts";

// The main scenarios, for a build that the whole suite does not run on. DOMESTIQUE_TEST_BINARY names it.
export default defineConfig({
  test: {
    ...whole.test,
    include: [
      "test/cli.test.ts",
      "test/install/{clone,guest,migration,packs,upgrade,uninstall,undo}.test.ts",
      "test/hooks/{entry,guard}.test.ts",
      "test/run/{job,queue}.test.ts",
      "test/review/review.test.ts",
      "test/agents/run.test.ts",
    ],
  },
});
