import type { Client } from "../client.ts";
import { codex as layout } from "./layout.ts";

export const codex: Client = {
  ...layout,
  instructions: async () => (await import("./instructions.ts")).codexInstructions,
  agentFiles: async () => (await import("./agent-file.ts")).parseCodexAgent,
  hooks: async () => (await import("./hooks.ts")).codexHooks,
  headless: async () => (await import("./headless.ts")).codexHeadless,
  probe: async () => (await import("./probe.ts")).codexProbe,
  carrier: async () => (await import("./carrier.ts")).codexCarrier,
  plugin: async () => (await import("./plugin.ts")).codexPlugin,
};
