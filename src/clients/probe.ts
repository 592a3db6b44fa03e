import { claudeProbe } from "./claude/probe.ts";
import type { ClientId } from "./client.ts";
import { codexProbe } from "./codex/probe.ts";
import type { Probe } from "./probe-client.ts";

export const PROBES: Record<ClientId, Probe> = { claude: claudeProbe, codex: codexProbe };
