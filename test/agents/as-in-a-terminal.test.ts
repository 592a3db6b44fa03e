// Checks that pass in the user's terminal, and so must pass in a run.
import { readdirSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { landed, project, run, WRITE } from "../run/support.ts";
import { hasSandbox } from "./support.ts";

function expectPass(repo, keys) {
  const { code, output } = run(repo, keys);
  expect(code, output).toBe(0);
}

test.skipIf(!hasSandbox)("a test commits, though the user signs and has their name in an included file", () => {
  const repo = project();
  const signs = "[commit]\ngpgSign = true\n[tag]\ngpgSign = true\n[gpg]\nprogram = ~/sign\n";
  repo.at(repo.home).write({
    ".gitconfig": `[include]\npath = .me\n${signs}`,
    ".me": "[user]\nname = Rider\nemail = rider@example.com\n",
    sign: "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED ' >&2; echo signature",
  });
  repo.run("chmod", ["+x", `${repo.home}/sign`]);
  repo.edit("../home/.gitconfig", "~", repo.home);
  for (const name of Object.keys(repo.env).filter((it) => /^GIT_(AUTHOR|COMMITTER)/.test(it))) delete repo.env[name];
  const commits = "git init -q && git commit --allow-empty -m a && git tag -m a v1 && git log | grep Rider";
  expectPass(repo, { check_command: `cd "$(mktemp -d)" && ${commits}` });
});

test.each([
  ["that the user lets in", { sandbox_read: ["../lib", "../../shared/base.json"] }, "../../shared/base.json"],
  ["in a folder that the user lets in", { sandbox_read: [".."] }, ""],
  ["with the sandbox off", { sandbox: "off" }, "../../shared/base.json"],
])("a neighbour %s is at the same relative path", (_, keys, farther) => {
  const outer = project();
  const repo = outer.at("../src/app").write({ "a/one.txt": "", "../lib/index.js": "", "../../shared/base.json": "" });
  repo.git("init", "-q", "-b", "main");
  repo.commit().write({ "../node_modules/stray": "" });
  const reads = `cat ../lib/index.js ${farther} && test ! -e ../node_modules`;
  const worker = `${reads} && { ${WRITE}; }`;
  expectPass(repo, { ...keys, worker, check_command: `${reads} && diff -r a ../app/a && diff -r a ../../src/app/a` });
});

test.skipIf(!hasSandbox)("a neighbour is read-only, and gone once it is no longer let in", () => {
  const repo = project().write({ "../lib/index.js": "mine" });
  expectPass(repo, { sandbox_read: ["../lib"], check_command: "! touch ../lib/new && grep mine ../lib/index.js" });
  expectPass(repo, { arc_id: "later", check_command: "test ! -L ../lib" });
});

test.skipIf(!hasSandbox)("a test renames a file between its checkout and the temp folder", () => {
  const rename = (from, to) => `node -e 'fs.renameSync(...process.argv.slice(1))' ${from} ${to}`;
  const [there, back] = [rename("a/one.txt", "$TMPDIR/moved"), rename("$TMPDIR/moved", "a/one.txt")];
  expectPass(project(), { check_command: `${there} && ${back} && ! git -C $TMPDIR rev-parse` });
});

test.skipIf(!hasSandbox)(
  "a check cannot swap its checkout for a link, and what it leaves above is gone for the next",
  () => {
    const stays = [".", "..", "../.."].map((up) => `at=$(realpath ${up}) && ! mv $at $at.old`).join(" && ");
    expectPass(project(), { check_command: `${stays} && mkdir ../node_modules` });
  },
);

test("submodules at every depth come from the user's clones", () => {
  const repo = project();
  const add = (parent, from, path) => {
    parent.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", from.path, path);
    return parent.commit();
  };
  const [inner, middle, outer] = ["inner", "middle", "outer"].map((name) => {
    const made = repo.at(`../remotes/${name}`).write({ [name]: "" });
    made.git("init", "-q", "-b", "main");
    return made.commit();
  });
  add(repo, add(outer, add(middle, inner, "deep er"), "lib"), "lib");
  repo.git("-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive");
  repo.remove("../remotes");
  expectPass(repo, { check_command: "cat lib/outer lib/lib/middle 'lib/lib/deep er/inner'" });
  expect(landed(repo)).toEqual(["A a/new.txt"]);
});

test("a checkout as release 2.0.0 left it is taken over", () => {
  const repo = project();
  expectPass(repo, { check_command: "true" });
  const pools = repo.at("../cache/domestique/worktrees");
  const pool = pools.at(readdirSync(pools.path)[0]);
  const checkouts = readdirSync(pool.path).filter((name) => /^(agent|check)-\w+$/.test(name));
  for (const name of checkouts) renameSync(pool.join(`${name}/3/2/1/tree`), pool.join(`${name}/tree`));
  expectPass(repo, { arc_id: "later", check_command: "cat a/one.txt" });
  expect(checkouts.map((name) => pool.has(`${name}/tree`))).toEqual([false, false]);
});
