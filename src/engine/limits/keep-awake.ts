import { spawn } from "node:child_process";

/** A Mac goes to sleep when nobody types. This holds that off until our process ends. */
export function keepAwake(): void {
  if (process.platform !== "darwin") return;
  spawn("/usr/bin/caffeinate", ["-i", "-w", String(process.pid)], { stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
