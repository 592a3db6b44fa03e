import { startDetached } from "../../platform/detached.ts";

/** A Mac goes to sleep when nobody types. This holds that off until our process ends. */
export function keepAwake(): void {
  if (process.platform === "darwin") startDetached("/usr/bin/caffeinate", ["-i", "-w", String(process.pid)]);
}
