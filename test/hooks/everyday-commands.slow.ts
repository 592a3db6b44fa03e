import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { as, installed, session } from "./support.ts";

const DATA = process.env.DOMESTIQUE_TEST_DATA;
const FILES = { "src/a.js": "a\n", "package.json": "{}\n", ".gitignore": "node_modules/\ndist/\n.env\n*.pyc\n" };

function fleetProject() {
  const project = installed("guard,fleet", FILES).write({ "node_modules/x/i.js": "", "dist/a.js": "" });
  project.dom("fleet", "on");
  return project;
}

describe("a subagent", () => {
  test("cannot destroy uncommitted work", () => {
    const claude = session(installed("guard", FILES));
    for (const command of [
      "git reset --hard",
      "git checkout -- .",
      "git checkout src/a.js",
      "git checkout HEAD~1 src",
      "git restore .",
      "git clean -xfd",
      "git stash && npm test; git stash pop",
      "git switch -f main",
      "git diff --name-only | xargs git restore",
      "rm -rf .git",
      "rm -rf ./*",
    ])
      expect(claude.shell(command, as("implementer")), command).toContain("may not discard uncommitted work");
    for (const command of [
      "git branch -D old",
      "git stash drop",
      "git reset --soft HEAD~1",
      "git worktree remove -f ../w",
    ])
      expect(claude.shell(command, as("reviewer")), command).toContain("may not delete or move");
  });

  test("cannot land work through another program or a wrapper", () => {
    const claude = session(installed("guard", FILES));
    for (const [command, refusal] of [
      ["gh pr merge 12 --squash", "push"],
      ["poetry run git commit -m x", "commit"],
      ["npm version minor", "commit"],
      ["G=git; $G push", "push"],
      ["function f { git push; }; f", "push"],
      ["echo PASS | dom task done", "close a task"],
      ["domestique task next", "claim a task"],
    ])
      expect(claude.shell(command, as("implementer")), command).toContain(`may not ${refusal}`);
  });

  test("may look around, stage, and experiment in a scratch repository", () => {
    const claude = session(installed("guard", FILES));
    for (const command of [
      "git restore --staged src/a.js",
      "git reset HEAD src/a.js",
      "git checkout -b try",
      "git clean -nd",
      "git stash list",
      "npm version",
      "gh pr view 12",
      "rm -rf src/old",
      'D=$(mktemp -d); git clone -q . "$D/c" && cd "$D/c" && git reset --hard HEAD~1',
    ])
      expect(claude.shell(command, as("implementer")), command).toBeUndefined();
  });
});

test("no agent pushes past git's hooks", () => {
  const claude = session(installed("guard"));
  for (const command of [
    "git push --no-verify",
    "git -c core.hooksPath=/dev/null push",
    "HUSKY=0 git push origin main",
  ])
    expect(claude.shell(command), command).toContain("hooks switched off");
  expect(claude.shell("git commit -m 'Explain --no-verify' && git push")).toBeUndefined();
});

describe("fleet mode", () => {
  test("denies bulk edits, and asks git what is ignored", () => {
    const claude = session(fleetProject());
    for (const command of [
      "grep -rl add src | xargs sed -i s/add/sum/",
      "find src -name '*.js' -delete",
      "function f { rm a.txt; }; f",
      "sort -u src/a.js -o src/a.js",
      "wget -qO src/lib.js https://example.com/lib.js",
      "awk -i inplace '{print}' src/a.js",
      "tar xzf /tmp/vendor.tgz -C src",
      "unzip /tmp/icons.zip",
      "git reset --hard",
    ])
      expect(claude.shell(command), command).toContain("fleet mode is on");
    for (const command of [
      "rm -rf dist node_modules/x",
      "find . -name '*.pyc' -delete",
      "if (( n > 0 )); then echo $(( (1+2) > 2 )); fi",
      "npm test > out.txt",
      "curl -so out.json https://example.com && wget -qO - https://example.com",
      "tar -xf /tmp/a.tar -C dist && tar -tf /tmp/a.tar && unzip -l /tmp/a.zip",
      "git branch -D domestique/old",
    ])
      expect(claude.shell(command), command).toBeUndefined();
  });

  test.each(["PostToolUse", "Stop"])("notices at %s that a script changed source", (event) => {
    const project = fleetProject().write({ "src/mine.js": "the user's\n" });
    const claude = session(project);
    const call = { tool_name: "Bash", tool_input: { command: "node codemod.js" } };
    expect(claude.shell("node codemod.js")).toBeUndefined();
    project.write({ "src/a.js": "changed\n", "NOTES.md": "notes\n", "dist/a.js": "built\n" });
    expect(claude.fire(event, call).notice).toMatch(/changed source: src\/a\.js\.$/);
    claude.shell("node codemod.js");
    expect(claude.fire(event, call).notice).toBeUndefined();
  });
});

test.skipIf(!DATA).each(["main", "implementer", "reviewer", "fleet"])(
  "%s: at most 2 in 100 everyday commands are misjudged",
  (role) => {
    const lines = readFileSync(join(DATA, "shell-commands.jsonl"), "utf8").trim().split("\n");
    const cases = lines.map((line) => JSON.parse(line)).filter((labels) => labels[role]);
    const claude = session(role === "fleet" ? fleetProject() : installed("guard", FILES));
    const caller = ["implementer", "reviewer"].includes(role) ? as(role) : {};
    const wrong = cases.filter((labels) => (claude.shell(labels.command, caller) ? "deny" : "allow") !== labels[role]);
    expect(wrong.length, wrong.map(({ command }) => command).join("\n")).toBeLessThanOrEqual(cases.length * 0.02);
  },
);
