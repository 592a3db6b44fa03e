import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, repo } from "../support/sandbox.ts";
import { mainJob, otherBuild, publish, VERSION } from "./support.ts";

test("the packed tarball installs with no network, does the main job on Node, and is left to npm", () => {
  const here = repo({ "README.md": "# Ours\n", ".claude/settings.json": '{ "model": "opus" }\n' });
  const npm = (...args) => here.run("npm", [...args, "--offline"], { env: { PATH: process.env.PATH } });
  const prefix = here.at("../prefix");
  expect(npm("pack", PROJECT, "--ignore-scripts", "--pack-destination", prefix.path).code).toBe(0);
  expect(npm("install", "-g", "--prefix", prefix.path, prefix.join(`domestique-${VERSION}.tgz`)).code).toBe(0);
  const dom = join(prefix.path, "bin/dom");
  mainJob(here, dom);
  expect(here.run(dom, ["completions", "zsh"])).toEqual(here.dom("completions", "zsh"));

  const before = prefix.tree();
  const release = publish(here.at("../release"), "99.0.0", otherBuild("99.0.0"));
  const update = here.run(dom, ["update", "--source", release.path, "--platform", "claude"]);
  expect(update).toMatchObject({ code: 0, stdout: expect.stringContaining("belongs to npm") });
  expect(here.has(".claude/agents/reviewer.md")).toBe(true);
  expect(prefix.tree()).toEqual(before);
});
