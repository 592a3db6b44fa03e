import { expect, test } from "vitest";
import { workIn } from "../../src/engine/git/work.ts";
import { reviewBrief, workBrief } from "../../src/engine/task/briefs.ts";
import { newLife } from "../../src/engine/task/life.ts";
import { findRepository } from "../../src/git/repository.ts";
import { enter } from "../agents/support.ts";
import { repo } from "../support/sandbox.ts";

const task = { id: "t", spec: "Do it", scope: ["packages/a/src/**"], forbidden: [], allowEmpty: false };
const commands = { checks: [{ command: "npm test" }], lints: [] };
const context = {
  title: "Export",
  goal: "WHY-MARK",
  acceptance: ["ACCEPT-MARK"],
  done: ["DONE-MARK"],
  toCome: [],
  decisions: [],
};
const numbers = (count) => Array.from({ length: count }, (_, at) => `line ${at} of a generated file\n`).join("");

function monorepo() {
  const created = repo({
    "AGENTS.md": "TOP-RULE",
    "packages/a/AGENTS.md": "\ufeffA-RULE\r\n",
    "packages/a/CLAUDE.md": "@AGENTS.md\n",
    "packages/a/src/deep/CLAUDE.md": "DEEP-RULE",
    "packages/b/AGENTS.md": "B-RULE",
    "packages/a/old.js": numbers(5),
    "test/a.test.js": "test();\n",
  });
  enter(created);
  return { created, request: { repo: findRepository(created.path), task, life: newLife(task), context } };
}

test("a worker is given the plan, and the instructions above its scope", async () => {
  const brief = await workBrief(monorepo().request, commands, []);
  expect(brief).toMatch(/Do it.*# Export.*WHY-MARK.*ACCEPT-MARK.*DONE-MARK.*A-RULE.*must pass: `npm test`/s);
  expect(brief).toContain("read it: `packages/a/src/deep/CLAUDE.md`");
  expect(brief).not.toMatch(/B-RULE|TOP-RULE|@AGENTS|Reply/);
});

test("a reviewer is given every changed file, and no large one pushes the source out", async () => {
  const { created, request } = monorepo();
  created.git("mv", "packages/a/old.js", "packages/a/moved.js");
  created.remove("test/a.test.js").write({
    "data.txt": numbers(9000),
    "package-lock.json": numbers(60_000),
    "go.sum": "SUM-MARK\n",
    "packages/b/x.js": "BUG-MARK\n",
  });
  const warnings = [];
  const brief = await reviewBrief(request, {
    folder: created.commit().path,
    work: await workIn(request.repo, "HEAD"),
    evidence: { checks: [], findings: [{ kind: "weakened-tests", summary: "it deletes a test" }] },
    warn: (text) => warnings.push(text),
  });
  expect(brief).toMatch(/it deletes a test.*WHY-MARK.*A-RULE.*B-RULE.*\+BUG-MARK.*-test\(\);.*\+SUM-MARK/s);
  expect(brief).toContain("- test/a.test.js (deleted, +0 -1)");
  expect(brief).toContain("- packages/a/moved.js (renamed from packages/a/old.js, +0 -0)");
  expect(brief).toContain("- package-lock.json (added, +60000 -0; not in the diff below");
  expect(brief.length).toBeLessThan(10_000);
  expect(warnings).toEqual([expect.stringMatching(/read these itself: data.txt$/)]);
});
