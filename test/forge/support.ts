import { onTestFinished, vi } from "vitest";
import { openForge } from "../../src/forge/forge.ts";

/** Opens the forge in this process, which gets the sandbox's variables and none of its own until the test ends. */
export function forgeIn(here, env = {}) {
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ ...here.env, ...env })) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return openForge(here.path);
}
