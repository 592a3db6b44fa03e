import { expect, test } from "vitest";
import { built, withPlan } from "../contract/drivers.ts";
import { TEST_HEADER, TESTED, testOf } from "../gate/support.ts";
import { PASS } from "./support.ts";

test("tasks that queue up behind one another all land beside an old failure", () => {
  const slow = 'test("slow", () => new Promise((done) => setTimeout(done, 700)));\n';
  const files = { ...TESTED, "test/old.test.js": TEST_HEADER + testOf("old", "assert.fail()") + slow };
  const repo = withPlan("- [ ] [P] One\n- [ ] [P] Two\n- [ ] [P] Three\n", { files });
  const worker = "sleep 0.$((DOMESTIQUE_TASK * 3)); touch $DOMESTIQUE_TASK.md";
  repo.dom("run", "plan.md", "--worker-command", worker, "--reviewer-command", PASS, "--until", "1m");
  expect(built(repo).sort()).toEqual(["One", "Three", "Two"]);
});
