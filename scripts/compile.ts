import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Stamp } from "../src/commands/update/release/stamp.ts";
import { loadPacks } from "../src/packs/load.ts";
import { NOTICES, notices } from "./notices.ts";
import { PROJECT } from "./project.ts";
import { signedAdHoc } from "./sign.ts";
import { HOST, runtimeOptions, type Target } from "./targets.ts";

/** What the binary and the npm package share. Splitting keeps a chunk that is not imported from costing anything. */
function bundleOptions(stamp: Stamp): Bun.BuildConfig {
  return {
    entrypoints: [join(PROJECT, "src/main.ts")],
    format: "esm",
    splitting: true,
    minify: true,
    // Constants that stand in for names that the source declares.
    define: {
      BUILT_IN_PACKS: JSON.stringify(loadPacks(join(PROJECT, "templates"))),
      BUILD_STAMP: JSON.stringify(stamp),
    },
  };
}

/**
 * `native` is machine code without Bun's own command-line tools: it starts a third faster, at half the download.
 * Bun marks both options experimental, so only the target that the whole test suite runs on gets them.
 */
type BuildKind = "native" | "bytecode";

function buildKindOf(target: Target): BuildKind {
  // Machine code cannot be cross-compiled.
  return target === HOST && target === "linux-x64" ? "native" : "bytecode";
}

/** Writes the standalone binary. Tests and releases get it from here alike, so what is shipped is what was tested. */
export async function compile(
  outfile: string,
  stamp: Stamp & { target: Target },
  kind = buildKindOf(stamp.target),
): Promise<void> {
  const executable = {
    outfile,
    ...runtimeOptions(stamp.target),
    // With autoloading on, the binary would read a repo's .env and run what its bunfig.toml preloads.
    autoloadDotenv: false,
    autoloadBunfig: false,
    // A run is over before compiling its bytecode pays. Hot loops still reach the compiler, a little later.
    ...(kind === "native" ? { aot: true, trim: true } : { jitPolicy: 8 }),
  };
  await Bun.build({ ...bundleOptions(stamp), compile: executable, bytecode: kind === "bytecode" });
  if (stamp.target === "darwin-x64") writeFileSync(outfile, signedAdHoc(readFileSync(outfile)));
}

/** Writes the code of the npm package, with every dependency inside it. */
export async function bundleForNode(outdir: string): Promise<void> {
  rmSync(outdir, { recursive: true, force: true });
  const options: Bun.BuildConfig = { ...bundleOptions({}), outdir, target: "node", plugins: [jsoncAsModule] };
  const { metafile } = await Bun.build({ ...options, metafile: true });
  writeFileSync(join(outdir, NOTICES), notices(Object.keys(metafile?.inputs ?? {})));
  chmodSync(join(outdir, "main.js"), 0o755);
}

/** The entry that jsonc-parser offers to Node loads its parts in a way that no bundler can follow. */
const jsoncAsModule: Bun.BunPlugin = {
  name: "jsonc-parser as a module",
  setup(build: Bun.PluginBuilder): void {
    const path = Bun.resolveSync("jsonc-parser/lib/esm/main.js", PROJECT);
    build.onResolve({ filter: /^jsonc-parser$/ }, () => ({ path }));
  },
};
