// For tests that need thousands of runs, or a file system that fails on cue.
import { join } from "node:path";
import { vi } from "vitest";
import { projectTarget } from "../../src/installer/target.ts";
import { loadPacks } from "../../src/packs/load.ts";
import { PROJECT } from "./sandbox.ts";

const loop = loadPacks(join(PROJECT, "templates")).find((pack) => pack.default);

/** Points this process at a sandbox. Returns its target, and the loop pack, which the test may edit. */
export function inProcess(here) {
  for (const name of ["HOME", "GIT_CONFIG_NOSYSTEM"]) vi.stubEnv(name, here.env[name]);
  for (const name of ["XDG_CONFIG_HOME", "DOMESTIQUE_TEMPLATES"]) vi.stubEnv(name, "");
  const pack = structuredClone(loop);
  vi.stubGlobal("BUILT_IN_PACKS", [pack]);
  return { target: projectTarget(here.path), pack };
}
