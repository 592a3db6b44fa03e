import { expect, test } from "vitest";
import { TESTED, testOf } from "../gate/support.ts";
import { afterLanding, PASS, project, run, slice } from "./support.ts";

test("a change is proved again once another task has landed the fix that its test needed", () => {
  const repo = project(TESTED);
  const clamps = testOf("clamps", "assert.equal(m.add(9, 1), 9)").trim();
  const worker = `echo 'exports.add = (a, b) => Math.min(a + b, 9);' > src/a.js
    if [ $DOMESTIQUE_TASK = a ]; then until grep -q reviewer-b "$NOTES/launches"; do sleep 0.02; done
    else echo '${clamps}' >> test/a.test.js; fi`;
  const review = `[ $DOMESTIQUE_TASK = a ] || { cat "$NOTES/reviewer-b-1" >> "$NOTES/briefs"; ${afterLanding("a")}; }; ${PASS}`;
  const slices = ["a", "b"].map((id) => slice(id, { files_in_scope: undefined }));
  expect(run(repo, { worker, review, slices }).code).toBe(0);
  const proof = "On the old code, these tests fail";
  expect(repo.notes.read("briefs")).toContain(proof);
  expect(repo.notes.read("reviewer-b-1")).not.toContain(proof);
});
