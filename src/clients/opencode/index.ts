import type { Client } from "../client.ts";
import { opencode as layout } from "./layout.ts";

export const opencode: Client = {
  ...layout,
  instructions: async () => (await import("./instructions.ts")).opencodeInstructions,
  agentFiles: async () => (await import("./agent-file.ts")).parseOpencodeAgent,
  hooks: async () => (await import("./hooks.ts")).opencodeHooks,
  headless: async () => (await import("./headless.ts")).opencodeHeadless,
  carrier: async () => (await import("./carrier.ts")).opencodeCarrier,
  probe: async () => (await import("./probe.ts")).opencodeProbe,
};
