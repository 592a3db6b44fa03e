// What the real releases wrote. See record.mjs.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { repo } from "../../support/sandbox.ts";

const recorded = (release) =>
  JSON.parse(brotliDecompressSync(readFileSync(join(import.meta.dirname, `${release}.json.br`))));

export const RELEASES = { "1.0.0": recorded("1.0.0"), "2.0.0": recorded("2.0.0") };

export function oldInstall(name, release = "1.0.0") {
  const here = repo();
  const { files, tracked } = RELEASES[release][name];
  here.at("..").write(files);
  if (tracked.length > 0) here.git("add", "--", ...tracked);
  here.git("commit", "-q", "--allow-empty", "-m", `as ${release} left it`);
  return here;
}
