// Each test starts from what a real release wrote: 1.0.0, unless it names another. See releases/record.mjs.
import { expect, test } from "vitest";
import { KIT, published, skill } from "../support/collections.ts";
import { actions, IMPLEMENTER, installed, MANIFEST, packsOf, REVIEWER } from "../support/install.ts";
import { oldInstall, RELEASES } from "./releases/installs.ts";

const each = test.each(Object.keys(RELEASES));

each("a team's install from %s keeps its clients, packs, routes and edits, and still uninstalls cleanly", (release) => {
  const here = oldInstall("team", release);
  const packs = ["guard", "journal", "lead", "loop"];
  expect(packsOf(here)).toEqual({ claude: packs, codex: packs });
  expect(here.dom("--check").code).toBe(5);
  expect(here.status()).toBe("");

  expect(packsOf(installed(here))).toEqual({ claude: packs, codex: packs });
  expect(here.read(IMPLEMENTER)).toContain("model: haiku");
  expect(here.read(REVIEWER)).toMatch(/tools: .*WebFetch/);
  expect(here.read("CLAUDE.md")).toMatch(/^host\n.*- Test: make check/s);
  expect(here.find(/\/base\/|platforms$|\.bak\.|\.new$/)).toEqual([]);
  expect(installed(here.commit(), "--check").status()).toBe("");

  installed(here, "--uninstall", "--force");
  expect(here.find(/[^/]$/).filter((path) => !/\.bak\./.test(path))).toEqual(["CLAUDE.md"]);
  expect(here.read("CLAUDE.md")).toBe("host\n");
});

test("a team's own pack stays, and an uninstall leaves the file and the folder that were there first", () => {
  const here = installed(oldInstall("own"));
  expect(here.read("CLAUDE.md")).toContain("Audit first.");
  installed(here, "--uninstall");
  expect(here.find(/^\.claude\/.*[^/]$/)).toEqual([REVIEWER]);
  expect(here.has(".claude/skills")).toBe(true);
});

test("a tracker that a guest set up stays hidden until the install becomes a normal one", () => {
  const here = installed(oldInstall("tracker"));
  expect(here.status()).toBe("");
  expect(installed(here, "--no-guest").status()).toContain(".beads/");
});

each("undo takes a migration from %s back, byte for byte", (release) => {
  const here = oldInstall("team", release);
  expect(installed(installed(here), "undo").status()).toBe("");
});

test("the new manifest makes older releases refuse to write, and tells the hooks of 1.0.0 to check", () => {
  expect(installed(oldInstall("team")).read(MANIFEST)).toMatch(/^snapshot_format=4\npacks=guard,journal,lead,loop\n/);
});

test("a branch that 1.0.0 changed merges into one that has been migrated", () => {
  const here = oldInstall("visitor").remove(".claude/.domestique/mode");
  here.git("switch", "-qc", "old");
  here.edit(MANIFEST, "packs=loop", "packs=loop,models").commit().git("switch", "-q", "main");
  installed(here, "--with", "journal").commit().run("git", ["merge", "old"]);
  expect(packsOf(installed(here))).toEqual({ claude: ["journal", "loop", "models"] });
});

each("a guest from %s stays hidden, and from then on survives git clean", (release) => {
  const here = oldInstall("guest", release);
  expect(installed(here).status()).toBe("");
  expect(here.find(/\.domestique\/./)).toEqual([".claude/.domestique/models.json"]);
  here.git("clean", "-fdxq");
  const packs = ["guard", "journal", "loop"];
  expect(packsOf(installed(here))).toEqual({ claude: packs, codex: packs });
  expect(here.read(IMPLEMENTER)).toMatch(/tools: .*WebFetch/);
  expect(here.read(REVIEWER)).toContain("model: fable");
  expect(here.read("CLAUDE.local.md")).toContain("My note.");
  expect(here.read("sessions/2027-01-02-1000-work.md")).toBe("Private.\n");
  expect(here.status()).toBe("");
});

test("a guest that has not been migrated is one in a new work tree too, with its edits", () => {
  const here = oldInstall("guest");
  here.git("worktree", "add", "-q", "../other");
  const other = installed(here.at("../other"));
  expect(other.read(IMPLEMENTER)).toMatch(/tools: .*WebFetch/);
  expect(other.read(REVIEWER)).toContain("model: fable");
  expect(other.status()).toBe("");
  expect(installed(here).status()).toBe("");
  expect(here.read("CLAUDE.local.md")).toContain("My note.");
});

test.each(["main checkout", "other work tree"])(
  "guests in two work trees lose no pack or route, the %s first",
  (first) => {
    const here = oldInstall("guest");
    here.git("worktree", "add", "-q", "../other");
    const inTree = Object.entries(RELEASES["1.0.0"].guest.files).filter(([path]) =>
      /^repo\/(?:\.claude\/|CLAUDE)/.test(path),
    );
    const other = here.at("../other").write(Object.fromEntries(inTree.map(([path, text]) => [path.slice(5), text])));
    other.edit(MANIFEST, /^packs=.*/m, "packs=loop,models").write({ ".claude/.domestique/platforms": "claude\n" });
    other.write({ ".claude/.domestique/models.json": '{"implementer":{"model":"haiku"}}' });
    for (const folder of first === "main checkout" ? [here, other, here] : [other, here]) installed(folder);
    expect(packsOf(here).claude).toEqual(["guard", "journal", "loop", "models"]);
    expect(here.read(REVIEWER)).toContain("model: fable");
    expect(here.read(IMPLEMENTER)).toContain("model: haiku");
  },
);

test("a guest whose state git cleaned away before the migration is still a guest", () => {
  const here = oldInstall("guest");
  here.git("clean", "-fdxq");
  expect(installed(here).status()).toBe("");
  expect(packsOf(here).codex).toEqual(["journal", "loop"]);
});

test("a guest in a team's install stays one, and changes nothing of the team's", () => {
  const here = oldInstall("visitor");
  for (const args of [[], [], ["--uninstall"], ["--uninstall"]]) expect(installed(here, ...args).status()).toBe("");
  expect(here.dom("status", "--json").json.clients).toMatchObject([{ mode: "guest", teams: true }]);
});

each("a global install from %s keeps its packs, routes and edits", (release) => {
  const here = installed(oldInstall("global", release), "--global");
  const home = here.at(here.home);
  expect(packsOf(here, "--global")).toEqual({ claude: ["conduct", "loop"], codex: ["conduct", "loop"] });
  expect(home.read(IMPLEMENTER)).toMatch(/tools: .*WebFetch/);
  expect(home.read(REVIEWER)).toContain("model: fable");
  expect(actions(here, "--global")).toEqual({});
  installed(here, "--global", "--uninstall", "--force");
  expect(home.find(/^\.(claude|codex|agents)/)).toEqual([]);
});

test("an open conflict stays open, and can be settled", () => {
  const here = oldInstall("conflict");
  const before = [here.read(REVIEWER), here.read(`${REVIEWER}.new`)];
  expect(here.dom().code).toBe(3);
  expect(here.dom().code).toBe(3);
  expect([here.read(REVIEWER), here.read(`${REVIEWER}.new`)]).toEqual(before);
  expect(installed(here, "resolve", REVIEWER, "--ours").read(REVIEWER)).toContain("My last line.");
  expect(actions(here)).toEqual({});
});

test("its last run can still be undone", () => {
  const here = installed(oldInstall("undo"), "undo");
  expect(here.read(REVIEWER)).toMatch(/My line\.\n$/);
  expect(here.read(MANIFEST)).toContain("snapshot_format=2");
});

test("its last run is listed with a time and a command", () => {
  const [run] = oldInstall("undo").dom("undo", "--list", "--json").json.runs;
  expect(run).toMatchObject({
    time: expect.stringMatching(/^20/),
    command: expect.stringMatching(/^domestique --uninstall/),
  });
});

test("the last run of 2.0.0 can be undone", () => {
  expect(installed(oldInstall("undo", "2.0.0"), "undo").read(REVIEWER)).toMatch(/My line\.\n$/);
});

test("a conflict that 2.0.0 left open stays open, and can be settled", () => {
  const here = oldInstall("conflict", "2.0.0");
  expect(here.dom().code).toBe(3);
  expect(installed(here, "resolve", ".claude/agents/scout.md", "--ours").read(".claude/agents/scout.md")).toMatch(
    /My line\.\n$/,
  );
  expect(actions(here)).toEqual({});
});

test("a collection from 2.0.0 is converted without its source, and its edits merge later", () => {
  const here = installed(oldInstall("collection", "2.0.0"));
  expect(here.commit().dom("--check").code).toBe(0);
  const pdf = skill("pdf", "First.\n\nSecond.\n\nNewer.").replace("Use for pdf", "PDFs");
  const kit = published(here, { ...KIT, "skills/pdf/SKILL.md": pdf });
  expect(installed(here, "--with", `kit=${kit.url}`).read(".claude/skills/pdf/SKILL.md")).toMatch(/Mine\..*Newer\./s);
});

test("where git never had 1.0.0's snapshots, its unedited prompts are upgraded all the same", () => {
  const whole = installed(oldInstall("team"));
  const here = installed(oldInstall("team").remove(".claude/.domestique/base").remove(".codex/.domestique/base"));
  for (const path of [IMPLEMENTER, ".codex/agents/reviewer.toml", ".claude/commands/goal.md"])
    expect(here.read(path), path).toBe(whole.read(path));
  const policyOf = (folder) => folder.read("AGENTS.md").split("<!-- BEGIN domestique (managed) -->")[1];
  expect(policyOf(here)).toBe(policyOf(whole));
  expect(here.read(REVIEWER)).toMatch(/tools: .*WebFetch/);
});
