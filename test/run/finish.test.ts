import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { job, landed, launches, PASS, project, run, slice, states, WRITE } from "./support.ts";

const report = (repo) => repo.read(".git/domestique-runs/arc/report.md");

test("where nothing checks the work, the headline says so", () => {
  const repo = project();
  expect(repo.dom(...job(repo).slice(0, 2)).stdout).toContain("- **Finished, but unchecked**");
});

test("the report is fit for a pull request, and the commands to open one are printed", () => {
  const repo = project();
  const worker = `${WRITE}; echo DONE; echo "Added $PWD/a/new.txt for @team, as List<T> needs it, and ${repo.home}/notes says."`;
  const { json } = run(repo.write({ "mine.txt": "" }), {
    worker,
    review: PASS,
    check_command: "true",
    slices: [slice("a", { spec: "Add a: the #1 file" })],
  });
  expect(report(repo)).toMatch(
    /\*\*Finished\*\*\..*Added a\/new.txt for @<!-- -->team, as List&lt;T> needs it, and notes says.*\| PASS \|/s,
  );
  expect(report(repo)).toMatch(/```mermaid\ngantt\n.*\n {2}Task a Add a the 1 file :done, t0, [\dT:-]{19}, \d+s\n```/s);
  expect(report(repo)).not.toMatch(/mine\.txt|git |\/tmp/);
  expect(json.next_commands.at(-1)).toBe(
    `gh pr create --head domestique/arc --base main --title 'Add a: the #1 file' --body-file ${json.report_path}`,
  );
});

test("a commit follows the repo's convention, and has a body with no secret in it", () => {
  const repo = project().commit("feat: one").commit("fix: two");
  const worker = `${WRITE}; echo "DONE. As you decided, it now writes the file."`;
  run(repo, { worker, slices: [slice("a", { spec: `Add the file. It must hold ghp_${"a1B2c3".repeat(6)}.` })] });
  expect(repo.git("log", "-1", "--format=%B", "domestique/arc")).toMatch(
    /^feat: add the file\n\nIt must hold \[withheld\]\.\n\nDomestique-Task: domestique\/arc a \w{16}$/,
  );
});

test.runIf(existsSync("/usr/bin/ssh-keygen"))(
  "commits are signed if the user signs, and a missing key costs nothing",
  () => {
    const repo = project();
    const key = repo.join("../key");
    for (const [name, value] of Object.entries({
      "commit.gpgSign": "true",
      "gpg.format": "ssh",
      "user.signingKey": key,
    }))
      repo.git("config", name, value);
    expect(run(repo).json).toMatchObject({ calls: 0, stop_reason: expect.stringContaining("could not sign") });
    repo.run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    expect(run(repo).code).toBe(0);
    expect(repo.git("cat-file", "commit", "domestique/arc")).toContain("BEGIN SSH SIGNATURE");
  },
);

test("a base that has moved is merged in and checked, whichever branch the user is on", () => {
  const repo = project();
  const keys = { check_command: "true" };
  run(repo, keys);
  repo.write({ "later.txt": "" }).commit().git("switch", "-qc", "other");
  repo.write({ "other.txt": "" }).commit();
  expect(run(repo, keys).json).toMatchObject({
    outcome: "finished",
    calls: 1,
    base_commit: repo.git("rev-parse", "main"),
  });
  expect(repo.git("diff", "--name-only", "main", "domestique/arc")).toBe("a/new.txt");
});

test.each([
  ["conflicts", { "a/new.txt": "mine\n" }, "conflicts with the branch in a/new.txt"],
  ["breaks the check once merged", { "later.txt": "" }, "merges without a conflict, but then the check failed"],
])("a base that %s fails the run, which leaves the branch and prints no merge command", (_, files, reason) => {
  const repo = project();
  const keys = { check_command: "! ls later.txt a/new.txt" };
  run(repo, keys);
  const tip = repo.git("rev-parse", "domestique/arc");
  const { json } = run(repo.write(files).commit(), keys);
  expect(json).toMatchObject({ outcome: "failed", stop_reason: expect.stringContaining(reason) });
  expect(json.next_commands.join()).not.toMatch(/merge|push|gh pr/);
  expect(repo.git("rev-parse", "domestique/arc")).toBe(tip);
});

const RED = { Makefile: "test:\n\ttest -e b/new.txt\n" };

test.runIf(existsSync("/usr/bin/make"))("a job may set out to turn a red suite green, over several tasks", () => {
  const repo = project(RED);
  const worker = `if [ $DOMESTIQUE_TASK = a ]; then ${WRITE}; else ${WRITE}; fi`;
  const result = run(repo, { worker, slices: [slice("a"), slice("b", { depends_on: ["a"] })] });
  expect(states(result)).toEqual({ a: "integrated", b: "integrated" });
  expect(launches(repo)).toEqual(["implementer-a-1", "implementer-b-1"]);
  expect(result.stderr).toContain("`make test` exited 2 before any work");
  expect(result.code).toBe(0);
});

test("a suite that was red at the start is not called a regression", () => {
  const { json, output } = run(project(), { oracle_command: "false" });
  expect(json.stop_reason).toBe("the full suite was red at the start, and still is: `false` exited 1");
  expect(output).not.toMatch(/regression|git merge/);
});

function withUncommittedWork() {
  return project({ ".gitignore": ".env\n" })
    .append("b/two.txt", "mine\n")
    .write({ ".env": "KEY=mine\n", "new/my draft.txt": "draft\n" });
}

test.each([
  ["echo KEY=test > .env; git checkout -- .", ".env, b/two.txt"],
  ["git clean -fdxq", ".env, new/my draft.txt"],
])("a worker that runs `%s` in the user's checkout fails the run, which says how to put it back", (harm, paths) => {
  const repo = withUncommittedWork();
  const before = repo.tree();
  const { code, json } = run(repo, { worker: `(cd "$REPO"; ${harm}); ${WRITE}` });
  expect(code).toBe(1);
  expect(json.stop_reason.replace(/.*: /, "").split(", ").sort().join(", ")).toBe(paths);
  expect(repo.dom("runs", "clean").stdout).toContain("holds a copy of your uncommitted work");
  repo.run("sh", ["-c", json.next_commands.filter((command) => /^(cp|mkdir) /.test(command)).join("\n")]);
  expect(repo.tree()).toEqual(before);
  expect(run(repo).code).toBe(0);
  expect(repo.at(".git/domestique-runs").find(/uncommitted/)).toEqual([]);
});

test("adding to uncommitted work, or stashing it, loses nothing, and no copy stays behind", () => {
  const repo = withUncommittedWork();
  const asUser = `(cd "$REPO"; unset GIT_CONFIG_PARAMETERS GIT_COMMITTER_EMAIL; echo MORE=1 >> .env; git -c user.email=u@example.com stash -qu)`;
  const { code, stderr } = run(repo, { worker: `${asUser}; ${WRITE}` });
  expect(code, stderr).toBe(0);
  expect(landed(repo)).toEqual(["A a/new.txt"]);
  expect(repo.at(".git/domestique-runs").find(/uncommitted/)).toEqual([]);
});
