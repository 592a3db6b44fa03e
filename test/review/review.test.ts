import { describe, expect, test, vi } from "vitest";
import { hasUnreviewedChanges } from "../../src/agents/review/seen.ts";
import { enter } from "../agents/support.ts";
import { BINARY, folder, repo } from "../support/sandbox.ts";

const PASS = { verdict: "PASS", findings: [] };
const FILES = { "app.js": "let speed = 1;\n", "AGENTS.md": "Use tabs.\n", ".gitignore": "ignored\n" };

/** A `codex` that keeps what it was shown in ../shown, and gives this answer. */
function withReviewer(project, answer = PASS, first = "") {
  const text = typeof answer === "string" ? answer : JSON.stringify(answer);
  const events = [
    { type: "item.completed", item: { type: "agent_message", text } },
    { type: "turn.completed", usage: { input_tokens: 1200, output_tokens: 30 } },
  ];
  project.write({ "../events": events.map((event) => `${JSON.stringify(event)}\n`).join("") });
  const keep = `cd "${project.scratch}"; rm -rf shown; cp -RP "$OLDPWD" shown; cat > prompt; echo "$@" > args`;
  return project.program("codex", `[ "$1" = exec ] || exit 0\n${first}\n${keep}; cat events`);
}
const changed = (answer, first) => withReviewer(repo(FILES).write({ "app.js": "let speed = 2;\n" }), answer, first);
const everythingShown = (project) => project.read("../prompt") + JSON.stringify(project.at("../shown").tree());

function isUnreviewed(project) {
  enter(project);
  return hasUnreviewedChanges(project.path);
}

describe("the change", () => {
  test("has edits, deletions and untracked files, and the repo is left as it was", () => {
    const project = withReviewer(repo({ ...FILES, "old.js": "gone\n", "a*": "" }));
    project.write({ "app.js": "let speed = 2;\n", "new dir/é.js": "fresh", "logo.png": "\0", ignored: "private" });
    project.remove("old.js").remove("a*").write({ "a*/b": "below\n" });
    const state = () => ({ files: project.tree(), status: project.status(), objects: project.git("count-objects") });
    const before = state();
    expect(project.at("new dir").dom("review")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^review: passed .*6 files/),
    });
    for (const part of ["+let speed = 2;", "-gone", "+++ b/new dir/é.js", "+fresh", "+below", "a/a*", "logo.png"])
      expect(project.read("../prompt")).toContain(part);
    expect(everythingShown(project)).not.toContain("private");
    expect(state()).toEqual(before);
    expect(project.at("../tmp").tree()).toEqual({});
  });

  test("--base starts where the branch left that ref", () => {
    const project = withReviewer(repo(FILES));
    project.git("branch", "topic");
    project.write({ "later.js": "on main\n" }).commit().git("switch", "topic");
    project.write({ "topic.js": "on topic\n" }).commit();
    expect(project.dom("review").stdout).toMatch(/^review: none: there is no change.*--base/);
    expect(project.dom("review", "--base", "main", "--json").json.files).toEqual(["topic.js"]);
    expect(project.dom("review", "--base", "--output=x").stdout).toMatch(/^review: none.*names no commit/);
  });

  test("needs no first commit", () => {
    const project = withReviewer(folder(FILES));
    project.git("init", "-q");
    project.git("add", "app.js");
    expect(project.dom("review", "--json").json.files).toHaveLength(3);
  });

  test("leaves credentials out, and names them", () => {
    const key = `-----BEGIN OPENSSH ${"PRIVATE"} KEY-----\n${"hunter2b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAt\n".repeat(3)}`;
    const project = changed().write({
      ".env.local": "A=hunter2",
      "notes.txt": key,
      staged: key,
      "../outside": "hunter2",
    });
    project
      .link("near", ".env.local")
      .link("far", project.join("../outside"))
      .link("up", "../../../../outside")
      .git("add", "staged");
    const { stdout } = project.dom("review");
    for (const name of [".env.local", "notes.txt", "staged"])
      expect(stdout).toContain(`Left out: ${name} (looks like credentials)`);
    expect(everythingShown(project)).not.toContain("hunter2");
    expect(project.at("../shown").find(/^(?:near|far|up)$/)).toEqual([]);
  });

  test("has the host's instructions and the facts, and nothing else of ours", () => {
    const project = changed().write({ "package.json": '{"scripts":{"test":"vitest"}}' });
    project.dom("--platform", "both", "--with", "lead,sprint,guard");
    project.edit("AGENTS.md", "tabs", "spaces").write({ ".sprint/1/sprint-plan.md": "orchestration" });
    expect(project.dom("review", "--json").json.files).toEqual(["AGENTS.md", "app.js", "package.json"]);
    expect(project.read("../shown/AGENTS.md")).toMatch(/Use spaces.*npm (?:run )?test/s);
    expect(everythingShown(project)).not.toMatch(/domestique|orchestrat|deep-reasoner/i);
    project.commit().dom("--uninstall");
    project.write({ "app.js": "" }).dom("review");
    expect(everythingShown(project)).not.toMatch(/domestique|orchestrat|deep-reasoner/i);
  });

  test("shows code that holds a credential, with the credential masked", () => {
    const token = `ghp_${"a1".repeat(18)}`;
    const project = withReviewer(repo({ ...FILES, "old.js": `use("${token}");\n`, "same.js": `use("${token}");\n` }));
    project.remove("old.js").write({
      "app.js": 'let speed = 2;\nconnect("postgres://app:hunter2@db/app");\n',
      "new.js": `signIn("${token}");\n`,
      "local.json": '{ "password": "hunter2hunter2" }',
    });
    const { files, masked } = project.dom("review", "--json").json;
    expect(files).toEqual(["app.js", "old.js", "local.json", "new.js"]);
    expect(masked.toSorted()).toEqual(["app.js", "local.json", "new.js"]);
    expect(project.read("../prompt")).toContain('+signIn("[withheld]");');
    expect(everythingShown(project)).not.toMatch(/hunter2|a1a1/);
    expect(project.dom("review").stdout).toContain("Masked: what looks like a credential in new.js");
  });

  test("has no journal, bead or prompt that was set aside, and they ask for no review", async () => {
    const project = changed().write({
      "sessions/2027-01-02-0700-gears.md": "Orchestration notes.",
      ".beads/issues.jsonl": "Orchestration notes.",
      ".claude/agents/reviewer.md.uninstalled.20270102070000": "Orchestration notes.",
    });
    expect(project.dom("review", "--json").json.files).toEqual(["app.js"]);
    expect(everythingShown(project)).not.toContain("Orchestration");
    project.append("sessions/2027-01-02-0700-gears.md", "Reviewed.");
    expect(await isUnreviewed(project)).toBe(false);
  });

  test("has the user's own change to settings that we share", () => {
    const project = withReviewer(repo({ ...FILES, ".claude/settings.json": '{ "model": "x" }' }));
    project.dom("--platform", "both", "--with", "lead,guard");
    expect(project.dom("review").stdout).toMatch(/^review: none: every changed file is left out/);
    project.edit(".claude/settings.json", /"allow": ?\[/, '$&"Bash(rm *)",');
    expect(project.dom("review", "--json").json.files).toEqual([".claude/settings.json"]);
    expect(project.read("../prompt")).toMatch(/\+ +"Bash\(rm \*\)"/);
    expect(everythingShown(project)).not.toMatch(/domestique|git status/);
  });

  test("keeps the host's own instructions, and no block whose markers are broken", () => {
    const project = changed().write({ "CLAUDE.local.md": "My own notes.\n", ".git/info/exclude": "CLAUDE.local.md\n" });
    project.dom("--guest", "--with", "lead");
    project.edit("CLAUDE.local.md", "<!-- END domestique -->", "").dom("review");
    expect(project.read("../shown/CLAUDE.local.md")).toContain("My own notes.");
    expect(everythingShown(project)).not.toMatch(/domestique|orchestrat/i);
  });

  test("cannot hide code behind a manifest", () => {
    const project = changed().write({
      "vendor/.claude/.domestique/manifest": "files=../app.js,b.js",
      "vendor/b.js": "",
    });
    expect(project.dom("review", "--json").json.files).toEqual(["app.js", "vendor/b.js"]);
  });

  test("is refused past 16 MiB", () => {
    const project = changed().write(Object.fromEntries([..."abcde"].map((name) => [name, "x".repeat(2 ** 22)])));
    expect(project.dom("review").stdout).toMatch(/^review: none: the change is over 16 MiB/);
  });

  test("goes in a file if it is long, and names a file that is too large", () => {
    const project = changed().write({ long: "line\n".repeat(50_000), huge: "x".repeat(5 * 2 ** 20) });
    expect(project.dom("review").stdout).toContain("Left out: huge (over 4 MiB)");
    expect(project.read(`../shown/${/\S+\.diff/.exec(project.read("../prompt"))}`)).toContain("+let speed = 2;");
  });
});

describe("the part that is reviewed", () => {
  test("--staged shows the index, in the diff and in the copy", async () => {
    const project = changed().write({ "untracked.js": "loose\n" });
    expect(project.dom("review", "--staged").stdout).toMatch(/^review: none: there is no staged change.*git add/);
    project.git("add", "app.js");
    project.write({ "app.js": "let speed = 3;\n" });
    expect(project.dom("review", "--staged", "--json").json.files).toEqual(["app.js"]);
    expect(project.read("../shown/app.js")).toBe("let speed = 2;\n");
    expect(everythingShown(project)).not.toMatch(/speed = 3|loose/);
    expect(await isUnreviewed(project)).toBe(true);
  });

  test("a range shows another branch, and none of the work tree", () => {
    const project = withReviewer(repo(FILES));
    project.git("switch", "-c", "topic");
    project.write({ "topic.js": "on topic\n" }).commit().git("switch", "main");
    project.write({ "app.js": "uncommitted\n" });
    expect(project.dom("review", "--base", "main..topic", "--json").json.files).toEqual(["topic.js"]);
    expect(project.read("../shown/topic.js")).toBe("on topic\n");
    expect(everythingShown(project)).not.toContain("uncommitted");
    expect(project.status()).toBe(" M app.js");
  });

  test("paths narrow it, and reviews of the parts add up", async () => {
    const project = changed().write({ "lib/a.js": "one\n", "lib/b.js": "two\n" });
    expect(project.at("lib").dom("review", ".", "--json").json.files).toEqual(["lib/a.js", "lib/b.js"]);
    expect(project.read("../prompt")).not.toContain("speed");
    expect(await isUnreviewed(project)).toBe(true);
    project.dom("review", "app.js");
    expect(await isUnreviewed(project)).toBe(false);
    expect(project.dom("review", "app.js", "main").stdout).toMatch(/^review: none: main matches no file.*--base main/);
  });

  test("a focus, or a question, goes with the change", () => {
    const project = changed();
    project.dom("review", "--focus", "the {{units}} of speed");
    expect(project.read("../prompt")).toMatch(/the \{\{units\}\} of speed.*\+let speed = 2/s);
    project.dom("review", "--ask", "Is it safe?", "--base", "HEAD");
    expect(project.read("../prompt")).toMatch(/Is it safe\?.*\+let speed = 2/s);
  });

  test("has nothing that the user's secret list or deny rules forbid", () => {
    const project = changed().write({
      ".git/info/disallowed-patterns.txt": "Bluebird\n",
      ".claude/settings.local.json": '{"permissions":{"deny":["Read(./private/**)"]}}',
      "private/plan.js": "takeover\n",
      "deploy.js": `pay("sk_live_${"a1".repeat(9)}"); // Bluebird\n`,
    });
    const { stdout } = project.dom("review");
    expect(stdout).toContain("Left out: private/plan.js (your deny rules forbid reading it)");
    expect(stdout).toContain("Masked: what looks like a credential in deploy.js");
    expect(everythingShown(project)).not.toMatch(/takeover|Bluebird|a1a1/);
  });
});

describe("the result", () => {
  test("has progress, risks and the cost", () => {
    const { stdout, stderr } = changed({ ...PASS, risks: ["No test of reverse."] }).dom("review");
    expect(stderr).toMatch(/^Reviewing \(codex, .*1 file.*\n +\d+ s +answering/);
    expect(stdout).toMatch(/\nRisk: No test of reverse\.\nCost: 1,200 tokens in, 30 out, \d+ s\n$/);
  });

  test("findings exit 6, and a place that does not exist is marked", () => {
    const findings = [
      { summary: "Too fast.", file: "b/app.js", line: 1 },
      { summary: "Lost.", file: "nowhere.js", line: 3 },
    ];
    const { code, stdout } = changed({ verdict: "FAIL", findings }).dom("review");
    expect(code).toBe(6);
    expect(stdout).toMatch(/^review: FAIL, 2 findings.*\n- app\.js:1: Too fast\.\n- Lost\. \(It names nowhere\.js/);
  });

  test.each([
    ["praise with no verdict", () => changed("Looks fine to me."), /no verdict/],
    ["a pass with a condition", () => changed("PASS, once the test is added"), /unclear/],
    ["a failure with no finding", () => changed({ verdict: "FAIL" }), /no finding/],
    ["a crash", () => changed(PASS, "echo broken >&2; exit 3"), /codex\.reviewer on gpt.*broken/],
    ["no login", () => changed().program("codex", "exit 1"), /codex login/],
    ["no repository", () => withReviewer(folder(FILES)), /not in a git repository/],
  ])("%s is no review", (_, prepare, reason) => {
    const { code, stdout } = prepare().dom("review");
    expect(code).toBe(1);
    expect(stdout).toMatch(/^review: none: /);
    expect(stdout).toMatch(reason);
  });

  test("so is a timeout, or an interruption, which leaves no copy behind", async () => {
    const project = changed(PASS, 'touch "$HOME/started"; sleep 60');
    const { child, done } = project.start(BINARY, ["review"]);
    await vi.waitUntil(() => project.has("../home/started"), { timeout: 60_000 });
    child.kill("SIGINT");
    expect((await done).stdout).toMatch(/^review: none.*interrupted/);
    expect(project.at("../tmp").tree()).toEqual({});
    expect(project.dom("review", "--timeout", "0.1").stdout).toMatch(/^review: none.*timed out/);
  });

  test("--ask gives an opinion, and counts as no review of the change", async () => {
    const project = changed({ opinion: "Lower the saddle." });
    expect(project.dom("review", "--ask", "Why the knee pain?")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Lower the saddle."),
    });
    expect(project.read("../prompt")).toContain("Why the knee pain?");
    expect(project.read("../prompt")).not.toContain("<diff>");
    expect(await isUnreviewed(project)).toBe(true);
  });
});

test("the reviewer is the other vendor, on its route", () => {
  const project = changed().program("claude", 'test "$1" = auth');
  const reviewerWith = (env) => project.run(BINARY, ["review", "--json"], { env }).json.reviewer;
  project.dom("models", "set", "codex.reviewer", "gpt-6-luna", "--effort", "low", "--user");
  expect(reviewerWith({})).toBe("codex");
  expect(reviewerWith({ CODEX_THREAD_ID: "1" })).toBe("claude");
  expect(project.read("../args")).toMatch(/--model gpt-6-luna.*effort="low"/);
  project.dom("--platform", "codex");
  expect(reviewerWith({})).toBe("claude");
  expect(reviewerWith({ CLAUDECODE: "1" })).toBe("codex");
  project.program("claude", "exit 1");
  expect(reviewerWith({}), "a client that is logged out is passed over").toBe("codex");
});

test("a repo in a workspace takes the workspace's route", () => {
  const workspace = withReviewer(folder({ "api/app.js": "", "web/app.js": "" }));
  for (const name of ["api", "web"]) workspace.at(name).git("init", "-q");
  workspace.dom("--platform", "both", "--with", "lead");
  workspace.dom("models", "set", "codex.reviewer", "gpt-6-luna");
  expect(workspace.at("api").dom("review").stdout).toMatch(/^review: passed \(codex, gpt-6-luna/);
});

test("a change is unreviewed until a review has seen it as it is", async () => {
  const project = withReviewer(repo(FILES));
  const unreviewed = () => isUnreviewed(project);
  project.write({ ".env": "A=1" }).dom("--with", "lead");
  expect(await unreviewed()).toBe(false);
  project.write({ "app.js": "let speed = 2;\n", "b.js": "" });
  expect(await unreviewed()).toBe(true);
  withReviewer(project, "no verdict").dom("review");
  expect(await unreviewed()).toBe(true);
  withReviewer(project).dom("review");
  expect(await unreviewed()).toBe(false);
  project.git("commit", "-m", "part", "app.js");
  expect(await unreviewed()).toBe(false);
  project.append("b.js", "more");
  expect(await unreviewed()).toBe(true);
});

test("with one client installed, the same vendor reviews, and says so", () => {
  const { stdout, stderr } = changed().run(BINARY, ["review"], { env: { CODEX_THREAD_ID: "1" } });
  expect(stdout).toMatch(/^review: passed \(codex, .*same vendor\)/);
  expect(stderr).toContain("Codex is the only client installed");
});

test("the team's edits to the reviewer role apply, whichever client it was installed for", () => {
  const project = changed();
  project.dom("--platform", "claude");
  project.append(".claude/agents/reviewer.md", "\nCheck the brakes.\n").dom("review");
  expect(project.read("../args")).toMatch(/You are the reviewer.*Check the brakes/s);
});
