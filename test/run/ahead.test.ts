// The next task of a chain starts while the last is still in the gate.
import { expect, test } from "vitest";
import { built, onBranch, withPlan } from "../contract/drivers.ts";
import { BINARY } from "../support/sandbox.ts";
import { byAttempt, fail, launches, noted, PASS, waitFor } from "./support.ts";

const PLAN = "- [ ] One\n- [ ] Two\n- [ ] Three\n";
const WRITE = 'echo "attempt $DOMESTIQUE_ATTEMPT" > $DOMESTIQUE_TASK.txt';
const until = (note) => `until [ -e "$NOTES/${note}" ]; do sleep 0.02; done`;
const as = (id, script, otherwise = ":") => `if [ $DOMESTIQUE_TASK = ${id} ]; then ${script}; else ${otherwise}; fi`;
const command = (worker, review, ...flags) => [
  ...["run", "plan.md", "--json", "--worker-command", noted(worker), "--reviewer-command", noted(review), ...flags],
];

test("a task is built on the one in review, and no task further ahead", () => {
  const repo = withPlan(PLAN);
  const worker = `${as(2, 'cp 1.txt "$NOTES/seen"')}; ${WRITE}`;
  const review = `${as(1, `${until("seen")}; sleep 0.3; cp "$NOTES/launches" "$NOTES/meanwhile"`)}; ${PASS}`;
  expect(repo.dom(...command(worker, review)).json).toMatchObject({ outcome: "finished", calls: 6 });
  expect(repo.notes.read("seen")).toBe("attempt 1\n");
  expect(repo.notes.read("meanwhile")).not.toContain("implementer-3");
  expect(built(repo)).toEqual(["One", "Two", "Three"]);
});

test("if the earlier task needs a fix, the later work is carried onto it", () => {
  const repo = withPlan(PLAN);
  const review = as(1, byAttempt(`${until("implementer-2-1")}; ${fail("Wrong")}`, PASS), PASS);
  expect(repo.dom(...command(WRITE, review)).json.outcome).toBe("finished");
  expect(launches(repo).filter((name) => name.startsWith("implementer-2"))).toEqual(["implementer-2-1"]);
  expect([onBranch(repo, "1.txt"), onBranch(repo, "2.txt")]).toEqual(["attempt 2\n", "attempt 1\n"]);
  expect(built(repo)).toEqual(["One", "Two", "Three"]);
});

test("if it is parked, the later worker is stopped, with its files kept and no attempt used", () => {
  const repo = withPlan(PLAN);
  const worker = as(2, 'echo half > half.txt; touch "$NOTES/begun"; sleep 600', WRITE);
  expect(repo.dom(...command(worker, `${until("begun")}; ${fail("Wrong")}`, "--max-attempts", "1")).code).toBe(1);
  expect(repo.git("branch", "--list", "domestique/plan")).toBe("");

  expect(repo.dom(...command(WRITE, PASS, "--max-attempts", "1")).json.outcome).toBe("finished");
  expect([onBranch(repo, "half.txt"), onBranch(repo, "2.txt")]).toEqual(["half\n", "attempt 1\n"]);
});

test("`runs show` says what is running from the first second", async () => {
  const repo = withPlan(PLAN, { config: "" });
  const check = ["--check-command", until("checked"), "--setup-command", until("installed"), "--sandbox", "off"];
  const run = repo.start(BINARY, command(`${until("worked")}; ${WRITE}`, PASS, ...check));
  await waitFor(() => run.printed.stderr.includes("installed"));
  repo.notes.write({ installed: "" });
  await waitFor(() => /checked.*\d:\d\d/.test(repo.dom("runs", "show", "plan").stdout));
  repo.notes.write({ checked: "" });
  await waitFor(() => /## Now\s+.*One.*\d:\d\d/.test(repo.dom("runs", "show", "plan").stdout));
  repo.notes.write({ worked: "" });
  expect((await run.done).code).toBe(0);
});

test("`Model:` sets one task's worker, and the spend is given by role and by model", () => {
  const repo = withPlan("- [ ] One\n- [ ] Two\n  Model: big\n");
  const worker = 'echo "$DOMESTIQUE_MODEL $DOMESTIQUE_ATTEMPT" > $DOMESTIQUE_TASK.txt';
  const { json } = repo.dom(...command(worker, as(1, byAttempt(fail("Wrong"), PASS), PASS)));
  expect([onBranch(repo, "1.txt"), onBranch(repo, "2.txt")]).toEqual([" 2\n", "big 1\n"]);
  const report = repo.read(".git/domestique-runs/plan/report.md");
  expect(report).toMatch(/\| implementer \| 3 \|.*\| reviewer \| 3 \|.*0 of 1.*big \| 1 \|.*1 of 1/s);
  expect(report).toMatch(/2 ran on .*big \(as its plan names\)/);
  expect(json.by_role).toContainEqual(expect.objectContaining({ role: "implementer", calls: 3 }));
});

test("in a session, the step that starts the worker names that model", () => {
  const repo = withPlan("- [ ] One\n  Model: big\n");
  expect(repo.dom("task", "next", "plan.md", "--json").json.next).toContain("implementer on the model big");
});
