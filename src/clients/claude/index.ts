import type { Client } from "../client.ts";
import { claude as layout } from "./layout.ts";

export const claude: Client = {
  ...layout,
  instructions: async () => (await import("./instructions.ts")).claudeInstructions,
  agentFiles: async () => (await import("./agent-file.ts")).parseClaudeAgent,
  hooks: async () => (await import("./hooks.ts")).claudeHooks,
  headless: async () => (await import("./headless.ts")).claudeHeadless,
  probe: async () => (await import("./probe.ts")).claudeProbe,
  carrier: async () => (await import("./carrier.ts")).claudeCarrier,
  plugin: async () => (await import("./plugin.ts")).claudePlugin,
};
