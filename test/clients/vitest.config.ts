import { resolve } from "node:path";
import { defineConfig } from "vitest/config";

export default defineConfig({
  root: resolve(import.meta.dirname, "../.."),
  test: { maxWorkers: "100%", include: ["test/clients/*.test.ts"], testTimeout: 180_000, hookTimeout: 180_000 },
});
