import { expect, test } from "vitest";
import { job, landed, PASS, project, WRITE } from "./support.ts";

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
  expect([code, landed(repo), repo.status()], stderr).toEqual([0, ["A a/new.txt"], ""]);
});
