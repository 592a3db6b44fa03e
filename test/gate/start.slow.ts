import { describe, expect, test } from "vitest";
import { hasSandbox } from "../agents/support.ts";
import { byAttempt, job, landed, launches, project, run, slice, states, WRITE } from "../run/support.ts";
import { linesIn, nodeProject, noting } from "./support.ts";

describe("before anything is spent", () => {
  test.each([
    [{ check_command: "vitest run" }, /`vitest run` exited 127 on the starting commit.*not found.*--check-command/s],
    [{ oracle_command: "./a/one.txt" }, /exited 126 on the starting commit.*--oracle-command/s],
    [{ setup_command: "echo no registry; exit 3" }, /exited 3 on the starting commit.*no registry.*--setup-command/s],
  ])("%j stops the run, with the fix", (keys, message) => {
    const repo = project();
    const result = run(repo, keys);
    expect(result.code).toBe(1);
    expect(result.stderr).toMatch(message);
    expect(launches(repo)).toEqual([]);
  });

  test("a check that is red is no regression, and a task may turn it green", () => {
    const repo = nodeProject({ test: "test -e a/new.txt" });
    const idle = run(repo, { ...noting(repo), arc_id: "other", slices: [slice("b", { no_retry: true })] });
    expect(idle.code).toBe(1);
    expect(idle.output).toContain("before any work");
    expect(idle.output).not.toContain("regression");
    expect(run(repo, noting(repo)).code).toBe(0);
  });

  test("a task that starts on a red check may not break it again once another has mended it", () => {
    const repo = nodeProject({ test: "sh $NOTES/check" });
    // The check of a's fix is still running when b hands in its work.
    const check = `test -e a/fix || exit 1
touch "$NOTES/checking"; until test -e "$NOTES/handed-in"; do sleep 0.02; done; sleep 0.3; test ! -e b/bug`;
    repo.notes.write({ check });
    const breakIt = 'until test -e "$NOTES/checking"; do sleep 0.02; done; touch b/bug "$NOTES/handed-in"';
    const b = byAttempt(breakIt, "test -e a/fix && mv b/bug b/good");
    const worker = `if [ $DOMESTIQUE_TASK = a ]; then touch a/fix; else ${b}; fi`;
    const slices = [slice("a"), slice("b"), slice("c", { depends_on: ["b"], allow_noop: true })];
    const { json } = run(repo, { ...noting(repo), slices, worker: `[ $DOMESTIQUE_TASK = c ] || { ${worker}; }` });
    expect(json.slices[1].first_attempt?.reason).toContain("check failed: `npm test` exited 1");
    expect(json.outcome).toBe("finished");
    expect(repo.git("log", "--format=", "--name-only", "main..domestique/arc")).toBe("b/good\na/fix");
  });

  test("a check that is red from start to end is not reported as one that the work passed", () => {
    const repo = nodeProject({ test: "false" });
    const { json, stderr } = repo.dom(...job(repo, noting(repo)), "--oracle-command", "");
    expect(json.checks).toEqual([]);
    expect(stderr).toContain("Finished, but unchecked");
  });

  test("a lint alone does not show that the code works", () => {
    const repo = nodeProject({ lint: "true" });
    expect(repo.dom(...job(repo, noting(repo))).stderr).toContain("Finished, but unchecked: there is only a lint");
  });

  test("a red check that the user gave holds every task, and not only the last", () => {
    const slices = [slice("a", { no_retry: true }), slice("b")];
    const result = run(project(), { check_command: "test -e b/new.txt", slices, max_workers: 1 });
    expect(states(result)).toEqual({ a: "rejected", b: "integrated" });
  });

  test("a lint that is red at the start holds tasks to its new complaints, if it names any", () => {
    const keys = { worker: "echo const >a/new.txt", slices: [slice("a", { no_retry: true })] };
    const lintingWith = (lint) => nodeProject({ test: "true", lint }, { "a/one.txt": "const\n" });
    const named = lintingWith("! grep -rn const a");
    expect(run(named, { ...keys, ...noting(named) }).json.slices[0].reason).toBe(
      "check failed: `npm run lint` exited 1: a/new.txt:1: const",
    );

    const silent = lintingWith("! grep -rq const a");
    const result = run(silent, { ...keys, ...noting(silent) });
    expect(result.code).toBe(0);
    expect(result.stderr).toContain("Tasks are not held to `npm run lint`, which fails on the starting commit");
  });

  test("a linter that crashes in a dependency is not taken for a check", () => {
    const lint =
      "mkdir -p node_modules && echo 'throw Error() // package.json' >node_modules/lint.js && node node_modules/lint.js";
    const repo = nodeProject({ test: "true", lint }, { ".gitignore": "node_modules\n" });
    const result = run(repo, { ...noting(repo), slices: [slice("a")] });
    expect(result.stderr).toContain("Tasks are not held to `npm run lint`, which fails on the starting commit");
  });

  test("the package that the user is in is checked", () => {
    const repo = nodeProject(
      {},
      { "a/package.json": JSON.stringify({ scripts: { test: "test ! -e new.txt" } }, null, 2) },
    );
    const { json } = repo.at("a").dom(...job(repo, { ...noting(repo), slices: [slice("a", { no_retry: true })] }));
    expect(json.slices[0].reason).toBe("check failed: `cd a && npm test` exited 1");
  });
});

describe("a check", () => {
  test("runs once on each tree, over runs", () => {
    const repo = project();
    const keys = { ...noting(repo), check_command: 'git rev-parse HEAD^{tree} >>"$NOTES/trees"' };
    run(repo, keys);
    run(repo, { ...keys, arc_id: "other", slices: [slice("b")] });
    const trees = ["main", "domestique/arc", "domestique/other"].map((ref) => repo.git("rev-parse", `${ref}^{tree}`));
    expect(linesIn(repo, "trees")).toEqual(trees);
  });

  test("that could not run is tried again on the same tree", () => {
    const repo = nodeProject({ test: "true", lint: "test -e $NOTES/mended || exit 127" });
    expect(run(repo, noting(repo)).output).toContain("Tasks are not held to `npm run lint`");
    repo.notes.write({ mended: "" });
    const later = run(repo, { ...noting(repo), arc_id: "later" });
    expect(later.code).toBe(0);
    expect(later.output).not.toContain("not held to");
  });

  test.skipIf(!hasSandbox)("can neither read nor change the user's checkout", () => {
    const repo = project().write({ ".env": "mine" });
    expect(run(repo, { check_command: '! cat "$REPO/.env" && { echo x >"$REPO/.env"; true; }' }).code).toBe(0);
    expect(repo.read(".env")).toBe("mine");
  });

  test("sees no credential even where no sandbox can start", () => {
    const repo = project().program("bwrap", "exit 1");
    repo.env.GITHUB_TOKEN = "dummy";
    expect(run(repo, { check_command: 'test -z "$GITHUB_TOKEN"' }).code).toBe(0);
  });

  test("that fails once costs no model call", () => {
    const repo = project();
    const { json } = run(repo, { ...noting(repo), check_command: 'test ! -e a/new.txt || ! mkdir "$NOTES/flaked"' });
    expect(json).toMatchObject({ outcome: "finished", calls: 1 });
  });

  test.each(["on", "off"])("does not clash with another over a port, with the sandbox %s", (sandbox) => {
    const listen = `require("net").createServer().listen(${20000 + (process.pid % 9000) + sandbox.length}, "127.0.0.1", () => setTimeout(process.exit, 150))`;
    const result = run(project(), {
      sandbox,
      check_command: `node -e '${listen}'`,
      slices: ["a", "b", "c"].map((id) => slice(id)),
    });
    expect(result.json).toMatchObject({ outcome: "finished", calls: 3 });
  });

  test("is not passed by a lint that mends the files beside it", () => {
    const repo = project();
    const keys = { lint_command: "echo one >a/one.txt", check_command: "sleep 0.1; grep -q one a/one.txt" };
    const result = run(repo, { ...keys, worker: "echo broken >a/one.txt", slices: [slice("a", { no_retry: true })] });
    expect(states(result)).toEqual({ a: "rejected" });
  });
});

describe("settings", () => {
  const CONFIG = ".domestique/config.yaml";
  const checkIn = ({ stderr }) => /Check: (.*)/.exec(stderr)?.[1];

  test("a flag wins over the job, the job over the configs, and those over detection", () => {
    const repo = nodeProject({ test: "true" });
    const dryRun = (keys, ...flags) => checkIn(repo.dom(...job(repo, keys), "--dry-run", ...flags));
    expect(dryRun({})).toBe("npm test");
    repo.write({ [CONFIG]: "\ufeff# Ours\r\nsetup_command:\r\ncheck_command: team" });
    expect(dryRun({})).toBe("team");
    repo.write({ ".git/domestique/config.yaml": "check_command: mine\nsandbox: off\n" });
    expect(dryRun({})).toBe("mine");
    expect(dryRun({ check_command: "job" })).toBe("job");
    expect(dryRun({ check_command: "job" }, "--check-command", "flag")).toBe("flag");
  });

  test.each([
    ["sandbox: off", "sets sandbox. A repo's config cannot loosen the sandbox"],
    ["pass_env: [GITHUB_TOKEN]", "sets pass_env"],
    ["on_finish: touch ran", "sets on_finish"],
    ["worker_command: ./work", "sets worker_command"],
    ["reviewer_command: ./review", "sets reviewer_command"],
    ["check_comand: x", 'Unrecognized key: "check_comand"'],
    ["check_command: a\ncheck_command: b", "line 2"],
    ["- npm test", "expected object"],
  ])("a repo's config with %j is refused", (text, message) => {
    const repo = project({ [CONFIG]: text });
    const result = run(repo, { worker: WRITE });
    expect(result.code).toBe(2);
    expect(result.stderr).toContain(message);
    expect(landed(repo)).toEqual([]);
  });
});
