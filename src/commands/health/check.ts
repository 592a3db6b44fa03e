import type { ClientId } from "../../clients/client.ts";
import type { Finding } from "../../clients/probe-client.ts";

/** One thing that doctor looked at. */
export interface Check {
  name: string;
  client?: ClientId;
  /** What it saw, such as a version. */
  detail?: string;
  findings: Finding[];
}

export function failing(name: string, level: Finding["level"], message: string, fix: string): Check {
  return { name, findings: [{ level, message, fix }] };
}
