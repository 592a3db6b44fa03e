import { join } from "node:path";
import { loadPacks } from "../src/packs/load.ts";
import { PROJECT } from "./project.ts";

/** Constants that every bundle gets in place of the names that the source declares. */
export function buildConstants(): Record<string, string> {
  return { BUILT_IN_PACKS: JSON.stringify(loadPacks(join(PROJECT, "templates"))) };
}

/** Writes the standalone binary. */
export async function compile(outfile: string): Promise<void> {
  await Bun.build({
    entrypoints: [join(PROJECT, "src/main.ts")],
    // With autoloading on, the binary would read a repo's .env and run what its bunfig.toml preloads.
    compile: { outfile, autoloadDotenv: false, autoloadBunfig: false },
    bytecode: true,
    format: "esm",
    splitting: true,
    minify: true,
    define: buildConstants(),
  });
}
