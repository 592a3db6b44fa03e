// A result can rest on something outside the tree, such as a database, so an earlier one is not always taken on trust.
import { expect, onTestFinished, test, vi } from "vitest";
import { ResultStore } from "../../src/engine/workspace/result-store.ts";
import { noting } from "../gate/support.ts";
import { folder } from "../support/sandbox.ts";
import { project, run, states } from "./support.ts";

test("a change does not land on a pass that an earlier run had of the same files", () => {
  const repo = project();
  const keys = { ...noting(repo), check_command: 'test ! -e a/new.txt || test ! -e "$NOTES/down"' };
  expect(states(run(repo, keys))).toEqual({ a: "integrated" });
  repo.notes.write({ down: "" });
  expect(states(run(repo, { ...keys, arc_id: "other" }))).toEqual({ a: "rejected" });
});

test("yesterday's result is not used", () => {
  const store = new ResultStore(folder().path, "environment");
  store.save("tree", { passed: true });
  expect(store.find("tree")).toEqual({ passed: true });
  onTestFinished(() => vi.useRealTimers());
  vi.setSystemTime(Date.now() + 24 * 60 * 60 * 1000);
  expect(store.find("tree")).toBeUndefined();
});
