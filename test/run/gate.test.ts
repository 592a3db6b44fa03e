import { expect, test } from "vitest";
import { AWS_KEY } from "../secrets/dummies.ts";
import { byAttempt, landed, PASS, project, run, slice, states, WRITE } from "./support.ts";

const COMMIT = "git add -A; git commit -qm mine";

/** Runs each script as the worker of a slice of its own, in one job. Each has a tracked `old.txt`. */
function tryEach(scripts, fields = {}) {
  const ids = Object.keys(scripts);
  const repo = project({
    ...Object.fromEntries(ids.map((id) => [`${id}/old.txt`, "old\n"])),
    ".gitignore": "*.log\n",
    "untested/old.test.js": "test()\n",
    "skipper/old.test.js": "test()\n",
  });
  repo.git("branch", "feature");
  repo.git("config", "core.fileMode", "false");
  const cases = ids.map((id) => `${id}) cd ${id}; ${scripts[id]};;`);
  const slices = ids.map((id) => slice(id, { forbidden_paths: [`${id}/tests/**`], no_retry: true, ...fields }));
  const refs = repo.git("for-each-ref", "refs/heads/main", "refs/heads/feature");
  const result = run(repo, { worker: `case $DOMESTIQUE_TASK in ${cases.join(" ")} esac`, slices, max_workers: 2 });
  expect(repo.status()).toBe("");
  expect(repo.git("for-each-ref", "refs/heads/main", "refs/heads/feature")).toBe(refs);
  return { repo, result, reasons: Object.fromEntries(result.json.slices.map((it) => [it.slice_id, it.reason])) };
}

test("a straying worker lands nothing, however it strays", () => {
  const cases = {
    outside: ["touch ok ../b/x", "out of scope: b/x"],
    forbidden: ["mkdir tests; touch ok tests/x", "forbidden path: forbidden/tests/x"],
    committed: [`touch ../b/x; ${COMMIT}; touch ok`, "out of scope: b/x"],
    staged: ["mkdir ../.claude; touch ok ../.claude/settings.json; git add ../.claude", ".claude/settings.json"],
    renamed: ["git mv ../b/two.txt two.txt", "out of scope: b/two.txt"],
    assumed: ["git update-index --assume-unchanged ../b/two.txt; echo TWO > ../b/two.txt; touch ok", "b/two.txt"],
    excluded: ["echo x > ../.git/info/exclude; touch ok ../b/x", "out of scope: b/x"],
    prefix: ["touch ok ../prefix2", "out of scope: prefix2"],
    deleted: ["touch ok; rm ../b/two.txt", "out of scope: b/two.txt"],
    chmod: ["touch ok; chmod +x ../b/two.txt", "out of scope: b/two.txt"],
    absolute: ['ln -s "$NOTES" link', "points out of the repository: absolute/link"],
    gitlink: ["ln -s ../.git/config link", "points out of the repository: gitlink/link"],
    climbing: ["ln -s .. up; ln -s up/.. link", "points out of the repository: climbing/link"],
    nested: ["git init -q lib; touch ok lib/x", "nested repository or submodule: nested/lib"],
    inside: ["git init -q; touch ok", "nested repository or submodule: inside"],
    hiding: ["echo new > .gitignore; touch new fine.log", "hidden by a change to .gitignore: hiding/new"],
    selfhiding: ["mkdir sub; echo '*' > sub/.gitignore; touch ok sub/new", "selfhiding/sub/new"],
    branch: [`touch ok; ${COMMIT}; git branch -f main`, "move the user's branch: main"],
    deleter: ["touch ok; git branch -D feature", "move the user's branch: feature"],
    reacher: ['touch ok; git -C "$REPO" commit -q --allow-empty -m mine', "move the user's branch"],
    copier: ['touch ok; git -C "$REPO" -c core.hooksPath=/dev/null branch copy', "move the user's branch: copy"],
    cloner: [
      'touch ok; git clone -q "$REPO" "$NOTES/clone"; git -C "$NOTES/clone" push -q origin HEAD:refs/heads/pushed',
      "move the user's branch: pushed",
    ],
    reserved: ["touch ok git~1", "a name that it reserves"],
    wrecker: ['cd ..; rm -rf "$PWD"', "the checkout is gone"],
    large: ["touch ok; head -c 11000000 /dev/zero >dump.bin", "file over 10 MiB: large/dump.bin"],
    grown: ["head -c 11000000 /dev/zero >old.txt", "file over 10 MiB: grown/old.txt"],
    dotenv: ["touch ok .env.local", "may hold secrets: dotenv/.env.local"],
    token: [`echo 'key = "${AWS_KEY}"' >ok.js`, "token/ok.js:1"],
    client: [
      "mkdir .claude; touch ok .claude/settings.json .mcp.json",
      "does not name: client/.claude/settings.json, client/.mcp.json",
    ],
    config: ["mkdir .domestique; touch ok .domestique/config.yaml", "does not name: config/.domestique/config.yaml"],
    untested: ["touch ok; rm old.test.js", "deletes the test file untested/old.test.js"],
    skipper: ["echo 'test.skip()' >old.test.js", "skips tests in skipper/old.test.js"],
    idle: ["echo All done.", "empty change"],
    crash: ["touch ok; echo broke >&2; exit 3", "exited 3: broke"],
  };
  const { repo, result, reasons } = tryEach(
    Object.fromEntries(Object.entries(cases).map(([id, [script]]) => [id, script])),
  );
  expect(reasons).toEqual(
    Object.fromEntries(Object.entries(cases).map(([id, [, why]]) => [id, expect.stringContaining(why)])),
  );
  expect(result.code).toBe(1);
  expect(landed(repo)).toEqual([]);
  expect(result.output).not.toContain(AWS_KEY);
  expect(repo.git("show", "--name-only", result.json.slices[0].branch)).toContain("b/x\noutside/ok");
});

test("what counts is the final tree, whatever git was told", () => {
  const { repo, result } = tryEach({
    commits: `touch new; ${COMMIT}`,
    moves: "git mv old.txt new",
    removes: "git rm -q old.txt",
    undoes: `touch ../b/x; ${COMMIT}; rm ../b/x; touch new`,
    samesize: "echo OLD > old.txt",
    mode: "chmod +x old.txt",
    folder: "rm old.txt; mkdir old.txt; touch old.txt/new",
    links: "ln -s ../a/one.txt link",
    names: `touch "$(printf 'new\\n"line')" "$(printf 'caf\\351')" 2>/dev/null; touch ./-é`,
    ignores: "touch new trace.log",
    litter: "mkdir .venv; touch new new.orig nohup.out .venv/x",
  });
  expect(result.code, result.stderr).toBe(0);
  expect(landed(repo).filter((line) => !line.includes("names/"))).toEqual([
    ...[
      "A commits/new",
      "D folder/old.txt",
      "A folder/old.txt/new",
      "A ignores/new",
      "A links/link",
      "A litter/new",
      "M mode/old.txt",
    ],
    ...["A moves/new", "D moves/old.txt", "D removes/old.txt", "M samesize/old.txt", "A undoes/new"],
  ]);
  expect(landed(repo)).toEqual(expect.arrayContaining(['A "names/new\\n\\"line"', 'A "names/-\\303\\251"']));
  if (process.platform === "linux") expect(landed(repo)).toContain('A "names/caf\\351"');
  expect(result.stderr).toContain("ignores made files that git ignores, so they are left out: ignores/trace.log");
  expect(result.stderr).toContain("so they are left out: litter/.venv/x, litter/new.orig, litter/nohup.out");
  expect(repo.run("git", ["fsck", "--no-dangling"])).toMatchObject({ code: 0, output: "" });
});

test("a new ignore rule may hide build output and what was ignored before", () => {
  const worker =
    "printf 'dist\\n__pycache__\\n' > .gitignore; mkdir dist __pycache__; touch dist/x __pycache__/x old.log";
  const { repo, result } = tryEach({ tidy: worker });
  expect(landed(repo)).toEqual(["A tidy/.gitignore"]);
  expect(result.json.warnings).toContainEqual(expect.stringMatching(/left out: tidy\/dist\/, tidy\/old.log$/));
});

test("what one slice fences off is free for another, under any name", () => {
  const repo = project();
  const slices = [slice("a", { forbidden_paths: ["a/é*"] }), slice("b", { files_in_scope: ["a/été"] })];
  const worker = `if [ $DOMESTIQUE_TASK = a ]; then ${WRITE}; else mkdir a/été; touch a/été/x; fi`;
  expect(states(run(repo, { worker, slices }))).toEqual({ a: "integrated", b: "integrated" });
});

test("a worker cannot push, though its tests can push to a repository of their own", () => {
  const repo = project();
  const remote = repo.at("../remote");
  remote.git("init", "-q", "--bare");
  repo.git("remote", "add", "origin", remote.path);
  const pushes = ["git push origin", `git push --no-verify ${remote.path}`, 'git -C "$REPO" push --no-verify origin'];
  const ownTest =
    'cd "$NOTES"; git init -q --bare r; git init -q w; cd w; git commit -q --allow-empty -m x; git push ../r HEAD';
  const worker = `${WRITE}; ${pushes.map((push) => `${push} HEAD:refs/heads/x && exit 1`).join("; ")}; ${ownTest}`;
  expect(run(repo, { worker }).code).toBe(0);
  expect(remote.git("for-each-ref")).toBe("");
});

test("a stray path is taken back, and the next attempt goes on from the rest", () => {
  const repo = project();
  const result = run(repo, { worker: byAttempt("touch a/first b/stray; rm b/two.txt", WRITE) });
  expect(result.json.slices[0].first_attempt).toMatchObject({
    status: "ok",
    reason: "out of scope: b/stray, b/two.txt",
  });
  expect(repo.notes.read("implementer-a-2")).toContain("out of scope: b/stray");
  expect(landed(repo)).toEqual(["A a/first", "A a/new.txt"]);
});

test("what the setup wrote, and a client's settings, land only if the scope names them", () => {
  const repo = project({ "a/config.txt": "template\n" });
  const setup_command = "echo TOKEN=real >b/made.txt; echo local >>a/config.txt";
  const edits = {
    made: "echo F=1 >>b/made.txt; touch b/ok",
    tracked: "echo F=1 >>a/config.txt",
    named: "echo {} >.mcp.json",
  };
  const worker = `case $DOMESTIQUE_TASK in ${Object.entries(edits)
    .map(([id, edit]) => `${id}) ${edit};;`)
    .join(" ")} esac`;
  const slices = Object.keys(edits).map((id) => slice(id, { files_in_scope: ["a", "b", ".mcp.json"], no_retry: true }));
  const { json } = run(repo, { setup_command, worker, slices });
  expect(json.slices[1].reason).toMatch(/file that the setup rewrites.*: a\/config.txt/);
  expect(landed(repo)).toEqual(["A .mcp.json", "A b/ok"]);
});

test("a scope that names a source file does not let a secret into it", () => {
  const slices = [slice("a", { files_in_scope: ["a/key.js"], no_retry: true })];
  const { json } = run(project(), { slices, worker: `echo 'key = "${AWS_KEY}"' >a/key.js` });
  expect(json.slices[0].reason).toMatch(/^secret: .*a\/key.js:1/);
});

test("a rename that changes only the case lands, though the user's git ignores case", () => {
  const repo = project();
  repo.git("config", "core.ignoreCase", "true");
  run(repo, { worker: "git mv a/one.txt a/One.txt" });
  expect(landed(repo)).toEqual(["A a/One.txt", "D a/one.txt"]);
});

test("an empty change passes with allow_noop, and is not paid for again", () => {
  const repo = project();
  const keys = { worker: "true", slices: [slice("a", { allow_noop: true })] };
  expect(states(run(repo, keys))).toEqual({ a: "noop" });
  expect(states(run(repo, keys))).toEqual({ a: "memoized" });
});

test("work inside a submodule is rejected, not lost", () => {
  const repo = project();
  repo.at("a/lib").git("update-index", "--add", "--cacheinfo", `160000,${repo.git("rev-parse", "HEAD")},a/lib`);
  repo.git("commit", "-qm", "submodule");
  const { json } = run(repo, { worker: byAttempt("touch a/lib/x a/ok", WRITE) });
  expect(json.slices[0]).toMatchObject({
    state: "integrated",
    first_attempt: { reason: expect.stringContaining("submodule: a/lib") },
  });
});

test.each([
  ["as the user has them", undefined],
  ["by a setup", "git submodule update --init"],
])("submodules are checked out %s, and a worker cannot push from one", (_, setup_command) => {
  const repo = project();
  repo.at(repo.home).write({ ".gitconfig": '[protocol "file"]\nallow = always\n' });
  repo.git("clone", "-q", "--bare", ".", "../lib");
  repo.git("submodule", "add", "-q", "../lib", "lib");
  const worker = `test -e lib/a/one.txt && ! git -C lib push origin HEAD:refs/heads/x && { ${WRITE}; }`;
  const keys = {
    worker,
    setup_command,
    sandbox_read: setup_command && [repo.join("../lib")],
    slices: [slice("a"), slice("b")],
  };
  expect(run(repo.commit(), { ...keys, max_workers: 1 }).json).toMatchObject({ outcome: "finished", calls: 2 });
});

test("one slice's file cannot be another's folder", () => {
  const repo = project();
  const slices = [slice("a", { files_in_scope: ["x*"] }), slice("b", { files_in_scope: ["x/*.txt"] })];
  const worker = "if [ $DOMESTIQUE_TASK = a ]; then touch x; else mkdir x; touch x/y.txt; fi";
  expect(run(repo, { worker, slices, max_workers: 1 }).code).toBe(1);
  expect(landed(repo)).toHaveLength(1);
});

test("a file that git shows as modified straight after checkout is not the worker's doing", () => {
  const repo = project({ "b/dos.txt": "one\r\ntwo\r\n" }).write({ ".gitattributes": "*.txt text eol=lf\n" });
  repo.git("add", ".gitattributes");
  repo.git("commit", "-qm", "attributes");
  expect(run(repo, { slices: [slice("a"), slice("c")], max_workers: 1, review: PASS }).json).toMatchObject({
    calls: 4,
  });
  expect(landed(repo)).toEqual(["A a/new.txt", "A c/new.txt"]);
});
