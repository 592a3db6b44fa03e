// What a team commits besides the files themselves.
import { randomBytes } from "node:crypto";
import { chmodSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { parseRuleList } from "../../src/secrets/rule-list.ts";
import { Scanner } from "../../src/secrets/scanner.ts";
import { AWS_KEY } from "../secrets/dummies.ts";
import { KIT, LOGO, published, skill, teammate } from "../support/collections.ts";
import { actions, CODEX_REVIEWER, installed, upstream } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";

const ALL = ["--platform", "claude,codex,copilot,opencode"];
const SCRIPT = "skills/pdf/scripts/fill.sh";
const sizeOf = (here, pattern) => here.find(pattern).reduce((sum, path) => sum + statSync(here.join(path)).size, 0);

function withKit(files, ...args) {
  const here = repo();
  const kit = published(here, { ...KIT, ...files });
  return { here: installed(here, ...args, "--with", kit.url), kit };
}

test("a text is stored once for four clients, and a binary or a very long text not at all", () => {
  const noise = (bytes) => `${randomBytes(bytes).toString("base64")}\n`;
  const large = { "skills/pdf/big.bin": randomBytes(500_000), "skills/pdf/big.txt": noise(900_000) };
  const { here } = withKit({ "skills/pdf/notes.md": noise(75_000), ...large }, ...ALL);
  expect(sizeOf(here, /snapshots/)).toBeGreaterThan(100_000);
  expect(sizeOf(here, /snapshots/)).toBeLessThan(130_000);
});

test("a fresh clone with no cache passes the check, and merges any client's edit with the old source gone", () => {
  const { here, kit } = withKit({}, ...ALL);
  const clone = teammate(here.edit(".agents/skills/pdf/SKILL.md", "First.", "Mine."));
  expect(clone.dom("--check").code).toBe(0);
  kit
    .write({ "skills/pdf/SKILL.md": skill("pdf", "First.\n\nSecond.\n\nNewer.") })
    .git("commit", "-qa", "--amend", "-m", "new");
  expect(installed(clone, "--with", kit.url).read(".agents/skills/pdf/SKILL.md")).toMatch(/Mine\..*Newer\./s);
});

test("the scanner finds nothing in our encoded texts, where a rule can match by chance", () => {
  const findings = (line) =>
    new Scanner([parseRuleList("", "list", "")]).scanText(line, ".claude/.domestique/snapshots-2");
  expect(findings(`texts:0:${"0".repeat(16)}:+${AWS_KEY}+\n`)).toEqual([]);
  expect(findings(`key: ${AWS_KEY}\n`)).toHaveLength(1);
});

test("the texts outlive the client that held them", () => {
  const here = installed(repo(), "--platform", "both").edit(CODEX_REVIEWER, "You are the", "Be the");
  installed(here, "uninstall", "--platform", "claude");
  upstream(here).append("roles/reviewer.md", "Newer.\n");
  expect(installed(here).read(CODEX_REVIEWER)).toMatch(/Be the.*Newer\./s);
});

test("a binary is upgraded if unedited, kept if edited, and a conflict if both have changed it", () => {
  const { here, kit } = withKit({ "skills/pdf/a.bin": LOGO, "skills/pdf/b.bin": LOGO });
  const [logo, a, b] = ["logo.png", "a.bin", "b.bin"].map((name) => `.claude/skills/pdf/${name}`);
  here.append(a, "mine").append(b, "mine");
  kit.append("skills/pdf/logo.png", "new").append("skills/pdf/b.bin", "new").commit();
  expect(actions(here, "--with", kit.url)).toMatchObject({ [logo]: "updated", [b]: "conflicted" });
  expect(here.dom().code).toBe(3);
  expect(installed(here, "resolve", b, "--theirs").read(b)).toMatch(/new$/);
  expect(here.read(a)).toMatch(/mine$/);
  expect(actions(here)).toEqual({});
});

test("status tells an edit from the digests alone, with no cache", () => {
  const { here } = withKit({});
  here.append(".claude/skills/pdf/logo.png", "mine").at(here.home).remove(".cache");
  const edited = here.dom("status", "--json").json.files.filter(({ standing }) => standing !== "current");
  expect(edited).toMatchObject([{ path: ".claude/skills/pdf/logo.png", standing: "edited" }]);
});

test.each([
  ["unedited", (text) => text, "#!/bin/sh\necho filled"],
  ["edited", (text) => text.replace("filled", "mine"), "#!/bin/sh\necho mine\n"],
])("an %s script follows upstream from CRLF to LF", (_, change, expected) => {
  const { here, kit } = withKit({ [SCRIPT]: "#!/bin/sh\r\necho filled\r\n" });
  here.write({ [`.claude/${SCRIPT}`]: change(here.read(`.claude/${SCRIPT}`)) });
  kit.write({ [SCRIPT]: KIT[SCRIPT] }).commit();
  expect(installed(here, "--with", kit.url).read(`.claude/${SCRIPT}`)).toBe(expected);
  expect(actions(here)).toEqual({});
});

test("line endings that git or an editor converted stay, until --force", () => {
  const { here, kit } = withKit({});
  here.edit(`.claude/${SCRIPT}`, "\n", "\r\n");
  expect(actions(here, "--with", kit.url)).toEqual({});
  expect(installed(here, "--force").read(`.claude/${SCRIPT}`)).toBe(KIT[SCRIPT]);
});

test("a private file that upstream makes executable stays private", () => {
  const tool = "skills/pdf/tool";
  const { here, kit } = withKit({ [tool]: "#!/bin/sh\n" });
  chmodSync(here.join(`.claude/${tool}`), 0o600);
  chmodSync(kit.join(tool), 0o755);
  installed(here, "--with", kit.commit().url);
  expect(statSync(here.join(`.claude/${tool}`)).mode & 0o777).toBe(0o700);
});
