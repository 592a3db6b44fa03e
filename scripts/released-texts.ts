// Adds what a release installs to the digests in src/migrate/released.json: bun scripts/released-texts.ts PATH-TO-ITS-BINARY
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { withPinsOf } from "../src/installer/plan/pins.ts";
import { plain } from "../src/text/bytes.ts";
import { digest } from "../src/text/digest.ts";
import { BLOCK_NAMES, markersOf, scan } from "../src/text/markers.ts";
import { PROJECT } from "./project.ts";

const OUTPUT: string = join(PROJECT, "src/migrate/released.json");
const binary: string = resolve(process.argv[2] ?? "");
const digests: Set<string> = new Set(JSON.parse(readFileSync(OUTPUT, "utf8")).split(" ").filter(Boolean));

/** False if the release refuses these arguments, as it does a pack that is not for this mode. */
function record(args: string[]): boolean {
  const scratch = mkdtempSync(join(tmpdir(), "domestique-released-"));
  const [cwd, env] = [join(scratch, "project"), { PATH: process.env.PATH, HOME: scratch }];
  mkdirSync(cwd);
  const isInstalled = spawnSync(binary, args, { cwd, env }).status === 0;
  const files = readdirSync(scratch, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const path of files.map(({ parentPath, name }) => join(parentPath, name))) {
    if (!/\.(?:md|toml|yaml|txt)$/.test(path) || /\/\.domestique\/base\//.test(path)) continue;
    const text = plain(readFileSync(path, "latin1"));
    const blocks = BLOCK_NAMES.flatMap((name) => scan(text, markersOf(name)).block?.body ?? []);
    for (const found of blocks.length > 0 ? blocks : [text, withPinsOf("", text)]) digests.add(digest(found));
  }
  rmSync(scratch, { recursive: true });
  return isInstalled;
}

function subsets([first, ...rest]: string[]): string[][] {
  return first === undefined ? [[]] : subsets(rest).flatMap((some) => [some, [first, ...some]]);
}

const names: string[] = readdirSync(join(PROJECT, "templates")).filter(
  (name) => !name.includes(".") && name !== "loop",
);
const help: string = execFileSync(binary, ["--help"], { encoding: "utf8" });
// A policy is made of the texts of all its packs, in the words of the clients that share it.
for (const mode of [[], ["--guest"], ["--global"]]) {
  const packs = names.filter((name) => record([...mode, "--with", name]));
  for (const platform of help.includes("opencode") ? ["claude", "codex", "all"] : ["both"])
    for (const chosen of subsets(packs))
      record([...mode, "--platform", platform, "--with", ["loop", ...chosen].join()]);
}
writeFileSync(OUTPUT, `${JSON.stringify([...digests].sort().join(" "))}\n`);
