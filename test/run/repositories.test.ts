import { expect, test } from "vitest";
import { isOnPath } from "../../src/platform/programs.ts";
import { job, landed, PASS, project, run, WRITE } from "./support.ts";

const SEES_ALL = `test -e b/two.txt -a -z "$(git status --porcelain)" && git log >&2 && { ${WRITE}; }`;

test.each([
  ["a shallow clone with odd characters in its path", 'git clone -q --depth 1 "file://$REPO" .'],
  ["a sparse checkout", 'git clone -q --sparse "$REPO" .; git sparse-checkout set --sparse-index a'],
  ["a CRLF checkout", 'git clone -q -c core.autocrlf=true "$REPO" .'],
  ["a SHA-256 repository", 'git init -qb main --object-format=sha256; cp -r "$REPO/b" .; git add -A; git commit -qm x'],
])("a run works in %s, with no git identity", (_, script) => {
  const origin = project().commit("second");
  const repo = origin.at(`../it's "[a] é*`);
  expect(repo.run("sh", ["-ec", script]).code).toBe(0);
  for (const name of Object.keys(repo.env).filter((key) => /^GIT_(AUTHOR|COMMITTER)/.test(key))) delete repo.env[name];
  const worker = `${SEES_ALL}; ! git -C "$HERE" branch mine`;
  const refused = repo.run("domestique", job(origin, { worker }), { env: { HERE: repo.path } });
  expect(refused.json.slices[0].reason).toBe("it tried to move the user's branch: mine");
  const { code, stderr } = repo.dom(...job(origin, { worker: SEES_ALL, review: PASS }));
  expect(code, stderr).toBe(0);
  expect(landed(repo)).toEqual(["A a/new.txt"]);
  expect(repo.status()).toBe("");
});

test("in a partial clone, a worker can read old versions of files", () => {
  const origin = project().write({ "a/one.txt": "newer\n" }).commit();
  origin.git("config", "uploadpack.allowFilter", "true");
  const repo = origin.at("../clone");
  repo.git("clone", "-q", "--filter=blob:none", `file://${origin.path}`, ".");
  const worker = "git show HEAD^:a/one.txt >a/old.txt && ! git push origin HEAD:refs/heads/x";
  const { code, stderr } = repo.run("domestique", job(origin, { worker }), { env: { GIT_NO_LAZY_FETCH: "0" } });
  expect(code, stderr).toBe(0);
  expect(repo.git("show", "domestique/arc:a/old.txt")).toBe("one");
});

test.skipIf(!isOnPath("git-crypt"))(
  "with git-crypt, a change to an encrypted file is checked, and lands encrypted",
  () => {
    const repo = project();
    repo.run("git-crypt", ["init"]);
    repo.write({ ".gitattributes": "a/key filter=git-crypt diff=git-crypt\n", "a/key": "old\n" }).commit();
    const keys = {
      worker: "echo new >a/key; git diff >&2",
      check_command: "grep -qE 'old|new' a/key",
      review: `git status >&2 && ${PASS}`,
    };
    const { code, stderr } = run(repo, keys);
    expect(code, stderr).toBe(0);
    expect(repo.git("cat-file", "blob", "domestique/arc:a/key")).toContain("GITCRYPT");
    expect(repo.git("cat-file", "--filters", "domestique/arc:a/key")).toBe("new");
  },
);

test("checkouts lie below no dot-folder, which many tools would skip", () => {
  const repo = project();
  const check_command = `case $PWD in */.*) exit 1;; esac`;
  const dom = (...args) => repo.run("domestique", args, { env: { XDG_CACHE_HOME: "" } });
  expect(dom(...job(repo, { check_command })).code).toBe(0);
  expect(dom("runs", "clean").output).toContain("2 idle checkouts");
});
