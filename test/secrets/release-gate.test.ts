import { expect, test } from "vitest";
import { installed, session } from "../hooks/support.ts";
import { IMPLEMENTER, upstream } from "../support/install.ts";
import { AWS_KEY, filled } from "./dummies.ts";
import { LIST, leak, push, withRemote } from "./support.ts";

test("a secret in any outgoing commit stops the push, and is not printed", () => {
  const project = withRemote(installed("release-gate,guard,journal,lead,sprint,fleet,parity"));
  expect(push(project)).toMatchObject({ code: 0, output: "" });
  project.git("switch", "-qc", "topic");
  project.write({ "a b.txt": `one\n++ two\nkey=${AWS_KEY}\n`, ".gitattributes": "*.txt -diff\n", ".env": "" }).commit();
  // Git's output arrives in pieces that are shorter than this line.
  project.write({ "long.txt": `${"a ".repeat(300_000)}${AWS_KEY}\n` }).commit();
  project.write({ "wide.txt": Buffer.from(`\n${AWS_KEY}`, "utf16le") }).commit();
  project.remove("a b.txt").remove(".env").commit(`Remove\n\n${AWS_KEY}`);
  const { code, output } = push(project);
  expect(code).toBe(1);
  expect(output.match(/(?<=BLOCKED: ).*(?= in )/g)).toEqual([
    "L-04 AWS key message:3",
    "L-04 AWS key wide.txt:2",
    "L-04 AWS key long.txt:1",
    "disallowed file .env",
    "L-04 AWS key a b.txt:3",
  ]);
  expect(output).not.toContain(AWS_KEY);
});

test("what the remote has is not scanned again, but a merge's own lines and a tag's message are", () => {
  const project = withRemote(installed("release-gate")).write({ old: AWS_KEY }).commit();
  push(project, "--no-verify", "HEAD");
  project.git("switch", "-qc", "topic");
  expect(push(project.write({ a: "1\n" }).commit()).code).toBe(0);
  expect(push(project, ":topic").code).toBe(0);
  project.git("tag", "-am", AWS_KEY, "v1");
  expect(push(project, "v1").stderr).toContain("message:1 in refs/tags/v1");
  project.git("switch", "-q", "main");
  project.git("merge", "-q", "--no-ff", "--no-commit", "topic");
  expect(push(project.append("a", AWS_KEY).commit()).stderr).toContain("AWS key a:2");
});

test("what was fetched from a remote's former address is scanned for its new one", () => {
  const project = withRemote(installed("release-gate")).write({ old: AWS_KEY }).commit();
  push(project, "--no-verify", "HEAD");
  project.git("init", "-q", "--bare", "../public.git");
  project.git("remote", "set-url", "origin", project.join("../public.git"));
  for (const ref of ["HEAD", "HEAD:refs/heads/other"]) expect(push(project, ref).stderr).toContain("AWS key old:1");
});

test("a branch that others have moved on still counts as pushed", () => {
  const project = withRemote(installed("release-gate")).write({ old: AWS_KEY }).commit();
  push(project, "--no-verify", "HEAD");
  project.git("clone", "-qb", "main", "../remote.git", "../theirs");
  push(project.at("../theirs").commit("theirs"));
  expect(push(project.commit(), "HEAD:refs/heads/topic")).toMatchObject({ code: 0, output: "" });
});

test("the defaults catch a lock file's credentials and bare variables, but no version or example", () => {
  const secret = filled("«a21»");
  const project = withRemote(installed("release-gate")).write({
    ".env.local": "",
    "docs.md": `AKIA${"IOSFODNN7"}EXAMPLE\nAPI_KEY=$API_KEY_FROM_VAULT_2\nAPI_KEY=your-key-goes-here-123\n`,
    "prod.env": `DB_PASSWORD=${secret}\r\n`,
    "settings.py": `SECRET_KEY = "${secret}"\n`,
    "uv.lock": `version = "${[10, 3, 2, 106].join(".")}"\nurl = "https://ci:${secret}@example.com"\n`,
  });
  expect(push(project.commit()).stderr.match(/\S+(?= in \w+$)/gm)).toEqual([
    ".env.local",
    "prod.env:1",
    "settings.py:1",
    "uv.lock:2",
  ]);
});

test("the list is the user's", () => {
  const project = withRemote(installed("release-gate"));
  project.append(LIST, "(?i)bluebird\r\nskip: fixtures/\r\n").write({ a: "Bluebird", "fixtures/b": AWS_KEY }).commit();
  expect(push(project).stderr.match(/BLOCKED.*/g)).toEqual([expect.stringMatching(/pattern on line \d+ a:1/)]);
  expect(push(project.append(LIST, "(")).stderr).toMatch(/patterns.txt:\d+ is not a valid/);
  expect(push(project.edit(LIST, /\($/, "allow: Bluebird")).code).toBe(0);
});

test("the default list's exceptions for tests overrule neither a user's rule nor a real password", () => {
  const project = withRemote(installed("release-gate")).write({ "tests/unit/.env": "DEBUG=1\n" });
  expect(push(project.commit())).toMatchObject({ code: 0, output: "" });
  project.write({ [LIST]: `file: .env.ci\nL-01 ours: acme\\.net\n${project.read(LIST)}` });
  project.write({ "tests/.env": filled("DB_PASSWORD=«a16»"), "tests/.env.ci": "", "tests/hosts": "db.acme.net" });
  expect(push(project.commit()).stderr.match(/\S+(?= in \w+$)/gm)).toEqual([
    "tests/.env.ci",
    "tests/.env:1",
    "tests/hosts:1",
  ]);
});

test("the printed command allows that finding and no other", () => {
  const project = leak(withRemote(installed("release-gate")));
  project.run("sh", ["-c", /^ +(domestique scan --allow .*)/m.exec(push(project).stderr)[1]]);
  expect(push(project).code).toBe(0);
  expect(push(project.write({ other: filled("AKIA«u16»", 2) }).commit()).stderr).toContain("AWS key other:1");
});

test("renaming a file that the remote has is no new finding", () => {
  const project = leak(withRemote(installed("release-gate")));
  push(project, "--no-verify", "HEAD");
  project.git("mv", "leak", "moved");
  expect(push(project.commit()).code).toBe(0);
});

test("a tag of a tag, or of a file, is read too", () => {
  const project = withRemote(installed("release-gate")).write({ "../key": AWS_KEY });
  project.git("tag", "-am", AWS_KEY, "inner");
  project.git("tag", "-am", "outer", "outer", "inner");
  project.git("tag", "file", project.git("hash-object", "-w", "../key"));
  for (const tag of ["outer", "file"]) expect(push(project, tag).stderr).toContain(`in refs/tags/${tag}`);
});

test.each([
  ["a branch without the pack is checked out", (project) => project.git("switch", "-qc", "old", "HEAD~2")],
  ["the checkout is sparse", (project) => project.git("sparse-checkout", "set", "--cone", "src")],
  ["the list on disk is empty", (project) => project.write({ [LIST]: "" })],
  [
    "another branch's list skips everything",
    (project) => project.git("switch", "-qc", "lax") + project.append(LIST, "skip: *\n").commit(),
  ],
])("the pushed branch's list holds when %s", (_, arrange) => {
  const project = withRemote(installed("release-gate"));
  arrange(project.append(LIST, "customer: Acme\n").write({ "src/a": "Acme" }).commit());
  expect(push(project, "main").stderr).toContain("BLOCKED: customer src/a:1");
});

test("the private list holds, and is not in the way of its own rules", () => {
  const project = withRemote(installed("release-gate")).write({ ".git/info/disallowed-patterns.txt": "c: Acme" });
  expect(push(project.commit("Bill Acme")).stderr).toContain("BLOCKED: c message:1");
});

test("the name of a new branch is read too", () => {
  const project = withRemote(installed("release-gate")).append(LIST, "customer: Acme\n");
  expect(push(project, "HEAD:refs/heads/Acme-deal").stderr).toContain("customer name in refs/heads/[withheld]-deal");
});

test("a secret that only an open conflict's snapshot still holds stops the push", () => {
  const project = withRemote(installed("release-gate")).edit(IMPLEMENTER, /^# .*/m, AWS_KEY);
  upstream(project, { all: true }).edit("roles/implementer.md", /^# .*/m, "# Another heading");
  expect(project.dom().code).toBe(3);
  project.git("clean", "-fq");
  expect(push(project.edit(IMPLEMENTER, AWS_KEY, "Use the key.").commit()).stderr).toMatch(/AWS key \S+snapshots:\d+/);
});

test.each([
  ["no binary", (project) => project.remove("../bin/domestique"), "domestique is not on PATH"],
  ["an unreadable list", (project) => project.remove(LIST).at(LIST), "cannot be read"],
])("with %s, nothing is pushed", (_, arrange, cause) => {
  const project = withRemote(installed("release-gate"));
  arrange(project);
  expect(push(project)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});

test("the gate, doctor and a run refuse a git that is too old", () => {
  const project = withRemote(installed("release-gate"));
  const git = project.run("sh", ["-c", "command -v git"]).stdout.trim();
  project.program("git", `case "$*" in *--version) echo "git version 2.30.2";; *) exec ${git} "$@";; esac`);
  const refs = `HEAD ${project.git("rev-parse", "HEAD")} refs/heads/main 0\n`;
  const job = JSON.stringify({ arc_id: "x", slices: [{ slice_id: "s", spec: "x", files_in_scope: ["a"] }] });
  for (const [args, input] of [
    [["hook", "pre-push"], refs],
    [["doctor"], ""],
    [["run", "-", "--worker-command", "echo x >a"], job],
  ]) {
    const { code, output } = project.run("domestique", args, { input });
    expect(output, args[0]).toContain("needs git 2.34 or later");
    expect(code, args[0]).not.toBe(0);
  }
});

test("an agent may scan, but may neither skip the gate nor allow a finding", () => {
  const agent = session(installed("release-gate"));
  expect(agent.shell("domestique scan src")).toBeUndefined();
  expect(agent.shell("git push --no-verify")).toContain("may not push");
  for (const command of ["git config --local core.hooksPath /dev/null", "rm -f .git/hooks/pre-push"])
    expect(agent.shell(command), command).toContain("may not move or remove git's hooks");
  for (const command of ["git config core.hooksPath", "rm src/hooks/pre-push"])
    expect(agent.shell(command), command).toBeUndefined();
  expect(agent.shell("dom scan --allow 0123456789ab && git push")).toContain("may not allow");
});
