import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { job, landed, launches, project, run, slice, states, WRITE, waitFor } from "./support.ts";

const BOTH = [slice("a"), slice("b")];

test("tasks land as one commit each, and nothing of the user's is touched", () => {
  const repo = project().write({ "a/one.txt": "mine\n", "staged.txt": "" });
  repo.git("add", "staged.txt");
  for (const hook of ["pre-commit", "commit-msg", "post-checkout", "reference-transaction"]) {
    chmodSync(repo.write({ [`.git/hooks/${hook}`]: "#!/bin/sh\nexit 1\n" }).join(`.git/hooks/${hook}`), 0o755);
  }
  const snapshot = () => [
    repo.tree(),
    repo.read(".git/index", "hex"),
    repo.read(".git/config"),
    repo.git("worktree", "list"),
  ];
  const before = snapshot();
  const { code, json, stderr } = run(repo, {
    slices: BOTH,
    max_workers: 1,
    oracle_command: "[[ $(cat a/one.txt) == one ]] && ls a/new.txt b/new.txt",
  });
  expect(code, stderr).toBe(0);
  expect(snapshot()).toEqual(before);
  expect(repo.git("log", "--format=%s", "main..domestique/arc")).toBe("Work on b\nWork on a");
  expect(stderr).toContain("Workers do not see uncommitted changes: a/one.txt, staged.txt");
  expect(stderr).toContain("git merge --no-ff domestique/arc");
  expect(json).toMatchObject({
    arc_id: "arc",
    base_commit: repo.git("rev-parse", "main"),
    calls: 2,
    slices: [
      { slice_id: "a", status: "ok", changed_paths: ["a/new.txt"] },
      { commit_sha: repo.git("rev-parse", "domestique/arc") },
    ],
    integration: {
      branch: "domestique/arc",
      merged: ["a", "b"],
      integrated: true,
      oracle: { passed: true, exit_code: 0 },
    },
  });
});

test("four workers run side by side", () => {
  const meet = 'until [ $(wc -l < "$NOTES/launches") = 4 ]; do sleep 0.02; done';
  const slices = [...BOTH, slice("c"), slice("d")];
  expect(run(project(), { worker: `${meet}; ${WRITE}`, slices, timeout_sec: 30 }).code).toBe(0);
});

test("a reused worktree keeps nothing from the task before, and neither does the oracle's", () => {
  const repo = project({ ".gitignore": "cache\n" });
  const gone = ["cache", "empty", "b/.git", "pipe", '"$(git rev-parse --git-path hooks/pre-commit)"'];
  const clean = `test ${gone.map((path) => `! -e ${path}`).join(" -a ")} -a -z "$(git stash list; find a ! -perm -u+w)"`;
  const litter = `echo x > a/one.txt; git stash -q; touch ${gone.at(-1)}`;
  const unseen =
    "case $DOMESTIQUE_TASK in a) git init -q b;; b) chmod a-w a;; c) mkfifo pipe;; d) mkdir empty;; e) touch cache;; esac";
  const worker = `${clean} || exit 1; ${litter}; ${unseen}; ${WRITE}`;
  const slices = [..."abcde"].map((id) => slice(id));
  expect(run(repo, { worker, slices, max_workers: 1, oracle_command: clean }).json).toMatchObject({
    outcome: "finished",
    calls: 5,
  });
  // One checkout for the workers, and one for the checks.
  expect(repo.at("../cache").find(/one\.txt$/)).toHaveLength(2);
});

test("a failing oracle fails the run", () => {
  const { code, json } = run(project(), { oracle_command: "exit 4" });
  expect(code).toBe(1);
  expect(json.integration).toMatchObject({ integrated: true, oracle: { passed: false, exit_code: 4 } });
});

test("a slice starts from those it depends on, and waits if they fail", () => {
  const repo = project();
  const next = (id, after) => slice(id, { files_in_scope: ["a"], depends_on: [after] });
  const slices = [
    next("third", "second"),
    next("second", "a"),
    slice("a"),
    slice("b"),
    slice("c", { depends_on: ["b"] }),
  ];
  const result = run(repo, { worker: "echo $DOMESTIQUE_TASK >> a/one.txt", slices });
  expect(states(result)).toEqual({
    a: "integrated",
    second: "integrated",
    third: "integrated",
    b: "rejected",
    c: "pending",
  });
  expect(repo.git("show", "domestique/arc:a/one.txt")).toBe("one\na\nsecond\nthird");
});

test("what the setup leaves is there for worker, check and oracle, and is not the worker's change", () => {
  const repo = project();
  const ready = "test -e deps/lib";
  const setup_command = "mkdir deps; touch deps/lib; echo locked >> b/two.txt";
  const worker = `${ready} && { touch deps/lib; git stash -q; git stash pop -q; ${WRITE}; }`;
  expect(run(repo, { setup_command, worker, check_command: ready, oracle_command: ready }).code).toBe(0);
  expect(landed(repo)).toEqual(["A a/new.txt"]);
});

test("a worker's edit to a file of the setup's does not land, and is reported", () => {
  const repo = project();
  const { stderr } = run(repo, { setup_command: "echo one > lock", worker: `echo two > lock; ${WRITE}` });
  expect(stderr).toContain("so they are left out: lock");
  expect(landed(repo)).toEqual(["A a/new.txt"]);
});

test("what a worker writes in the user's checkout is reported", () => {
  const repo = project().write({ "a/one.txt": "mine\n", "draft.txt": "" });
  const worker = `echo more >> "$REPO/a/one.txt"; touch "$REPO/b/x"; ${WRITE}`;
  expect(run(repo, { worker }).stderr).toContain("Your checkout changed during the run: a/one.txt, b/x.");
});

test("a failing setup costs nothing", () => {
  const { json } = run(project(), { setup_command: "exit 9" });
  expect(json).toMatchObject({ calls: 0, stop_reason: expect.stringContaining("`exit 9` exited 9") });
});

test("an arc's runs add up, around the user's own commits, and a finished slice is not paid for twice", () => {
  const repo = project();
  run(repo);
  repo.git("switch", "-q", "domestique/arc");
  repo.write({ "mine.txt": "" }).commit();
  expect(run(repo, { slices: [slice("b")] })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is checked out"),
  });
  repo.run("git", ["rebase", "--exec", "false", "main"]);
  expect(run(repo, { slices: [slice("b")] }).stderr).toContain("is being rebased");
  repo.git("rebase", "--abort");
  repo.git("switch", "-q", "main");
  repo.write({ "later.txt": "" }).commit();
  expect(run(repo, { slices: [slice("b")] }).code).toBe(0);
  expect(landed(repo)).toEqual(["A a/new.txt", "A b/new.txt", "A mine.txt"]);

  repo.git("rebase", "-q", "main", "domestique/arc");
  repo.git("switch", "-q", "main");
  expect(states(run(repo, { slices: BOTH }))).toEqual({ a: "memoized", b: "memoized" });
  expect(states(run(repo, { worker: "touch a/more", slices: [slice("a", { spec: "More" })] }))).toEqual({
    a: "integrated",
  });
  expect(launches(repo)).toHaveLength(3);
});

test("a slice that was merged by squashing is not paid for again, and one that was thrown away is", () => {
  const repo = project();
  run(repo, { slices: BOTH });
  repo.git("checkout", "domestique/arc", "--", "a");
  repo.commit().git("branch", "-D", "domestique/arc");
  expect(states(run(repo, { slices: BOTH }))).toEqual({ a: "memoized", b: "integrated" });
});

test("a reused worktree follows a change of attributes or settings", () => {
  const repo = project();
  const isCrlf = (path) => `test $(wc -c < ${path}) = 5`;
  const worker = "echo '*.txt eol=crlf' > a/.gitattributes";
  expect(run(repo, { worker, oracle_command: isCrlf("a/one.txt") }).code).toBe(0);
  repo.git("config", "core.autocrlf", "true");
  expect(run(repo, { worker, oracle_command: isCrlf("b/two.txt") }).code).toBe(0);
});

test("a linked worktree's run starts from that worktree, also from a subfolder", () => {
  const repo = project();
  repo.git("worktree", "add", "-q", "-b", "side", "../side");
  const side = repo.at("../side").write({ "side.txt": "" }).commit();
  expect(side.at("a").dom(...job(repo)).json.base_commit).toBe(side.git("rev-parse", "HEAD"));
  expect(landed(repo)).toEqual(["A a/new.txt", "A side.txt"]);
});

const HOLD = `until [ -e "$NOTES/go" ]; do sleep 0.02; done; ${WRITE}`;

test("during a run the user may commit, but not run the arc again or clean it away", async () => {
  const repo = project();
  const args = job(repo, { worker: HOLD, slices: BOTH, max_workers: 1 });
  const first = repo.start("domestique", args);
  await waitFor(() => launches(repo).length);
  expect(repo.dom(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining("already running") });
  expect(repo.dom("runs").stdout).toMatch(/arc +running +0\/2 +1 call/);
  expect(repo.dom("runs", "clean", "--force").stdout).toBe(
    "Kept arc: it is running.\nRemoved 0 idle checkouts and 0 stored installs.\n",
  );
  repo.write({ "later.txt": "" }).commit().notes.write({ go: "" });
  expect((await first.done).code).toBe(0);
  expect(repo.git("rev-list", "domestique/arc..main")).toBe("");
  expect(landed(repo)).toEqual(["A a/new.txt", "A b/new.txt"]);
});

test("a commit that the user puts on the branch during the run is not overwritten", async () => {
  const repo = project();
  const args = job(repo, { worker: HOLD });
  const first = repo.start("domestique", args);
  await waitFor(() => launches(repo).length);
  repo.git("branch", "domestique/arc", repo.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "mine"));
  repo.notes.write({ go: "" });
  expect((await first.done).json.stop_reason).toContain("could not be moved");
  expect(repo.dom(...args).json).toMatchObject({ outcome: "finished", calls: 1 });
  expect(repo.git("log", "--format=%s", "main..domestique/arc")).toBe("Work on a\nmine");
});

test("a branch that is checked out during the run stays put, and the work waits", async () => {
  const repo = project();
  const args = job(repo, { worker: HOLD });
  const first = repo.start("domestique", args);
  await waitFor(() => launches(repo).length);
  repo.git("switch", "-qc", "domestique/arc");
  repo.notes.write({ go: "" });
  expect((await first.done).json.stop_reason).toContain("is checked out");
  expect(repo.git("rev-parse", "HEAD")).toBe(repo.git("rev-parse", "main"));
  repo.git("switch", "-q", "main");
  expect(repo.dom(...args).json).toMatchObject({ outcome: "finished", calls: 1 });
});

test("runs are listed and shown, and cleaned only once merged", () => {
  const repo = project();
  run(repo, { worker: `echo thinking aloud; ${WRITE}` });
  run(repo, { arc_id: "bad", worker: "touch b/x" });
  expect(repo.dom("runs").stdout).toMatch(/bad +failed +0\/1 +2 calls.*\narc +finished +1\/1/);
  expect(repo.dom("runs", "show", "arc").stdout).toContain("thinking aloud");
  expect(repo.dom("runs", "show").stdout).toContain("git show refs/domestique/bad/a-");
  expect(repo.dom("runs", "clean").stdout).toMatch(/Kept bad.*\nKept arc: domestique\/arc is not merged/);
  expect(repo.at("../cache").find(/one\.txt$/)).toEqual([]);
  repo.git("merge", "-q", "domestique/arc");
  expect(repo.dom("runs", "clean").stdout).toMatch(/Kept bad.*\nRemoved arc/);
  repo.dom("runs", "clean", "bad", "--force");
  expect(repo.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  expect(repo.dom("runs", "--json").json).toEqual([]);
});

test("two repos with one arc id keep out of each other's way", () => {
  const repo = project();
  repo.git("clone", "-q", ".", "../other");
  const other = repo.at("../other");
  expect([repo, other].map((it) => it.dom(...job(repo, { max_calls: 1 })).code)).toEqual([0, 0]);
  other.dom("runs", "clean", "--force");
  expect(landed(repo)).toEqual(["A a/new.txt"]);
  expect(repo.dom("runs", "clean", "--json").json.worktrees).toBeGreaterThan(0);
});

test.runIf(process.platform === "linux")("a terminal gets a table, and a pipe gets lines", () => {
  const repo = project();
  const [, file] = job(repo);
  const { stdout } = repo.run("script", ["-qec", `domestique run ${file}`, "/dev/null"], { env: { NO_COLOR: "1" } });
  expect(stdout).toMatch(/TASK +STATE +TIME +SPEND\s+a: Work on a +landed +0:\d\d +1 call/);
  expect(repo.dom("run", file, "--arc-id", "piped").stdout).toContain("a: working: Work on a\na: landing\na: landed\n");
});
