import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { InvalidArgumentError, Option, program } from "commander";
import { archiveName, MANIFEST, type ReleaseManifest } from "../src/commands/update/release/manifest.ts";
import { VERSION } from "../src/platform/version.ts";
import { compile } from "./compile.ts";
import { PROJECT } from "./project.ts";
import { HOST, TARGETS, type Target } from "./targets.ts";

function parseBaseUrl(text: string): string {
  if (!/^https?:\/\/[^?#]+$/.test(text) || !URL.canParse(text)) {
    throw new InvalidArgumentError("Give the http(s) URL of the folder that will serve the files, with no ? or #.");
  }
  return new URL(text).href.replace(/\/+$/, "");
}

function parseTargets(list: string): Target[] {
  return list.split(",").map((name) => {
    const target = name === "host" ? HOST : TARGETS.find((known) => known === name);
    if (target) return target;
    throw new InvalidArgumentError(`Choose from host, ${TARGETS.join(", ")}.`);
  });
}

function stampedInstaller(url: string): string {
  const assignment = `RELEASE_URL='${url.replaceAll("'", "'\\''")}'`;
  return readFileSync(join(PROJECT, "install.sh"), "utf8").replace("RELEASE_URL=''", () => assignment);
}

const { out, baseUrl, targets } = program
  .name("npm run release --")
  .requiredOption("--out <dir>", "where to write the release", (path) => resolve(process.env.INIT_CWD ?? ".", path))
  .requiredOption("--base-url <url>", "where its files will be served", parseBaseUrl)
  .addOption(new Option("--targets <list>", "host, or target names").argParser(parseTargets).default(TARGETS))
  .parse()
  .opts<{ out: string; baseUrl: string; targets: Target[] }>();

mkdirSync(out, { recursive: true });
const manifest: ReleaseManifest = { version: VERSION, sha256: {} };
for (const target of targets) {
  const binary = join(out, `domestique-${target}`);
  await compile(binary, { target, releaseUrl: baseUrl });
  const archive = Bun.gzipSync(readFileSync(binary), { library: "libdeflate", level: 12 });
  rmSync(binary);
  writeFileSync(join(out, archiveName(target)), archive);
  manifest.sha256[archiveName(target)] = Bun.SHA256.hash(archive, "hex");
  console.log(`${archiveName(target)}  ${(archive.length / 1e6).toFixed(1)} MB`);
}
writeFileSync(join(out, "install.sh"), stampedInstaller(baseUrl), { mode: 0o755 });
// Last, so that a folder that is being served never lists a file that is not there yet.
writeFileSync(join(out, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
console.log(`Wrote domestique ${VERSION} to ${out}, to be served at ${baseUrl}`);
