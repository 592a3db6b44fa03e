// These install the project's dependencies afresh, so they need the registry. Run them with `npm run test:slow`.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, repo } from "../support/sandbox.ts";
import { mainJob } from "./support.ts";

/** The user's own npm settings and cache, without what `npm run` adds for this project. */
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_|^INIT_CWD$/.test(name)));

/** The working tree as a repository of its own, with no dependencies and no build. */
function freshClone() {
  const clone = repo();
  const files = clone.git("-C", PROJECT, "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0").filter(Boolean)) cpSync(join(PROJECT, file), clone.join(file));
  return clone.commit();
}

test("./install.sh DIR builds a fresh clone, and installs into DIR", () => {
  const clone = freshClone();
  const bin = clone.at("../installed");
  const target = clone.at("../my project");
  const options = { env: { ...env, DOMESTIQUE_BIN_DIR: bin.path, XDG_STATE_HOME: clone.home } };
  expect(clone.run("./install.sh", ["../my project", "--platform", "codex"], options)).toMatchObject({ code: 0 });
  expect(target.has(".codex/agents/reviewer.toml")).toBe(true);
  expect(clone.status()).toBe("");
  mainJob(repo(), bin.join("dom"));
});

test("npm installs a git URL globally", () => {
  const url = `git+file://${freshClone().path}`;
  const here = repo();
  const prefix = here.at("../prefix");
  expect(here.run("npm", ["install", "-g", "--prefix", prefix.path, url], { env })).toMatchObject({ code: 0 });
  mainJob(here, prefix.join("bin/dom"));
});
