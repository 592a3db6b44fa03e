// A GitHub for the real gh, on a unix socket. GitHub's own schema checks each request, and branches are those of real
// bare repositories. It shows that a request is well formed, and only what GitHub's docs say of how it is answered.
//
//   const here = repo({ "a.js": "" });
//   const github = await mockGitHub(here);               // `origin` is now o/r, and gh is on PATH and logged in
//   github.addIssue({ title: "Parse null", labels: ["agent"] });
//   github.ci = ({ file }) => [file("a.js").includes("null") ? { name: "test" } : { name: "test", fails: "not ok 1" }];
//   await here.start(BINARY, ["run", "--label", "agent", "--pr"]).done;    // never `here.dom`, which blocks the server
//   github.addThread(github.pulls[0], "Handle 0 too");
import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { buildClientSchema, graphql } from "graphql";
import { onTestFinished } from "vitest";
import { PROJECT } from "../../support/sandbox.ts";
import { installed } from "./tools.ts";

const schemaFile = join(PROJECT, "node_modules/@octokit/graphql-schema/schema.json");
const schema = buildClientSchema(JSON.parse(readFileSync(schemaFile)), { assumeValid: true });

export const TOKEN = "dummy-github-token";
/** The login that gh has. */
export const VIEWER = "viewer";
const SITE = "https://github.com";
const MAX_BODY_LENGTH = 65_536;
const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)/gi;

/** Replies for `interrupt`. `seconds` is how long the client is told to wait. */
export const FAULTS = {
  rateLimit: (seconds) => ({
    status: 200,
    headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${Math.ceil(Date.now() / 1000 + seconds)}` },
    body: { errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded for user ID 1." }] },
  }),
  secondaryRateLimit: (seconds) => ({
    status: 403,
    headers: seconds ? { "retry-after": `${seconds}` } : {},
    body: { message: "You have exceeded a secondary rate limit. Please wait a few minutes before you try again." },
  }),
  outage: (seconds) => ({ status: 502, headers: seconds ? { "retry-after": `${seconds}` } : {}, body: "<h1>502</h1>" }),
  hangUp: () => ({ hangsUp: true }),
};

function refuse(type, message) {
  throw Object.assign(new Error(message), { type });
}

function checkLength(body = "") {
  if (body.length > MAX_BODY_LENGTH) refuse("UNPROCESSABLE", "Body is too long (maximum is 65536 characters)");
}

/** An Actions job's log, in which the step `npm test` prints `output` and fails. */
function jobLog(output) {
  const step = (command) => [`##[group]Run ${command}`, `\x1b[36;1m${command}\x1b[0m`, "##[endgroup]"];
  const lines = [
    ...["Current runner version: '2.330.0'", ...step("npm ci"), "added 12 packages"],
    ...[...step("npm test"), ...output.split("\n"), "##[error]Process completed with exit code 1."],
    ...["Post job cleanup.", "Cleaning up orphan processes"],
  ];
  return `\uFEFF${lines.map((line) => `2027-01-01T00:00:00.0000000Z ${line}\n`).join("")}`;
}

class MockGitHub {
  /** As `addIssue` and `addPull` made them. A test may change them, as in `issue.state = "CLOSED"`. */
  issues = [];
  pulls = [];
  /** Labels that exist though no issue has them. */
  labels = [];
  /** Each login's permission on o/r. Anyone else can only read, and `null` for the viewer is an app's token. */
  permissions = { [VIEWER]: "WRITE", maintainer: "ADMIN" };
  /** The most items in a page, whatever a request asks for. */
  pageSize = 100;
  /** Each request's name: a mutation's, such as `createPullRequest`, or `query`, or `log`. */
  requests = [];

  /**
   * Decides a commit's checks, each time that they are read. It gets `{ commit, branches, looks, file(path) }`, where
   * `looks` counts the earlier reads of that commit, and returns a list of:
   *   { name }                         a job that passed, in a run of the workflow "CI"
   *   { name, fails: "its output" }    a job that failed
   *   { name, result: "QUEUED" }       a job with any status or conclusion of GitHub's
   *   { name, app: true, summary }     another app's check run
   *   { context, result, summary }     a commit status
   *   { result }                       no job, but the status or conclusion of the whole run
   * Jobs with the same `workflow`, `event` and `run` number form a run. A name that comes again in it is a new attempt.
   */
  ci = () => [];

  #repositories = new Map();
  #interruptions = [];
  #looks = new Map();
  #logs = [];
  #nodes = new Map();
  #clock = Date.UTC(2027, 0, 1);

  constructor(here) {
    this.here = here;
    this.base = this.addRepository("o/r");
  }

  /** A repository with the test's commits. git reaches it at its GitHub URL, and `.git(...)` runs git in it. */
  addRepository(name, { parent, hasIssues = !parent } = {}) {
    const bare = this.here.at(join(this.here.scratch, "github", `${name}.git`));
    bare.git("init", "-q", "--bare", "-b", "main");
    bare.git("fetch", "-q", this.here.path, "HEAD:refs/heads/main");
    // A fork's commits can be read through its parent, as on GitHub.
    if (parent) parent.bare.append("objects/info/alternates", `${bare.join("objects")}\n`);
    const url = `${SITE}/${name}.git`;
    this.here.git("config", "--global", `url.${bare.path}.insteadOf`, url);
    const repository = { name, url, bare, parent, hasIssues, git: (...args) => bare.git(...args) };
    this.#repositories.set(name, repository);
    return repository;
  }

  addFork(owner = VIEWER, options = {}) {
    return this.addRepository(`${owner}/r`, { parent: this.base, ...options });
  }

  /** `subIssues` and `blockedBy` are lists of other issues. */
  addIssue(issue = {}) {
    const number = this.#nextNumber();
    const defaults = { title: `Issue ${number}`, body: "", state: "OPEN", labels: [], subIssues: [], blockedBy: [] };
    this.issues.push({ number, ...defaults, ...issue });
    return this.issues.at(-1);
  }

  /** A pull request from the branch `head` of the repository `from`, which must have it. */
  addPull({ head, from = this.base, ...rest }) {
    const defaults = { title: "A change", body: "", base: "main", state: "OPEN", isDraft: false };
    const lists = { threads: [], reviews: [], comments: [] };
    this.pulls.push({
      number: this.#nextNumber(),
      head,
      from,
      maintainerCanModify: false,
      ...defaults,
      ...lists,
      ...rest,
    });
    return this.pulls.at(-1);
  }

  /** An author whose name ends in `[bot]` is an app. */
  addThread(pull, body, { author = "maintainer", ...place } = {}) {
    const thread = { id: this.#newId(), path: "a.js", line: 1, isResolved: false, comments: [], ...place };
    pull.threads.push(thread);
    this.addComment(thread, body, { author });
    return thread;
  }

  /** Adds to a thread, or to a pull request's conversation. */
  addComment(holder, body, rest = {}) {
    holder.comments.push(this.#comment(body, rest));
    return holder.comments.at(-1);
  }

  addReview(pull, body, rest = {}) {
    pull.reviews.push(this.#comment(body, { state: "CHANGES_REQUESTED", ...rest }));
    return pull.reviews.at(-1);
  }

  /**
   * Runs `action` at the next request of that name, or of any name for `*`. It may kill the caller, and may return one
   * of `FAULTS` as the reply. With `isApplied`, the request takes effect first, as when only the reply gets lost.
   */
  interrupt(name, action, { isApplied = false } = {}) {
    this.#interruptions.push({ name, action, isApplied });
  }

  /** The commit at the head of a pull request, or of a branch of o/r. */
  headOf(pull) {
    const { head, from } = typeof pull === "string" ? { head: pull, from: this.base } : pull;
    return this.#git(from, "rev-parse", "--verify", `refs/heads/${head}`)?.trim();
  }

  async respond({ url, headers }, body) {
    const { pathname } = new URL(url, SITE);
    const request = pathname.endsWith("/graphql") ? JSON.parse(body) : undefined;
    // The store of logs is another host, which gets no token.
    if (pathname.startsWith("/stored/")) return { status: 200, body: this.#logs[pathname.slice(8) - 1] };
    if (headers.authorization !== `token ${TOKEN}`) return { status: 401, body: { message: "Bad credentials" } };

    const name = request ? (/^mutation.*?\{ *(?:\w+: *)?(\w+)/s.exec(request.query)?.[1] ?? "query") : "log";
    this.requests.push(name);
    const at = this.#interruptions.findIndex((it) => [name, "*"].includes(it.name));
    const [interruption] = at < 0 ? [] : this.#interruptions.splice(at, 1);
    const answer = () => (request ? this.#answerGraphql(request) : this.#answerRest(pathname));
    const applied = interruption?.isApplied ? await answer() : undefined;
    const fault = await interruption?.action();
    return fault?.status || fault?.hangsUp ? fault : (applied ?? answer());
  }

  #answerRest(path) {
    const job = Number(/\/repos\/o\/r\/actions\/jobs\/(\d+)\/logs$/.exec(path)?.[1]);
    if (!this.#logs[job - 1]) return { status: 404, body: { message: "Not Found" } };
    return { status: 302, headers: { location: `https://logs.invalid/stored/${job}` }, body: "" };
  }

  async #answerGraphql({ query, variables }) {
    const { data, errors } = await graphql({
      schema,
      source: query,
      variableValues: variables,
      rootValue: this.#root(),
    });
    const typed = errors?.map(({ message, path, originalError }) => ({ type: originalError?.type, path, message }));
    return { status: 200, body: { data, errors: typed } };
  }

  #nextNumber() {
    return Math.max(0, ...[...this.issues, ...this.pulls].map(({ number }) => number)) + 1;
  }

  #newId() {
    this.#clock += 1000;
    return `N_${this.#clock}`;
  }

  #comment(body, rest) {
    checkLength(body);
    const id = this.#newId();
    const publishedAt = new Date(this.#clock).toISOString().replace(".000", "");
    return { id, body, author: "maintainer", state: "SUBMITTED", isMinimized: false, publishedAt, ...rest };
  }

  /** What git prints, or undefined if it fails. */
  #git({ bare }, ...args) {
    const { status, stdout } = spawnSync("git", args, { cwd: bare.path, env: bare.env, encoding: "utf8" });
    return status === 0 ? stdout : undefined;
  }

  // From here on: the state above, as the objects of GitHub's schema.

  /** Registers an object, so that `node(id:)` and mutations find it. */
  #node(__typename, id, fields) {
    this.#nodes.set(id, { __typename, id, ...fields });
    return this.#nodes.get(id);
  }

  #find(id) {
    return this.#nodes.get(id) ?? refuse("NOT_FOUND", `Could not resolve to a node with the global id of '${id}'`);
  }

  #paged(itemsFor, toNode = (item) => item) {
    return (args) => {
      if (!(args.first >= 1 && args.first <= 100)) refuse("MISSING_PAGINATION_BOUNDARIES", "`first` must be 1 to 100.");
      const items = itemsFor(args);
      const start = Number(args.after ?? 0);
      const end = start + Math.min(args.first, this.pageSize);
      const pageInfo = { hasNextPage: end < items.length, endCursor: `${end}` };
      return { nodes: items.slice(start, end).map(toNode), totalCount: items.length, pageInfo };
    };
  }

  #root() {
    const pullOf = (id) => this.#find(id).pull;
    const changed = (change) => (args) => {
      const { pullRequestId, ...input } = args.input;
      checkLength(input.body);
      return { pullRequest: this.#pullNode(Object.assign(pullOf(pullRequestId), input, change)) };
    };
    return {
      node: ({ id }) => this.#find(id),
      repository: ({ owner, name }) =>
        this.#repositoryNode(
          this.#repositories.get(`${owner}/${name}`.toLowerCase()) ??
            refuse("NOT_FOUND", `Could not resolve to a Repository with the name '${owner}/${name}'.`),
        ),
      createPullRequest: ({ input }) => ({ pullRequest: this.#pullNode(this.#createPull(input)) }),
      updatePullRequest: changed({}),
      convertPullRequestToDraft: changed({ isDraft: true }),
      markPullRequestReadyForReview: changed({ isDraft: false }),
      addComment: ({ input }) => this.addComment(pullOf(input.subjectId), input.body, { author: VIEWER }),
      addPullRequestReviewThreadReply: ({ input }) => {
        const { thread, pull } = this.#find(input.pullRequestReviewThreadId);
        const state = pull.reviews.some((review) => review.state === "PENDING") ? "PENDING" : "SUBMITTED";
        return this.addComment(thread, input.body, { author: VIEWER, state });
      },
    };
  }

  #createPull({ repositoryId, headRefName, baseRefName: base, title, body = "", draft = false }) {
    const [head, owner = "o"] = headRefName.split(":").reverse();
    const from = this.#repositories.get(`${owner}/r`);
    const invalid = (message) => refuse("UNPROCESSABLE", message);
    if (this.#find(repositoryId).nameWithOwner !== this.base.name) invalid("The mock has pull requests in o/r only.");
    const [headCommit, baseCommit] = [from && this.headOf({ head, from }), this.headOf(base)];
    if (!headCommit || !baseCommit) invalid("Head sha can't be blank, Base sha can't be blank");
    if (!this.#git(this.base, "rev-list", headCommit, `^${baseCommit}`))
      invalid(`No commits between ${base} and ${head}`);
    if (this.pulls.some((it) => it.state === "OPEN" && it.head === head && it.from === from && it.base === base)) {
      invalid(`A pull request already exists for ${owner}:${head}.`);
    }
    if (!title || title.length > 256) invalid("Title is blank or too long (maximum is 256 characters)");
    checkLength(body);
    return this.addPull({ head, from, base, title, body, isDraft: draft });
  }

  #permission(login) {
    return login in this.permissions ? this.permissions[login] : "READ";
  }

  #repositoryNode(repository) {
    const { name, parent } = repository;
    const isBase = repository === this.base;
    const forkPermission = name.startsWith(`${VIEWER}/`) ? "ADMIN" : "READ";
    const [issues, pulls] = isBase ? [this.issues, this.pulls] : [[], []];
    const ordered = (items, orderBy) => (orderBy?.direction === "DESC" ? items.toReversed() : items);
    return this.#node("Repository", `R_${name}`, {
      nameWithOwner: name,
      viewerPermission: this.#permission(VIEWER) && (isBase ? this.#permission(VIEWER) : forkPermission),
      hasIssuesEnabled: repository.hasIssues,
      defaultBranchRef: () => ({ name: repository.git("symbolic-ref", "--short", "HEAD") }),
      parent: () => parent && this.#repositoryNode(parent),
      issueOrPullRequest: ({ number }) => {
        const [issue, pull] = [issues, pulls].map((items) => items.find((it) => it.number === number));
        if (!issue && !pull)
          refuse("NOT_FOUND", `Could not resolve to an issue or pull request with the number of ${number}.`);
        return issue ? this.#issueNode(issue) : this.#pullNode(pull);
      },
      label: ({ name: label }) => {
        const labelled = issues.filter(({ labels }) => labels.includes(label));
        if (labelled.length === 0 && !this.labels.includes(label)) return null;
        const matching = ({ states, orderBy }) =>
          ordered(labelled, orderBy).filter(({ state }) => !states || states.includes(state));
        return this.#node("Label", `L_${label}`, { issues: this.#paged(matching, (it) => this.#issueNode(it)) });
      },
      pullRequests: this.#paged(
        ({ headRefName, orderBy }) => ordered(pulls, orderBy).filter(({ head }) => head === (headRefName ?? head)),
        (pull) => this.#pullNode(pull),
      ),
      object: ({ expression, oid = expression }) => {
        const commit = this.#git(repository, "rev-parse", "--verify", `${oid}^{commit}`)?.trim();
        return commit ? this.#commitNode(commit) : null;
      },
    });
  }

  #issueNode(issue) {
    const { number, repository = this.base.name } = issue;
    const toNode = (other) => other && this.#issueNode(other);
    const closes = ({ body, base, state }) =>
      base === "main" && state !== "CLOSED" && [...body.matchAll(CLOSING)].some((found) => Number(found[1]) === number);
    return this.#node("Issue", `I_${repository}_${number}`, {
      ...issue,
      url: `${SITE}/${repository}/issues/${number}`,
      repository: { nameWithOwner: repository },
      subIssues: this.#paged(() => issue.subIssues, toNode),
      blockedBy: this.#paged(() => issue.blockedBy, toNode),
      closedByPullRequestsReferences: this.#paged(
        () => this.pulls.filter(closes),
        (pull) => this.#pullNode(pull),
      ),
    });
  }

  #pullNode(pull) {
    const url = `${SITE}/${this.base.name}/pull/${pull.number}`;
    const commentNode = ({ id, author, ...comment }) => {
      const authorCanPushToRepository = ["ADMIN", "MAINTAIN", "WRITE"].includes(this.#permission(author));
      return {
        ...comment,
        id,
        url: `${url}#${id}`,
        // GraphQL names an app without its `[bot]`.
        author: author && { __typename: author.endsWith("[bot]") ? "Bot" : "User", login: author.replace("[bot]", "") },
        authorAssociation: "MEMBER",
        viewerDidAuthor: author === VIEWER,
        diffHunk: "@@ -1 +1 @@\n+a line",
        authorCanPushToRepository,
        pullRequestReview: { authorCanPushToRepository },
        pullRequest: () => this.#pullNode(pull),
      };
    };
    const threadNode = (thread) =>
      this.#node("PullRequestReviewThread", thread.id, {
        isOutdated: false,
        ...thread,
        thread,
        pull,
        comments: this.#paged(() => thread.comments, commentNode),
        pullRequest: () => this.#pullNode(pull),
      });
    const opinions = () => pull.reviews.filter(({ state }) => ["APPROVED", "CHANGES_REQUESTED"].includes(state));
    return this.#node("PullRequest", `PR_${pull.number}`, {
      ...pull,
      pull,
      url,
      baseRefName: pull.base,
      headRefName: pull.head,
      headRefOid: () => (pull.from && this.headOf(pull)) ?? "0".repeat(40),
      headRepository: () => pull.from && this.#repositoryNode(pull.from),
      reviewThreads: this.#paged(() => pull.threads, threadNode),
      comments: this.#paged(() => pull.comments, commentNode),
      reviews: this.#paged(({ states }) => pull.reviews.filter(({ state }) => states.includes(state)), commentNode),
      latestOpinionatedReviews: this.#paged(
        () => [...new Map(opinions().map((review) => [review.author, review])).values()],
        (review) => this.#node("PullRequestReview", review.id, commentNode(review)),
      ),
    });
  }

  #commitNode(commit) {
    const looks = this.#looks.get(commit) ?? 0;
    this.#looks.set(commit, looks + 1);
    const branches = [...this.#repositories.values()].flatMap(
      (it) => this.#git(it, "branch", "--format=%(refname:short)", "--points-at", commit)?.match(/.+/g) ?? [],
    );
    const file = (path) => this.#git(this.base, "show", `${commit}:${path}`);
    const checks = this.ci({ commit, branches, looks, file }).map((check) => ({
      ...{ workflow: "CI", event: "pull_request", run: 1, result: check.fails === undefined ? "SUCCESS" : "FAILURE" },
      ...check,
    }));
    const suites = new Map();
    for (const check of checks.filter(({ context }) => !context)) {
      const id = `S_${commit} ${check.app ? "app" : [check.workflow, check.event, check.run]}`;
      suites.set(id, [...(suites.get(id) ?? []), check]);
    }
    const contexts = checks
      .filter(({ context }) => context)
      .map(({ context, result, summary }) => ({ context, state: result, description: summary }));
    return this.#node("Commit", `C_${commit}`, {
      checkSuites: this.#paged(
        () => [...suites],
        ([id, members]) => this.#suiteNode(id, members),
      ),
      status: contexts.length > 0 ? { contexts } : null,
    });
  }

  #suiteNode(id, members) {
    const isStatus = (result) => schema.getType("CheckStatusState").getValue(result);
    const progress = (result) => (isStatus(result) ? { status: result } : { status: "COMPLETED", conclusion: result });
    const attempts = members.filter(({ name }) => name);
    const latest = [...new Map(attempts.map((job) => [job.name, job])).values()];
    const results = latest.map(({ result }) => result);
    const worst = ["FAILURE", "TIMED_OUT", "CANCELLED", "SUCCESS"].find((result) => results.includes(result));
    const whole = members.find(({ name }) => !name)?.result ?? results.find(isStatus) ?? worst ?? results[0];
    const [{ app, workflow, event, run }] = members;
    const url = `${SITE}/${this.base.name}/actions/runs/${run}`;
    const runNode = ({ name, result, fails, summary }) => {
      const databaseId = this.#logs.push(fails === undefined ? undefined : jobLog(fails));
      return { databaseId, name, summary, permalink: `${url}/job/${databaseId}`, ...progress(result) };
    };
    return this.#node("CheckSuite", id, {
      databaseId: run,
      ...progress(whole),
      workflowRun: app ? null : { event, url, workflow: { id: `W_${workflow}`, name: workflow } },
      checkRuns: this.#paged(({ filterBy }) => (filterBy?.checkType === "LATEST" ? latest : attempts), runNode),
    });
  }
}

/** Makes the repository `here` a clone of o/r, and sends all of gh's requests to the mock until the test ends. */
export async function mockGitHub(here) {
  const github = new MockGitHub(here);
  const server = createServer(async (request, response) => {
    const { status, headers, body, hangsUp } = await github.respond(request, await readText(request));
    if (hangsUp) return request.socket.destroy();
    const isText = typeof body === "string";
    response.writeHead(status, {
      "content-type": isText ? "text/plain" : "application/json; charset=utf-8",
      ...headers,
    });
    response.end(isText ? body : JSON.stringify(body));
  });
  const socket = join(here.scratch, "gh.sock");
  await new Promise((listening) => server.listen(socket, listening));
  onTestFinished(() => void server.close().closeAllConnections());

  symlinkSync(installed("github/bin/gh"), join(here.scratch, "bin/gh"));
  here.at(here.home).write({ ".config/gh/config.yml": `version: "1"\nhttp_unix_socket: ${socket}\n` });
  Object.assign(here.env, { GH_TOKEN: TOKEN, GH_TELEMETRY: "false", GH_NO_UPDATE_NOTIFIER: "1" });
  here.git("remote", "add", "origin", github.base.url);
  here.git("fetch", "-q", "origin");
  return github;
}
