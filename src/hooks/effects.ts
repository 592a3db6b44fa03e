import { resolve } from "node:path";
import type { Hook } from "./hook.ts";
import type { Effect } from "./shell/effects.ts";

/** What the tool call would do. The shell parser loads only for a rule that asks. */
export async function effectsOfCall({ call, cwd }: Hook): Promise<Effect[]> {
  if (call?.kind === "shell") return (await import("./shell/effects.ts")).effectsOf(call.command, cwd);
  return call?.kind === "edit" ? call.paths.map((path) => ({ kind: "write", path: resolve(cwd, path) })) : [];
}
