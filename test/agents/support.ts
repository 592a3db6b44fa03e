import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { PROJECT } from "../support/sandbox.ts";

/** Whether bubblewrap is installed, and this system lets it start. */
export const hasSandbox = spawnSync("bwrap", ["--ro-bind", "/", "/", "--unshare-all", "true"]).status === 0;

/** Whether it also lets anyone mount an overlay, which takes Linux 5.11. */
export const hasOverlay =
  hasSandbox &&
  spawnSync("unshare", [
    ...["-Urm", "sh", "-c"],
    "mount -t tmpfs none /tmp && cd /tmp && mkdir a b && mount -t overlay none -o lowerdir=a:b,userxattr a",
  ]).status === 0;

/** Gives this process the environment of a scratch folder, and no other variable, until the test ends. */
export function enter(folder, env = {}) {
  const wanted = { ...folder.env, DOMESTIQUE_TEMPLATES: join(PROJECT, "templates"), ...env };
  for (const name of Object.keys({ ...process.env, ...wanted })) vi.stubEnv(name, wanted[name]);
  onTestFinished(() => vi.unstubAllEnvs());
}
