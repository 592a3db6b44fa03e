import type { Client } from "../client.ts";
import { copilot as layout } from "./layout.ts";

export const copilot: Client = {
  ...layout,
  instructions: async () => (await import("./instructions.ts")).copilotInstructions,
  agentFiles: async () => (await import("./agent-file.ts")).parseCopilotAgent,
  hooks: async () => (await import("./hooks.ts")).copilotHooks,
  carrier: async () => (await import("./carrier.ts")).copilotCarrier,
  headless: async () => (await import("./headless.ts")).copilotHeadless,
  probe: async () => (await import("./probe.ts")).copilotProbe,
};
