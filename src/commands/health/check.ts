import type { ClientId } from "../../clients/index.ts";
import type { HealthFinding } from "../../clients/probe/probe.ts";

/** One thing that doctor looked at. */
export interface Check {
  name: string;
  client?: ClientId;
  /** What it saw, such as a version. */
  detail?: string;
  findings: HealthFinding[];
}

export function failing(name: string, level: HealthFinding["level"], message: string, fix: string): Check {
  return { name, findings: [{ level, message, fix }] };
}
