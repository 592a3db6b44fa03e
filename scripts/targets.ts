import { join } from "node:path";
import { installPackage, PROJECT } from "./project.ts";

export const TARGETS = [
  "linux-x64",
  "linux-arm64",
  "linux-x64-musl",
  "linux-arm64-musl",
  "darwin-arm64",
  "darwin-x64",
] as const;
export type Target = (typeof TARGETS)[number];

function isMusl(): boolean {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return process.platform === "linux" && !header.glibcVersionRuntime;
}

export const HOST = `${process.platform}-${process.arch}${isMusl() ? "-musl" : ""}` as Target;

/** Another target's runtime comes from Bun's own npm package, so a release needs nothing but the registry. */
export function runtimeOptions(target: Target): Bun.CompileBuildOptions {
  if (target === HOST) return {};
  const name = `@oven/bun-${target.replace("arm64", "aarch64")}`;
  const folder = installPackage(name, Bun.version, join(PROJECT, ".cache/runtimes", `${target}-${Bun.version}`));
  return { target: `bun-${target}`, executablePath: join(folder, "bin/bun") };
}
