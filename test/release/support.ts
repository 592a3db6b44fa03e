import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished } from "vitest";
import { BINARY, PROJECT } from "../support/sandbox.ts";

export const VERSION = JSON.parse(fs.readFileSync(join(PROJECT, "package.json"), "utf8")).version;

export const installed = (program) => ["/usr/bin", "/bin"].some((bin) => fs.existsSync(join(bin, program)));

/** Serves a folder on loopback. `routes` answer for single files instead; `requests` lists what was asked for. */
export async function serve(served, routes = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    const name = request.url.slice(1);
    requests.push(name);
    if (routes[name]) routes[name](response);
    else if (served.has(name)) response.end(served.read(name, null));
    else response.writeHead(404).end();
  });
  await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export const cutShort = (response) =>
  response.writeHead(200, { "content-length": 1000 }).write("half", () => response.destroy());

export const stall = (response) => response.writeHead(200, { "content-length": 1000 }).write("half");

/** A small stand-in for another build: the real binary under another version, perhaps with other templates. */
export function otherBuild(version, templates) {
  return `#!/bin/sh
[ "$1" != --version ] || { echo ${version}; exit; }
${templates ? `export DOMESTIQUE_TEMPLATES='${templates.path}'` : ""}
exec '${BINARY}' "$@"
`;
}

export const ARCHIVE = `domestique-${process.platform}-${process.arch}.gz`;

/** Fills a folder with a release of one binary. */
export function publish(release, version, binary) {
  const archive = gzipSync(binary);
  const sha256 = { [ARCHIVE]: createHash("sha256").update(archive).digest("hex") };
  return release.write({ [ARCHIVE]: archive, "manifest.json": JSON.stringify({ version, sha256 }, null, 2) });
}

/** The main job, with whichever `dom` is given: install for both clients, find nothing to do, and leave no trace. */
export function mainJob(here, dom) {
  const before = here.tree();
  expect(here.run(dom, ["--platform", "both", "--with", "guard"])).toMatchObject({ code: 0 });
  expect(here.has(".claude/agents/reviewer.md") && here.has(".codex/agents/reviewer.toml")).toBe(true);
  expect(here.dom("--check")).toMatchObject({ code: 0 });
  expect(here.run(dom, ["--uninstall"])).toMatchObject({ code: 0 });
  expect(here.tree()).toEqual(before);
}
