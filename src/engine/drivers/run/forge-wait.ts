// Waits out the forge's rate limits and outages.
import { setTimeout as sleep } from "node:timers/promises";
import type { Forge } from "../../../forge/forge.ts";
import { ForgeUnavailable } from "../../../forge/forge.ts";
import type { RunControl } from "./control.ts";
import { MAX_WAIT_SEC } from "./launcher.ts";
import type { ForgeRequest, PreparedRun } from "./run.ts";

export interface Patience {
  control: RunControl;
  limitSec: number;
  tell(cause: string, until: number): void;
}

const MAX_DELAY_MS = 5 * 60_000;

/** Makes the call again for as long as waiting may help. Past the limit or the deadline it fails, with exit code 7. */
export async function patiently<Result>(
  call: () => Promise<Result>,
  { control, limitSec, tell }: Patience,
): Promise<Result> {
  const last = Math.min(Date.now() + limitSec * 1000, control.deadline ?? Number.POSITIVE_INFINITY);
  for (let failures = 0; ; failures++) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof ForgeUnavailable)) throw error;
      const asked = Math.max(error.retryAt - Date.now(), 1000);
      const until = Date.now() + Math.max(asked, Math.min(asked * 2 ** failures, MAX_DELAY_MS));
      if (until > last) throw error;
      tell(error.message, until);
      await sleep(until - Date.now(), undefined, { signal: control.signal }).catch(() => control.throwIfAborted());
    }
  }
}

export function askForge<Result>(run: PreparedRun, call: (forge: Forge) => Promise<Result>): Promise<Result> {
  const { control, settings, log, request } = run;
  return patiently(() => call((request.onForge as ForgeRequest).forge), {
    control,
    limitSec: settings.max_wait_sec ?? MAX_WAIT_SEC,
    tell: (cause, until) => log.record({ type: "waiting", cause, until }),
  });
}
