import { defineConfig } from "vitest/config";
import whole from "../vitest.config.ts";

// What would take `npm test` past three minutes, or needs the registry.
export default defineConfig({ test: { ...whole.test, include: ["test/**/*.slow.ts"], testTimeout: 600_000 } });
