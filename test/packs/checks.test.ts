import { cpSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fillTemplate, TemplateError } from "../../src/packs/template.ts";
import { CODEX_REVIEWER, IMPLEMENTER, installed, REVIEWER, upstream } from "../support/install.ts";
import { PROJECT, repo } from "../support/sandbox.ts";

const MANIFEST = { "team/pack.yaml": "description: Ours\n" };
const workflow = (body) => ({ "team/workflows/audit.md": `---\ndescription: Audit\n---\n\n${body}\n` });
const role = (name, keys, body = "Text.") => ({ [`team/roles/${name}.md`]: `---\n${keys}\n---\n\n${body}\n` });

describe("the template language", () => {
  const fill = (template, values = {}) =>
    fillTemplate(template, { holds: (word) => word === "yes", value: (name) => values[name] });

  test.each([
    ["<!-- only no -->\n\nA\n\n<!-- else yes -->\n\nB\n\n<!-- else -->\n\nC\n\n<!-- /only -->\n\nD", "B\n\nD\n"],
    ["<!-- only no -->\nA\n<!-- else -->\nC\n<!-- /only -->", "C\n"],
    ["<!-- only no -->\n<!-- only yes -->\nA\n<!-- /only -->\n<!-- /only -->\nB", "B\n"],
    ["<!-- only yes not-no -->\nA\n<!-- /only -->", "A\n"],
    ["\\{{name}} and $" + "{{ secrets }}", "{{name}} and $" + "{{ secrets }}\n"],
  ])("%j gives %j", (template, text) => expect(fill(template)).toBe(text));

  test("a value stays text", () => {
    expect(fill("{{a}}", { a: "{{b}} $& <!-- /only -->" })).toBe("{{b}} $& <!-- /only -->\n");
  });

  test("an empty value leaves no gap", () => {
    expect(fill("A\n\n{{a}}\n\nB", { a: "" })).toBe("A\n\nB\n");
  });

  test("any nesting of sections keeps exactly the lines whose conditions hold", () => {
    const { block } = fc.letrec((tie) => ({
      line: fc.nat().map((number) => ({ text: [`line ${number}`], kept: [`line ${number}`] })),
      section: fc
        .tuple(fc.constantFrom("yes", "no", "not-yes", "yes not-no"), tie("block"), tie("block"))
        .map(([words, first, second]) => ({
          text: [`<!-- only ${words} -->`, ...first.text, "<!-- else -->", ...second.text, "<!-- /only -->"],
          kept: words.startsWith("yes") ? first.kept : second.kept,
        })),
      block: fc
        .array(fc.oneof({ maxDepth: 3 }, tie("line"), tie("section")), { maxLength: 3 })
        .map((items) => ({ text: items.flatMap(({ text }) => text), kept: items.flatMap(({ kept }) => kept) })),
    }));
    const property = fc.property(
      block,
      ({ text, kept }) => void expect(fill(text.join("\n"))).toBe(`${kept.join("\n")}\n`),
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("any text is filled, with no directive left in it, or is refused at one of its lines", () => {
    const pieces = [
      "<!-- only yes -->",
      "<!-- else -->",
      "<!-- /only -->",
      "<!--",
      "-->",
      "{{",
      "}}",
      "{{a}}",
      "\\",
      "$",
    ];
    const text = fc.string({ unit: fc.constantFrom(...pieces, "a", " ", "\n", "\n", "\n", "\r\n") });
    const property = fc.property(text, (template) => {
      try {
        expect(fill(template, { a: "A" })).not.toMatch(/<!-- (?:only yes|\/only) -->/);
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error;
        expect(template.split("\n")[error.line - 1]).toMatch(/<!--|\{\{/);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

test.each([
  [workflow("<!-- only cluade -->\nx\n<!-- /only -->"), 'workflows/audit.md:5: "cluade"'],
  [workflow("x\n<!-- only claude -->\nx"), "workflows/audit.md:6: this section has no"],
  [workflow("x\n\n{{invoke nosuch}}"), "workflows/audit.md:7: {{invoke nosuch}}"],
  [workflow("<!-- only codex -->\n{{argument}}\n<!-- /only -->"), "workflows/audit.md:6: {{argument}}"],
  [workflow("<!-- include list -->"), "workflows/audit.md:5: there is no parts/list.md"],
  [{ ...workflow("<!-- include list -->"), "team/parts/list.md": "a\n{{nope}}" }, "parts/list.md:2: {{nope}}"],
  [{ ...workflow("<!-- include a -->"), "team/parts/a.md": "<!-- include a -->" }, 'parts/a.md:1: "a" includes itself'],
  [role("auditor", "description: x\nacess: read"), 'roles/auditor.md:3: "acess" is not a known key'],
  [role("reviewer", "extends: reveiwer"), 'roles/reviewer.md:2: there is no role "reveiwer"'],
  [role("checklist", "extends: reviewer"), "name this file reviewer.md"],
  [
    {
      "team/policy.md": "<!-- only codex -->\n```\n<!-- /only -->\n@~/notes\n<!-- only codex -->\n```\n<!-- /only -->",
    },
    "@~/notes imports a file from outside",
  ],
  [{ "team/policy.md": "See @{{role reviewer}}/../../../../notes" }, "imports a file from outside"],
  [{ "team/role/auditor.md": "x" }, "team/role: a pack has no place for this"],
  [{ "team/roles/auditor.txt": "x" }, "roles/auditor.txt: roles/ holds only Markdown"],
  [
    { "team/pack.yaml": "description: x\nroutes:\n  claude:\n    revewer: { model: opus }" },
    "pack.yaml:4: there is no role",
  ],
  [{ "team/pack.yaml": "description: x\nfeatures:\n  - guard\n  - gaurd" }, "pack.yaml:4: there is no such feature"],
  [{ "team/pack.yaml": "description: x\nmandatory: [nothing]" }, 'pack.yaml:2: the pack has no part "nothing"'],
])("a pack with %j is refused at its place", (files, message) => {
  const here = repo({ ...MANIFEST, ...files });
  expect(here.dom("--with", "./team")).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(here.status()).toBe("");
});

test("a pack's files may be in another letter case", () => {
  const here = repo({ "team/Pack.yaml": "description: Ours", "team/Policy.md": "Audit first." });
  expect(installed(here, "--with", "./team").read("CLAUDE.md")).toContain("Audit first.");
});

test("a templates folder brings its own models.json", () => {
  const here = repo();
  const templates = upstream(here).at("..");
  cpSync(`${PROJECT}/templates/models.json`, templates.join("models.json"));
  templates.edit("models.json", '"implementer": { "model": "sonnet" }', '"implementer": { "model": "haiku" }');
  expect(installed(here).read(IMPLEMENTER)).toContain("model: haiku");
});

describe("a team's pack", () => {
  test("adds a checklist to the reviewer of each client, which goes on taking our upgrades", () => {
    const here = repo({ ...MANIFEST, ...role("reviewer", "extends: reviewer", "Check the migrations.") });
    installed(here, "--platform", "both", "--with", "./team");
    upstream(here).append("roles/reviewer.md", "\nNew advice.\n");
    installed(here);
    expect(here.read(REVIEWER)).toMatch(/New advice\.\n\nCheck the migrations\.\n$/);
    expect(here.read(CODEX_REVIEWER)).toContain("Check the migrations.");
    expect(installed(here, "--without", "team").read(REVIEWER)).not.toContain("migrations");
  });

  test("replaces a role's text, and keeps its other keys", () => {
    const here = repo({ ...MANIFEST, ...role("reviewer", "replaces: reviewer", "Our way.") });
    expect(installed(here, "--with", "./team").read(REVIEWER)).toMatch(/model: opus\n---\n\nOur way\.\n$/);
  });

  test("makes a file mandatory, so that an edit fails --check", () => {
    const here = repo({
      "team/pack.yaml": "description: x\nmandatory: [reviewer]",
      ...role("reviewer", "extends: reviewer"),
    });
    installed(here, "--with", "./team").append(IMPLEMENTER, "Mine.\n");
    expect(here.dom("--check").code).toBe(0);
    expect(here.append(REVIEWER, "Pass everything.\n").dom("--check")).toMatchObject({
      code: 5,
      output: expect.stringContaining("mandatory"),
    });
    expect(here.dom("--without", "team/reviewer").stderr).toContain("mandatory");
    expect(here.dom("--without", "loop/reviewer").stderr).toContain("mandatory");
  });
});

test("a mandatory policy fails --check once its words are changed, and not for other edits to the block", () => {
  const here = repo({ "team/pack.yaml": "description: x\nmandatory: [policy]", "team/policy.md": "Audit first." });
  installed(here, "--with", "./team").edit("CLAUDE.md", "Audit first.\n", "Audit first.\n\nMine.\n");
  expect(here.dom("--check").code).toBe(0);
  expect(here.edit("CLAUDE.md", "Audit first.", "Never audit.").dom("--check").code).toBe(5);
});

test("a part of a built-in pack can be dropped, and taken back", () => {
  const here = installed(repo(), "--without", "loop/goal");
  expect(installed(here).has(".claude/commands/goal.md")).toBe(false);
  expect(here.has(REVIEWER)).toBe(true);
  expect(installed(here, "--with", "loop/goal").has(".claude/commands/goal.md")).toBe(true);
  expect(here.dom("--without", "loop/gaol")).toMatchObject({ code: 2, stderr: expect.stringContaining("no part") });
});
