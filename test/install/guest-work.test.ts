// What a guest writes survives git, although no run has seen it, and stays out of what npm publishes.
import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { actions, EXCLUDE, IMPLEMENTER, installed, REVIEWER, SIDE_FILE, upstream } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";

const JOURNAL = "sessions/2027-01-02-1000-work.md";
const PLAN = "docs/plans/my plan*.local.md";
const WORK = { [JOURNAL]: "Private.\n", [PLAN]: "- [ ] One\n" };
const PACKAGE = { "package.json": '{"name": "host", "version": "1.0.0"}', "docs/guide.md": "Guide.\n" };

const guest = (here = repo()) => installed(here, "--guest", "--with", "journal");
const backups = (here) => here.find(SIDE_FILE).map((path) => here.read(path));

function worktreeOf(here) {
  here.git("worktree", "add", "-q", "../other");
  return here.at("../other");
}

test.each(["-fdx", "-ffdx", "-fdX"])("journals, plans and edits come back after git clean %s", (flags) => {
  const here = guest().write(WORK).append(REVIEWER, "My check.\n").append("CLAUDE.local.md", "My note.\n");
  here.run("sed", ["-i.old", "s/^tools: .*/&, WebFetch/", IMPLEMENTER]);
  const before = here.remove(`${IMPLEMENTER}.old`).tree();
  here.git("clean", "-q", flags);
  expect(here.has(JOURNAL)).toBe(false);
  expect(installed(here).tree()).toEqual(before);
  expect(here.status()).toBe("");
  expect(actions(here)).toEqual({});
});

test("so do those of a folder with an odd name, in a clone that has moved", () => {
  const old = repo();
  guest(old.at("[a] b*")).write(WORK).append(REVIEWER, "My check.\n");
  renameSync(old.path, old.join("../moved"));
  const here = old.at("../moved");
  const before = here.tree();
  here.git("clean", "-fdxq");
  installed(here.at("[a] b*"));
  expect(here.tree()).toEqual(before);
});

test("an undo after git clean is refused, since it would drop the only copies", () => {
  const here = guest().write(WORK);
  here.git("clean", "-fdxq");
  expect(here.dom("undo")).toMatchObject({ code: 1, stderr: expect.stringContaining("bring them back") });
  expect(installed(here).read(JOURNAL)).toBe("Private.\n");
});

test("a model that was set by hand comes back", () => {
  const here = installed(guest(), "models", "set", "claude.implementer", "haiku");
  here.edit(".claude/.domestique/models.json", "haiku", "fable").git("clean", "-fdxq");
  expect(installed(here).read(IMPLEMENTER)).toContain("model: fable");
});

test("a plan that was deleted on purpose stays deleted", () => {
  const here = installed(guest().write(WORK));
  expect(here.remove(PLAN).dom().stdout).toContain(`You deleted ${PLAN}`);
  here.git("clean", "-fdxq");
  expect(installed(here).has(PLAN)).toBe(false);
  expect(here.has(JOURNAL)).toBe(true);
});

test("a text that took the place of a prompt comes back beside it", () => {
  const here = guest().write({ [REVIEWER]: "All mine.\n" });
  here.git("clean", "-fdxq");
  expect(backups(installed(here))).toEqual(["All mine.\n"]);
  expect(here.status()).toBe("");
});

test("an older template is not taken for an edit", () => {
  const here = guest();
  upstream(here, { all: true }).append("roles/reviewer.md", "Newer.\n");
  const current = installed(here).read(REVIEWER);
  expect(installed(here.remove(REVIEWER)).read(REVIEWER)).toBe(current);
});

test("what a switch of branch writes over is given back as a hidden backup", () => {
  const here = repo();
  here.git("switch", "-qc", "theirs");
  here.write({ [REVIEWER]: "Theirs.\n", [JOURNAL]: "Theirs.\n" }).commit();
  here.git("switch", "-q", "main");
  guest(here).write(WORK).append(REVIEWER, "My check.\n").git("switch", "-q", "theirs");
  expect(here.status()).toBe("");
  expect(backups(installed(here))).toEqual([expect.stringContaining("My check."), "Private.\n"]);
  expect(here.status()).toBe("");
});

test("the user's own files in a work tree that is removed come to the main checkout", () => {
  const here = guest();
  worktreeOf(here).write({ ...WORK, "CLAUDE.local.md": "My own.\n" });
  here.git("worktree", "remove", "../other");
  expect(here.dom().stderr).toContain("You had your own CLAUDE.local.md in the work tree other");
  expect(backups(here)).toEqual(["My own.\n"]);
  expect(here.read(JOURNAL)).toBe("Private.\n");
  expect(here.status()).toBe("");
  expect(actions(here)).toEqual({});
});

test("they come beside a file or a folder of the same name, and not over it", () => {
  const here = guest().write({ [JOURNAL]: "Here.\n", [`${PLAN}/inside`]: "" });
  worktreeOf(here).write(WORK);
  here.git("worktree", "remove", "../other");
  expect(installed(here).read(JOURNAL)).toBe("Here.\n");
  expect(backups(here).sort()).toEqual(Object.values(WORK).sort());
});

test("the user's own file monitor stays in force, and a run saves the files instead", () => {
  const here = repo().program("monitor", "exit 1");
  here.git("config", "--global", "core.fsmonitor", "monitor");
  expect(here.dom("--guest", "--with", "journal").stderr).toContain("core.fsmonitor is in use");
  expect(here.git("config", "core.fsmonitor")).toBe("monitor");
  installed(here.write(WORK)).git("clean", "-fdxq");
  expect(installed(here).read(JOURNAL)).toBe("Private.\n");
});

test.each([["uninstall"], ["undo"], ["--no-guest"]])("%s gives git its config back, and keeps no copies", (command) => {
  const here = repo();
  const config = here.read(".git/config");
  installed(guest(here), command);
  expect(here.read(".git/config")).toBe(config);
  expect(here.has(".git/domestique/hidden-files")).toBe(false);
});

test("npm publishes nothing of a guest's, and all that it did before", () => {
  const here = repo({ ...PACKAGE, "docs/.gitignore": "draft.md\n" }).write({ "docs/draft.md": "Not yet.\n" });
  const npm = (args) => here.run("npm", args, { env: { PATH: process.env.PATH, npm_config_update_notifier: "false" } });
  const before = here.tree();
  installed(here, "--guest", "--platform", "both", "--with", "journal,sprint").write({ ...WORK, ".sprint/a.md": "" });
  const packed = npm(["pack", "--dry-run", "--json", "--offline"]).json[0].files.map(({ path }) => path);
  expect(packed.sort()).toEqual(["docs/guide.md", "package.json"]);
  expect(here.status()).toBe("");
  expect(actions(here)).toEqual({});
  here.remove(JOURNAL).remove(PLAN).remove(".sprint/a.md");
  expect(installed(here, "uninstall").tree()).toEqual(before);
  expect(here.read(EXCLUDE)).not.toContain("domestique");
});
