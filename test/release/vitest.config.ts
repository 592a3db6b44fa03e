import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["test/release/*.slow.ts"], testTimeout: 600_000 } });
