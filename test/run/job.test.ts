import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jobSchema, publishedJobSchema } from "../../src/engine/sources/job/schema.ts";
import { settingsSchema } from "../../src/project/config.ts";
import { matcher } from "../../src/text/globs.ts";
import { PROJECT } from "../support/sandbox.ts";
import { job, landed, launches, project, run, slice, WRITE } from "./support.ts";

test.each([
  ["an unknown key", { max_worker: 2 }, "max_worker"],
  ["an unknown key in a slice", { slices: [slice("a", { scope: [] })] }, "slices[0]"],
  ["an id that climbs out", { arc_id: "../x" }, "arc_id"],
  ["ids that differ only in case", { slices: [slice("a"), slice("A")] }, "duplicate"],
  ["an empty scope", { slices: [slice("a", { files_in_scope: [] })] }, "Leave it out"],
  ["a deadline that is no time", { until: "soon" }, "such as 8h"],
  ["a scope outside the repo", { slices: [slice("a", { files_in_scope: ["../a"] })] }, "inside the repo"],
  ["a scope that is all forbidden", { slices: [slice("a", { forbidden_paths: ["*"] })] }, "forbidden_paths"],
  ["an unknown dependency", { slices: [slice("a", { depends_on: ["z"] })] }, '"z"'],
  ["a cycle", { slices: [slice("a", { depends_on: ["b"] }), slice("b", { depends_on: ["a"] })] }, "a -> b -> a"],
  ["a cost with a currency sign", { max_cost: "$5" }, "max_cost: must be a plain number"],
  ["no workers", { max_workers: 0 }, "max_workers"],
  ["no worker command", { worker_command: null }, "worker_command"],
  ["a worker that is not there", { worker_command: "no-such-agent --go" }, "no-such-agent"],
  ["a client that is not there", { executor: "codex" }, "`codex` is not on PATH"],
])("%s exits 2 before anything is spent", (_, keys, cause) => {
  const repo = project();
  expect(run(repo, keys)).toMatchObject({
    code: 2,
    json: { error: expect.stringContaining(cause), exitCode: 2 },
    stderr: expect.stringContaining(cause),
  });
  expect(launches(repo)).toEqual([]);
  expect(repo.dom("runs", "--json").json).toEqual([]);
});

test("a client that is logged out is found before anything is spent", () => {
  const repo = project().program("claude", 'echo "$*" >> "$NOTES/launches"; exit 1');
  expect(run(repo, { executor: "claude" })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("claude auth login"),
  });
  expect([...new Set(launches(repo))].sort()).toEqual(["--version", "auth status"]);
});

test("a job that names no executor gets the fleet's", () => {
  const repo = project().program("codex", "true").program("claude", "true");
  const executor = () => repo.dom(...job(repo, { executor: null, worker_command: null }), "--dry-run").json.executor;
  expect(executor()).toBe("codex");
  repo.dom("--with", "fleet", "--platform", "both");
  repo.dom("fleet", "on", "--executor", "claude");
  expect(executor()).toBe("claude");
});

test("a worker's route is the job's, else a pin that the user edited, else the table's", () => {
  const repo = project();
  const route = (...flags) => repo.dom("run", job(repo, { executor: "claude" })[1], "--dry-run", ...flags).stdout;
  repo.dom();
  repo
    .at(repo.home)
    .write({ ".config/domestique/models.json": '{"claude":{"implementer":{"model":"opus","effort":"low"}}}' });
  expect(route()).toContain("claude (opus, low)");
  repo.edit(".claude/agents/implementer.md", "model: sonnet", "model: haiku");
  expect(route()).toContain("claude (haiku, low)");
  expect(route("--claude-model", "fable")).toContain("claude (fable, low)");
});

test("a linked worktree uses the roles of a guest install in the main checkout", () => {
  const repo = project();
  repo.dom("--guest");
  repo.edit(".claude/agents/implementer.md", "model: sonnet", "model: haiku");
  repo.git("worktree", "add", "-q", "../side");
  const [, file] = job(repo, { executor: "claude" });
  expect(repo.at("../side").dom("run", file, "--dry-run").stdout).toContain("claude (haiku");
});

const COMMENTED = `// a job
{ "arc_id": "arc", "executor": "command", /* any agent */ "worker_command": ${JSON.stringify(WRITE)},
  "max_workers": "2", "max_codex_calls": 4, "oracle_command": null, "claude_model": "opus",
  "slices": [{ "slice_id": "a", "spec": "Go", "files_in_scope": ["./a/"], "forbidden_paths": ["b/**"], }] }`;
const YAML = `arc_id: arc\nworker_command: '${WRITE}'\nslices:\n  - slice_id: a\n    spec: Go\n    files_in_scope: [a/**]\n`;

test.each([
  ["job.json", `\ufeff${COMMENTED.replaceAll("\n", "\r\n")}`],
  ["JOB.YML", `\ufeff${YAML.replaceAll("\n", "\r\n")}`],
  ["-", YAML],
])("reads %s", (name, input) => {
  const repo = project().write({ [name]: input });
  const { code, output } = repo.run("domestique", ["run", name], { input });
  expect(code, output).toBe(0);
  expect(landed(repo)).toEqual(["A a/new.txt"]);
  expect(output).not.toContain("uncommitted");
});

test.each([
  ['{\n"arc_id": "arc",\n"slices": [', "line 3"],
  ['{"arc_id": "a",\n"arc_id": "b"}', '"arc_id" is given twice'],
  ["files_in_scope:\n  - **/*.md", "put it in quotes"],
])("names the fault in %j", (text, cause) => {
  expect(project({ "job.json": text }).dom("run", "job.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(cause),
  });
});

test("a YAML id that looks like a number is kept as written", () => {
  const repo = project({ "job.yaml": `max_workers: 2\n${YAML.replace("arc\n", "1.10\n")}` });
  expect(repo.dom("run", "job.yaml", "--dry-run", "--json").json.arc_id).toBe("1.10");
});

test("a dry run prints the schedule and its worst case, and leaves no trace", () => {
  const repo = project();
  const [, file] = job(repo, {
    review: "true",
    slices: [slice("b", { depends_on: ["a"] }), slice("a", { no_retry: true })],
  });
  const { code, stdout } = repo.dom("run", file, "--dry-run");
  expect(code).toBe(0);
  expect(stdout).toMatch(/1 +a +Work on a +command +a\n2 +b +Work on b +command +a +b\nWorst case: 6 model calls/);
  expect(launches(repo)).toEqual([]);
  expect(repo.has(".git/domestique-runs")).toBe(false);
  expect(repo.at(repo.home).tree()).toEqual({});
});

test.each([
  ["src", "src/a.ts", true],
  ["src", "src2/a.ts", false],
  ["./src/", "src/deep/.a", true],
  [".", ".github/a.yml", true],
  ["src/*.ts", "src/deep/a.ts", false],
  ["src/**/*.{ts,md}", "src/a.md", true],
  ["app/(shop)/[id]/**", "app/(shop)/[id]/page.tsx", true],
  ["app/[[...slug]]/*.tsx", "app/[[...slug]]/page.tsx", true],
  ["app/(shop)/**", "app/shop/page.tsx", false],
  ["caf\u00e9", "cafe\u0301/menu", true],
  ["**", "odd\nname", true],
])("%s covers %j: %s", (pattern, path, covered) => {
  expect(matcher([pattern])(path)).toBe(covered);
});

test("every setting has a flag of its name, but two that are kept for stored files", () => {
  const help = project().dom("help", "run", "--all").stdout;
  const lacking = Object.keys(settingsSchema.shape).filter((key) => !help.includes(`--${key.replaceAll("_", "-")} `));
  expect(lacking).toEqual(["allowed_commands", "max_codex_calls"]);
});

test("the published JSON Schema is current; scripts/job-schema.ts rewrites it", () => {
  const published = JSON.parse(readFileSync(join(PROJECT, "docs/job.schema.json"), "utf8"));
  expect(published).toEqual(publishedJobSchema());
  expect(published.required).toEqual(["arc_id", "slices"]);
});

test("the manual names every key", () => {
  const manual = ["settings", "optional"].map((page) => readFileSync(join(PROJECT, `docs/${page}.md`), "utf8")).join();
  const keys = Object.keys({ ...jobSchema.shape, ...jobSchema.shape.slices.element.shape });
  expect(keys.filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});

test("a job that is missing, or too large on standard input, is refused with the cause", () => {
  const here = project();
  expect(here.dom("run", "missing.yaml")).toMatchObject({ code: 2, stderr: expect.stringContaining("no such file") });
  const { code, stderr } = here.run("domestique", ["run", "-"], { input: "#".repeat(17 * 2 ** 20) });
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("16 MiB") });
  expect(here.dom("runs", "clean", "--json").json).toEqual({ dryRun: false, runs: [], worktrees: 0, dependencies: 0 });
});
