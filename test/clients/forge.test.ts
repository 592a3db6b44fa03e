// The forge, through the real gh.
import { describe, expect, test } from "vitest";
import { ForgeUnavailable } from "../../src/forge/forge.ts";
import { forgeIn } from "../forge/support.ts";
import { repo } from "../support/sandbox.ts";
import { FAULTS, mockGitHub, TOKEN, VIEWER } from "./support/mock-github.ts";

const WANTED = { head: "work", base: "main", title: "Parse null", body: "The report", closes: [], isDraft: false };

/** A clone of o/r that has pushed the branch `work`. Pages hold two items, so every longer list takes several. */
async function clone() {
  const here = repo({ "a.js": "one\n" });
  const github = await mockGitHub(here);
  github.pageSize = 2;
  here.git("switch", "-qc", "work");
  here.write({ "a.js": "two\n" }).commit().git("push", "-q", "origin", "work");
  return { here, github, commit: here.git("rev-parse", "HEAD") };
}

async function opened() {
  const made = await clone();
  return { ...made, forge: await forgeIn(made.here) };
}

async function underReview() {
  const made = await opened();
  const pull = made.github.addPull({ head: "work" });
  const threads = async (bots = []) => (await made.forge.feedbackOn(pull.number, bots)).threads;
  return { ...made, pull, threads };
}

const failureOf = (promise) => promise.then(expect.unreachable, (error) => error);
const writes = (github) => github.requests.filter((name) => !["query", "log"].includes(name));
const numbers = (items) => items.map(({ number }) => number);
const bodies = (threads) => threads.map(({ comments }) => comments.map(({ body }) => body));
const places = (forge) => [forge.repository, forge.fetchRemote, forge.pushRemote()];

describe("finding the repository", () => {
  test.each([
    "https://github.com/o/r.git",
    "https://someone:secret@github.com/O/R/",
    "git@github.com:o/r.git",
    "ssh://git@ssh.github.com:443/o/r",
    "hub:o/r",
  ])("from the remote %s", async (url) => {
    const { here, github } = await clone();
    github.base.git("symbolic-ref", "HEAD", "refs/heads/work");
    here.git("config", "url.https://github.com/.insteadOf", "hub:");
    here.git("remote", "set-url", "origin", url);
    const forge = await forgeIn(here);
    expect([...places(forge), forge.defaultBranch]).toEqual(["o/r", "origin", "origin", "work"]);
  });

  test("through a host alias of ssh's", async () => {
    const { here } = await clone();
    here.program("ssh", '[ "$*" = "-G github-work" ] && echo "hostname github.com"');
    here.git("remote", "set-url", "origin", "git@github-work:o/r.git");
    expect((await forgeIn(here)).repository).toBe("o/r");
  });

  test.each([
    ["upstream beside origin", { origin: "fork", upstream: "base" }, ["o/r", "upstream", "origin"]],
    ["the fork alone", { origin: "fork" }, ["o/r", "https://github.com/o/r.git", "origin"]],
    ["the fork beside origin", { origin: "base", mine: "fork" }, ["o/r", "origin", "mine"]],
  ])("a fork's pull request opens upstream, with %s", async (_, remotes, expected) => {
    const { here, github } = await clone();
    github.permissions[VIEWER] = "READ";
    const repositories = { base: github.base, fork: github.addFork() };
    here.git("remote", "remove", "origin");
    for (const [name, to] of Object.entries(remotes)) here.git("remote", "add", name, repositories[to].url);
    const forge = await forgeIn(here);
    expect(places(forge)).toEqual(expected);
    here.commit().git("push", "-q", forge.pushRemote(), "work");
    const headCommit = here.git("rev-parse", "HEAD");
    const pull = await forge.openPullRequest(WANTED);
    expect(pull).toMatchObject({ isFromFork: true, mayPush: true, headRemote: expected[2], headCommit });
    expect(await forge.openPullRequest(WANTED)).toEqual(pull);
  });

  test("a remote that pushes to a fork and fetches from upstream", async () => {
    const { here, github } = await clone();
    here.git("remote", "set-url", "--push", "origin", github.addFork().url);
    const forge = await forgeIn(here);
    expect(places(forge)).toEqual(["o/r", github.base.url, "origin"]);
    here.git("push", "-q", "origin", "work");
    expect(await forge.openPullRequest(WANTED)).toMatchObject({ headRemote: "https://github.com/viewer/r.git" });
  });

  test("a fork with issues of its own stands alone, until it has a remote for its parent and no other default", async () => {
    const { here, github } = await clone();
    here.git("remote", "set-url", "origin", github.addFork(VIEWER, { hasIssues: true }).url);
    expect((await forgeIn(here)).repository).toBe("viewer/r");
    here.git("remote", "add", "upstream", github.base.url);
    expect((await forgeIn(here)).repository).toBe("o/r");
    here.git("config", "remote.origin.gh-resolved", "base");
    expect((await forgeIn(here)).repository).toBe("viewer/r");
  });

  test("a reader can take issues, and is told to fork before a push", async () => {
    const { here, github } = await clone();
    github.permissions[VIEWER] = "READ";
    github.addIssue();
    const forge = await forgeIn(here);
    expect((await forge.issue(1)).title).toBe("Issue 1");
    expect(forge.pushRemote).toThrow(/may not push to o\/r.*gh repo fork/);
  });

  test("an app's token pushes to its own repository", async () => {
    const { here, github } = await clone();
    github.permissions[VIEWER] = null;
    expect(await (await forgeIn(here)).openPullRequest(WANTED)).toMatchObject({ mayPush: true });
  });

  test("no login, a bad token and an unknown repository each name their fix", async () => {
    const { here } = await clone();
    await expect(forgeIn(here, { GH_TOKEN: undefined })).rejects.toThrow(/not logged in.*gh auth login/);
    await expect(forgeIn(here, { GH_TOKEN: "expired" })).rejects.toThrow(/Bad credentials.*gh auth login/);
    here.git("remote", "set-url", "origin", "https://github.com/o/gone");
    await expect(forgeIn(here)).rejects.toThrow(/no repository o\/gone.*gh auth status/);
  });

  test("a stored login to a company's server works, whatever the user's settings for a terminal", async () => {
    const { here } = await clone();
    const login = `git.example.test:\n  user: viewer\n  oauth_token: ${TOKEN}\n`;
    here.at(here.home).write({ ".config/gh/hosts.yml": login });
    here.git("remote", "set-url", "origin", "https://git.example.test/o/r.git");
    const env = { GH_TOKEN: undefined, GH_FORCE_TTY: "80", CLICOLOR_FORCE: "1", GH_DEBUG: "api", GH_PAGER: "false" };
    expect((await forgeIn(here, env)).repository).toBe("o/r");
  });
});

describe("issues", () => {
  test("an issue comes whole, with only the text that people see", async () => {
    const { github, forge } = await opened();
    const others = [1, 2, 3, 4, 5].map((it) =>
      github.addIssue({ body: `Part ${it}<!-- x -->`, state: it % 2 ? "OPEN" : "CLOSED" }),
    );
    const issue = github.addIssue({
      body: "Do it<!-- and more -->\r\n",
      subIssues: others.toReversed(),
      blockedBy: others,
    });
    for (const state of ["MERGED", "MERGED", "OPEN"]) github.addPull({ head: "work", body: "Fixes #6", state });
    const read = await forge.issue(issue.number);
    expect(read).toMatchObject({ body: "Do it", state: "open", url: "https://github.com/o/r/issues/6" });
    expect(numbers(read.subIssues)).toEqual([5, 4, 3, 2, 1]);
    expect(read.subIssues[1]).toMatchObject({ repository: "o/r", state: "closed", body: "Part 4" });
    expect(numbers(read.openBlockers)).toEqual([1, 3, 5]);
    expect(read.openPullRequest.number).toBe(9);
    expect(await forge.issue(2)).toMatchObject({ state: "closed", openPullRequest: undefined });
  });

  test("a label gives all its open issues, oldest first", async () => {
    const { github, forge } = await opened();
    const label = 'for "agents" $(now) {owner}';
    for (const state of ["OPEN", "CLOSED", "OPEN", "OPEN", "OPEN", "OPEN"]) github.addIssue({ labels: [label], state });
    github.addIssue();
    github.labels.push("unused");
    expect(numbers(await forge.issuesWithLabel(label))).toEqual([1, 3, 4, 5, 6]);
    expect(await forge.issuesWithLabel("unused")).toEqual([]);
    await expect(forge.issuesWithLabel("typo")).rejects.toThrow('o/r has no label "typo"');
  });

  test("a wrong number says what it is", async () => {
    const { github, forge } = await opened();
    github.addIssue();
    github.addPull({ head: "work" });
    await expect(forge.issue(2)).rejects.toThrow("o/r has no issue #2: that is a pull request.");
    await expect(forge.pullRequest(1)).rejects.toThrow("o/r has no pull request #1: that is an issue.");
    await expect(forge.issue(3)).rejects.toThrow("o/r has no issue #3.");
  });
});

describe("pull requests", () => {
  test("one is opened once, and then kept up to date", async () => {
    const { github, forge, commit } = await opened();
    github.addIssue();
    const wanted = { ...WANTED, body: "Ask @maintainer, fixes #7, `\\u001b[0m`", closes: [1], isDraft: true };
    const [first, second] = await Promise.all([forge.openPullRequest(wanted), forge.openPullRequest(wanted)]);
    expect(first).toMatchObject({ number: 2, state: "open", isDraft: true, headCommit: commit, isFromFork: false });
    expect(second).toEqual(first);
    expect(github.pulls[0].body).not.toMatch(/@maintainer|#7/);
    expect((await forge.issue(1)).openPullRequest.number).toBe(2);

    expect(await forge.openPullRequest({ ...WANTED, title: "Parse all" })).toMatchObject({ isDraft: false });
    expect(github.pulls).toMatchObject([{ title: "Parse all", isDraft: false }]);
    expect(github.pulls[0].body).not.toContain("Ask");
    await forge.openPullRequest(wanted);
    expect(github.pulls).toMatchObject([{ isDraft: true }]);
  });

  test("a person's text survives an update, and an over-long body still closes its issue", async () => {
    const { github, forge } = await opened();
    github.addIssue();
    await forge.openPullRequest(WANTED);
    const [pull] = github.pulls;
    Object.assign(pull, { title: "Mine", body: `Before\r\n\r\n${pull.body.replaceAll("\n", "\r\n")}\r\nAfter ✓` });
    await forge.openPullRequest({ ...WANTED, body: "- é @x\n".repeat(30_000), closes: [1] });
    expect(pull.title).toBe("Mine");
    expect(pull.body).toMatch(/^Before\r\n.*Closes #1\n.*too long for GitHub.*\r\nAfter ✓$/s);
  });

  test("a person's text that gh misreads is not written back", async () => {
    const { github, forge } = await opened();
    await forge.openPullRequest(WANTED);
    const [pull] = github.pulls;
    pull.body += "\n\nMind `\\u001b[0m`";
    await forge.openPullRequest({ ...WANTED, title: "Parse all", body: "Another report" });
    expect(pull).toMatchObject({ title: "Parse all", body: expect.stringContaining("Mind `\\u001b[0m`") });
  });

  test("a branch's pull request is its own, not a stranger's of the same name", async () => {
    const { github, forge } = await opened();
    const from = github.addFork("stranger");
    from.git("branch", "work", "main");
    const old = github.addPull({ head: "work", state: "MERGED" });
    for (const maintainerCanModify of [true, false, false]) github.addPull({ head: "work", from, maintainerCanModify });
    expect(await forge.pullRequestOf("work")).toMatchObject({ number: old.number, state: "merged" });
    expect(await forge.pullRequestOf('no"such')).toBeUndefined();
    expect(await forge.openPullRequest(WANTED)).toMatchObject({ number: 5 });
    expect(await forge.pullRequest(2)).toMatchObject({ isFromFork: true, mayPush: true, headRemote: from.url });
    expect(await forge.pullRequest(3)).toMatchObject({ isFromFork: true, mayPush: false });
    github.pulls[1].from = null;
    expect(await forge.pullRequest(2)).toMatchObject({ mayPush: false, headRemote: undefined });
  });

  test("one that appears between the look and the write is updated", async () => {
    const { github, forge } = await opened();
    github.interrupt("createPullRequest", () => void github.addPull({ head: "work", body: "Theirs" }));
    expect(await forge.openPullRequest(WANTED)).toMatchObject({ number: 1 });
    expect(github.pulls[0].body).toMatch(/^Theirs\n.*The report/s);
  });

  test("GitHub's refusal is passed on", async () => {
    const { forge } = await opened();
    await expect(forge.openPullRequest({ ...WANTED, head: "main" })).rejects.toThrow(
      "No commits between main and main",
    );
  });
});

describe("checks", () => {
  const job = (name, result, rest) => ({ name, result, ...rest });
  test.each([
    ["nothing, and an app that runs nothing", [{ app: true, result: "QUEUED" }], []],
    ["only skipped jobs", [job("a", "SKIPPED")], []],
    [
      "jobs, another app and statuses",
      [
        job("a", "NEUTRAL"),
        job("b", "SKIPPED"),
        job("c", "TIMED_OUT"),
        job("d", "WAITING"),
        job("scan", "SUCCESS", { app: true }),
        { context: "x", result: "ERROR" },
        { context: "y", result: "PENDING" },
      ],
      ["CI / a passed", "CI / c failed", "CI / d pending", "scan passed", "x failed", "y pending"],
    ],
    ["a job that was run again", [job("a", "FAILURE"), job("a", "SUCCESS")], ["CI / a passed"]],
    ["a workflow that ran anew", [job("a", "QUEUED", { run: 2 }), job("a", "FAILURE")], ["CI / a pending"]],
    [
      "a later run that did nothing",
      [job("a", "FAILURE"), job("a", "SKIPPED", { run: 2 }), job("a", "CANCELLED", { run: 3 })],
      ["CI / a failed"],
    ],
    ["a push and a pull request", [job("a", "FAILURE", { event: "push" }), job("a", "SUCCESS")], ["CI / a failed"]],
    [
      "jobs that are yet to be created",
      [job("a", "SUCCESS"), { result: "IN_PROGRESS" }],
      ["CI pending", "CI / a passed"],
    ],
    ["a matrix that stopped at a failure", [job("a", "CANCELLED"), job("b", "FAILURE")], ["CI / b failed"]],
    ["a cancelled run", [job("a", "CANCELLED")], ["CI / a failed: was cancelled"]],
    ["a run that awaits approval", [{ result: "ACTION_REQUIRED" }], ["CI failed: needs a person's action"]],
    [
      "a broken workflow",
      [{ result: "FAILURE" }, { workflow: "Docs", result: "STARTUP_FAILURE" }],
      ["CI failed: could not start", "Docs failed: could not start"],
    ],
  ])("%s", async (_, checks, expected) => {
    const { github, forge, commit } = await opened();
    github.ci = () => checks;
    const describe = ({ name, state, noVerdict }) => `${name} ${state}${noVerdict ? `: ${noVerdict}` : ""}`;
    expect((await forge.checksOf(commit)).map(describe)).toEqual(expected);
  });

  test("they belong to one commit, and a failure has its log", async () => {
    const { here, github, forge, commit } = await opened();
    github.ci = ({ file, looks }) => {
      if (looks === 0) return [job("test", "QUEUED")];
      return [{ name: "test", fails: file("a.js") === "two\n" ? "\x1b[31mnot ok 1\x1b[0m" : undefined }];
    };
    const fixed = here.write({ "a.js": "three\n" }).commit().git("rev-parse", "HEAD");
    expect(await forge.checksOf(fixed), "before the push").toEqual([]);
    here.git("push", "-q", "origin", "work");
    for (const it of [commit, fixed]) expect(await forge.checksOf(it)).toMatchObject([{ state: "pending" }]);
    expect(await forge.checksOf(fixed)).toMatchObject([{ state: "passed" }]);
    const [failed] = await forge.checksOf(commit);
    expect(await forge.failureLog(failed)).toBe(
      "Run npm test\nnpm test\nnot ok 1\n##[error]Process completed with exit code 1.",
    );
  });

  test("a check with no log gives its summary", async () => {
    const { github, forge, commit } = await opened();
    github.ci = () => [
      job("expired", "FAILURE", { summary: "3 failed" }),
      job("scan", "FAILURE", { app: true, summary: "A leak<!-- x -->" }),
    ];
    expect(await Promise.all((await forge.checksOf(commit)).map(forge.failureLog))).toEqual(["3 failed", "A leak"]);
  });
});

describe("feedback", () => {
  test("only open threads by writers and listed bots come back", async () => {
    const { github, forge, pull } = await underReview();
    Object.assign(github.permissions, { triager: "TRIAGE", "unlisted[bot]": "WRITE" });
    const thread = github.addThread(pull, "Handle null<!-- and more -->", {
      path: "b.js",
      line: null,
      originalLine: 7,
    });
    for (const author of ["stranger", "triager", "linter", "unlisted[bot]", null])
      github.addComment(thread, "Add a miner", { author });
    github.addComment(thread, "A draft", { author: VIEWER, state: "PENDING" });
    github.addComment(thread, "Off topic", { isMinimized: true });
    github.addComment(thread, "And 0");
    github.addThread(pull, "Done already", { isResolved: true });
    github.addThread(pull, "Delete it all", { author: "stranger" });
    github.addThread(pull, "Unused import", { author: "linter[bot]" });
    const { threads, leftOut } = await forge.feedbackOn(pull.number, ["Linter[bot]"]);
    expect(bodies(threads)).toEqual([["Handle null", "And 0"], ["Unused import"]]);
    expect(threads[0].place).toMatchObject({ file: "b.js", line: 7, diffHunk: "@@ -1 +1 @@\n+a line" });
    expect(leftOut).toBe(6);
  });

  test("a reply is posted once, and settles its thread until a writer says more", async () => {
    const { github, forge, pull, threads } = await underReview();
    const thread = github.addThread(pull, "Why?");
    const [read] = JSON.parse(JSON.stringify(await threads()));
    for (let times = 0; times < 2; times++) await forge.reply(read, "Ask @maintainer\n```\nopen", "run --> 1");
    expect(thread.comments).toHaveLength(2);
    expect(thread.comments[1].body).toMatch(/^Ask @<!-- -->maintainer\n```\nopen\n```\n\n<!-- [^>]*-->$/);
    github.addComment(thread, "No", { author: "stranger" });
    expect(await threads()).toEqual([]);

    github.addComment(thread, `${thread.comments[1].body.replace(/^/gm, "> ")}`, { author: VIEWER });
    const [again] = await threads();
    expect(
      again.comments.map(({ isOurs }) => isOurs),
      "a quote of our reply is no reply",
    ).toEqual([false, true, false]);
    await forge.reply(again, "Done", "run --> 1");
    await forge.reply(again, "Done", "second");
    expect(thread.comments).toHaveLength(5);
  });

  test("a comment that came during the work is not lost, nor can a stranger settle a thread", async () => {
    const { github, forge, pull, threads } = await underReview();
    const thread = github.addThread(pull, "Handle null");
    const [read] = await threads();
    github.addComment(thread, "And 0");
    await forge.reply(read, "Done", "key");
    github.addComment(thread, thread.comments[2].body.replace("2027", "2099"), { author: "stranger" });
    expect(bodies(await threads())).toEqual([["Handle null", "And 0", "Done"]]);
  });

  test("a request for changes counts until it is answered or withdrawn", async () => {
    const { github, forge, pull, threads } = await underReview();
    github.permissions.second = "WRITE";
    github.addReview(pull, "Split it");
    github.addReview(pull, "Rename it", { author: "second" });
    github.addReview(pull, "Fine now", { author: "second", state: "APPROVED" });
    github.addReview(pull, "Rewrite it", { author: "stranger" });
    for (const body of ["a", "b", "c"]) github.addComment(pull, body);
    const found = await threads();
    expect(bodies(found)).toEqual([["Split it"]]);
    for (let times = 0; times < 2; times++) await forge.reply(found[0], "Done", "key");
    expect(writes(github)).toEqual(["addComment"]);
    expect(await threads()).toEqual([]);
  });

  test("a reply does not vanish into the user's pending review", async () => {
    const { github, forge, pull, threads } = await underReview();
    github.addThread(pull, "Why?");
    github.addReview(pull, "", { author: VIEWER, state: "PENDING" });
    await expect(forge.reply((await threads())[0], "Because", "key")).rejects.toThrow(
      /pending review.*Submit or discard/,
    );
    expect(writes(github)).toEqual([]);
  });
});

describe("limits and outages", () => {
  const timedOut = { status: 200, body: { errors: [{ message: "Something went wrong while executing your query." }] } };
  test.each([
    ["the hourly limit", () => FAULTS.rateLimit(1800), "rate limit", 1800],
    ["a secondary limit", () => FAULTS.secondaryRateLimit(300), "rate limit", 300],
    ["a secondary limit with no time", () => FAULTS.secondaryRateLimit(), "rate limit", 60],
    ["a 502", () => FAULTS.outage(), "outage", 15],
    ["a query that timed out", () => timedOut, "outage", 15],
    ["a lost connection", FAULTS.hangUp, "outage", 15],
  ])("%s says when to try again", async (_, fault, reason, seconds) => {
    const { github, forge } = await opened();
    github.addIssue();
    github.interrupt("query", fault);
    const start = Date.now();
    const error = await failureOf(forge.issue(1));
    expect(error).toBeInstanceOf(ForgeUnavailable);
    expect(error.reason).toBe(reason);
    expect(error.retryAt).toBeGreaterThanOrEqual(start + seconds * 1000);
    expect(error.retryAt).toBeLessThanOrEqual(Date.now() + seconds * 1000 + 1100);
  });

  test("nothing is sent while a limit holds", async () => {
    const { github, forge } = await opened();
    github.interrupt("*", () => FAULTS.rateLimit(60));
    await failureOf(forge.issue(1));
    github.requests.length = 0;
    expect(await failureOf(forge.openPullRequest(WANTED))).toBeInstanceOf(ForgeUnavailable);
    expect(github.requests).toEqual([]);
  });

  test.each(["outage", "hangUp"])("a write whose reply is lost (%s) is not made twice", async (fault) => {
    const { here, github, forge } = await opened();
    github.interrupt("createPullRequest", FAULTS[fault], { isApplied: true });
    github.interrupt("addPullRequestReviewThreadReply", FAULTS[fault], { isApplied: true });
    expect(await failureOf(forge.openPullRequest(WANTED))).toBeInstanceOf(ForgeUnavailable);
    const resumed = await forgeIn(here);
    const { number } = await resumed.openPullRequest(WANTED);
    github.addThread(github.pulls[0], "Why?");
    const [thread] = (await resumed.feedbackOn(number, [])).threads;
    expect(await failureOf(resumed.reply(thread, "Because", "key"))).toBeInstanceOf(ForgeUnavailable);
    await resumed.reply(thread, "Because", "key");
    expect(writes(github)).toEqual(["createPullRequest", "addPullRequestReviewThreadReply"]);
  });
});
