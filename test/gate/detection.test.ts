import { expect, test } from "vitest";
import { job, launches, run, slice, states } from "../run/support.ts";
import { linesIn, nodeProject, noting } from "./support.ts";

const breaking = { worker: "touch a/bug", slices: [slice("a", { no_retry: true })] };
const ELIXIR = { "mix.exs": "", "test/a_test.exs": "" };

test("a change that breaks only the build is refused", () => {
  const repo = nodeProject({ test: "true", build: "test ! -e a/bug" });
  const result = run(repo, { ...noting(repo), ...breaking });
  expect(states(result)).toEqual({ a: "rejected" });
  expect(result.output).toContain("`npm run build` exited 1");
});

test("a build that the tests need runs once on each tree", () => {
  const repo = nodeProject(
    { test: "test -e dist/x", build: "sh build.sh" },
    { "build.sh": "sleep 0.2; mkdir dist && touch dist/x" },
  );
  const { json } = run(repo, noting(repo));
  expect(json.outcome).toBe("finished");
  expect(json.checks).toEqual(["npm test"]);
});

test("a second stack's tests hold a task too", () => {
  const repo = nodeProject({ test: "true" }, ELIXIR).program("mix", '[ "$1" != test ] || test ! -e a/bug');
  expect(states(run(repo, { ...noting(repo), ...breaking }))).toEqual({ a: "rejected" });
});

test.each([
  ["its install fails", "exit 1"],
  ["a program that it needs is missing", '[ "$1" != test ] || exit 127'],
])("a second stack goes unchecked if %s", (_, mix) => {
  const repo = nodeProject({ test: "true" }, ELIXIR).program("mix", mix);
  const { json, output } = run(repo, noting(repo));
  expect(json.outcome).toBe("finished");
  expect(output).toMatch(/goes unchecked.*`mix test`/);
});

test("a task runner that fails at the start gives way to the tests that it calls", () => {
  const files = { "Taskfile.yml": "tasks:\n  test: [fetch-tools, npm test]" };
  const repo = nodeProject({ test: "test ! -e a/bug" }, files).program("task", "exit 201");
  const result = run(repo, { ...noting(repo), ...breaking });
  expect(states(result)).toEqual({ a: "rejected" });
  expect(result.output).toContain("`npm test` exited 1");
});

test("a dry run says what it found and what is unchecked, and runs nothing", () => {
  const repo = nodeProject({ test: "true" }, { "build.zig": "" });
  const { output } = repo.dom(...job(repo).filter((word) => word !== "--json"), "--dry-run");
  expect(output).toContain("Check: npm test\nFull suite: npm test\nFound: npm (package.json has a test script)\n");
  expect(output).toContain("Unchecked: zig");
  expect([...launches(repo), ...linesIn(repo, "installs")]).toEqual([]);
});
