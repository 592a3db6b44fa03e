import { readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { mergeTemplate, mergeText } from "../../src/text/merge/merge.ts";

const AGENT = `---
name: reviewer
description: Reviews a change
tools: Read, Bash, Grep
model: opus
---

one
two
three
four
five
`;
const TOML = `name = "reviewer"
description = "Reviews a change"
model = "sol"
developer_instructions = """
one
two = [ # "
three
four
"""
`;
const YAML = "interface:\n  display_name: goal\n  short_description: Runs a goal\npolicy:\n  implicit: false\n";
const FILES = { "agents/a.md": AGENT, "a.toml": TOML, "a.yaml": YAML };

const edit = (text, ...pairs) =>
  pairs.reduce((result, [from, to]) => {
    expect(result).toContain(from);
    return result.replace(from, () => to);
  }, text);
const merge = (path, ours, theirs, favour, base = FILES[path]) =>
  mergeText(path, { base, ours: edit(base, ...ours), theirs: edit(base, ...theirs) }, favour);
const conflict = (ours, base, theirs) =>
  `<<<<<<< yours (local edits)\n${ours}||||||| base (last installed)\n${base}=======\n${theirs}>>>>>>> upstream (new domestique)\n`;

describe("prose", () => {
  const sides = { base: "a\nb\nc\nd\ne\n", ours: "A\nb\nmine\nd\ne\n", theirs: "a\nb\nnew\nd\nE\n" };

  test("a conflict is marked, and the clean hunks around it are merged", async () => {
    const text = `A\nb\n${conflict("mine\n", "c\n", "new\n")}d\nE\n`;
    expect(await mergeText("CLAUDE.md", sides)).toEqual({ text, clean: false });
  });

  test("a favoured side settles only the conflict", async () => {
    expect(await mergeText("x", sides, "ours")).toEqual({ text: "A\nb\nmine\nd\nE\n", clean: true });
    expect(await mergeText("x", sides, "theirs")).toEqual({ text: "A\nb\nnew\nd\nE\n", clean: true });
  });

  test("a missing final newline is kept, and is no edit to the last line", async () => {
    expect(await mergeText("x", { base: "a\n", ours: "a", theirs: "a\nb\n" })).toEqual({ text: "a\nb", clean: true });
    expect((await mergeText("x", { base: "a", ours: "b", theirs: "c" })).text).toBe(conflict("b\n", "a\n", "c\n"));
  });

  test("large texts with nothing in common are one conflict", async () => {
    const [base, ours, theirs] = [..."abc"].map((tag) =>
      Array.from({ length: 50_000 }, (_, n) => `${tag}${n}\n`).join(""),
    );
    expect(await mergeText("x", { base, ours, theirs })).toEqual({ text: conflict(ours, base, theirs), clean: false });
  });

  test("a large text with a few edits still merges", async () => {
    const base = Array.from({ length: 20_000 }, (_, n) => `line ${n}\n`).join("");
    const merged = await mergeText("x", { base, ours: `top\n${base}`, theirs: `${base}end\n` });
    expect(merged).toEqual({ text: `top\n${base}end\n`, clean: true });
  });
});

describe("by key", () => {
  const reword = ["Reviews a change", "Checks work"];
  const newTool = ["Bash, Grep", "Grep, Glob"];

  test.each([
    ["a pin", "agents/a.md", ["opus", "fable"], newTool],
    ["an added tool", "agents/a.md", ["Grep", "Grep, WebFetch"], reword],
    ["a comment", "agents/a.md", ["description:", "# mine\ndescription:"], reword],
    ["an unquoted colon", "agents/a.md", ["tools:", "note: use when: asked\ntools:"], reword],
    ["a deleted key", "agents/a.md", ["model: opus\n", ""], newTool],
    [
      "a key where upstream deletes one",
      "agents/a.md",
      ["tools:", "color: red\ntools:"],
      ["tools: Read, Bash, Grep\n", ""],
    ],
    ["an empty value", "agents/a.md", ["tools:", "skills:\ntools:"], reword],
    ["a block of text", "agents/a.md", ["tools:", "note: |\n  a\n\n  b\n\ntools:"], reword],
    ["a pin", "a.toml", ['"sol"', "'terra' # cheap"], reword],
    ["a pin above new instructions", "a.toml", ['"sol"', '"terra"'], ['= """\none', '= """ONE']],
    ["an array", "a.toml", ["model =", 'names = [\n  "a", # ]\n]\nmodel ='], reword],
    [
      "a table",
      "a.toml",
      ['four\n"""\n', 'four\n"""\n[mcp.x]\nurl = "u"\n'],
      ['four\n"""\n', 'four\n"""\neffort = "high"\n'],
    ],
    ["a nested value", "a.yaml", ["name: goal", "name: Mine"], ["Runs a goal", "Runs it"]],
  ])("the user's %s in %s merges with a change beside it", async (_, path, ours, theirs) => {
    expect(await merge(path, [ours], [theirs])).toEqual({ text: edit(FILES[path], ours, theirs), clean: true });
  });

  test("the extension counts in any case, and other files merge by line", async () => {
    const edits = [[["opus", "fable"]], [newTool], undefined, AGENT];
    expect((await merge("A.MD", ...edits)).clean).toBe(true);
    expect((await merge("a.txt", ...edits)).clean).toBe(false);
  });

  test("the user's order, quoting and trailing comment stay", async () => {
    const ours = [
      ["model: opus\n", ""],
      ["name:", "model:   'opus' # why\nname:"],
    ];
    const { text } = await merge("agents/a.md", ours, [["opus", "fable\neffort: high"]]);
    expect(text).toBe(edit(AGENT, ["model: opus\n", ""], ["name:", "model:   fable # why\neffort: high\nname:"]));
  });

  test("a value that a formatter moved to the next line follows upstream", async () => {
    const { text } = await merge("agents/a.md", [[" Reviews a", "\n  Reviews\n  a"]], [reword]);
    expect(text).toBe(edit(AGENT, reword));
  });

  test("upstream's nested keys take the user's indentation", async () => {
    const ours = [
      ["  display", "    display"],
      ["  short", "    short"],
    ];
    const { text } = await merge("a.yaml", ours, [["a goal\n", "it\n  icon: x\n"]]);
    expect(text).toBe(edit(YAML, ...ours, ["a goal\n", "it\n    icon: x\n"]));
  });

  test("upstream's new comment on a value that the user changed is not dropped", async () => {
    const { text } = await merge("a.toml", [['"sol"', '"terra"']], [['"sol"', '"sol" # why']]);
    expect(text).toContain(conflict('model = "terra"\n', 'model = "sol"\n', 'model = "sol" # why\n'));
  });

  test("keys of a TOML table merge", async () => {
    const sides = { base: "[t]\na = 1\nb = 1\n", ours: "[ t ] # mine\na = 2\nb = 1\n", theirs: "[t]\na = 1\nb = 2\n" };
    expect(await mergeText("a.toml", sides)).toEqual({ text: "[ t ] # mine\na = 2\nb = 2\n", clean: true });
  });

  test("long text merges by line, also once a formatter has put it on one", async () => {
    const flat = [TOML.slice(TOML.indexOf('"""')), `${JSON.stringify('ONE\ntwo = [ # "\nthree\nfour\n')}\n`];
    const { text } = await merge("a.toml", [flat], [["four", "FOUR"]]);
    expect(parseToml(text).developer_instructions).toBe('ONE\ntwo = [ # "\nthree\nFOUR\n');
  });

  test.each([
    [" Read, Bash, Grep, Web(a, b) # mine", " Read, Grep, Web(a, b), Glob # mine"],
    [' "Read,Bash,Grep"', ' "Read,Grep,Glob"'],
    [" [Read, Bash, Grep, Web]", " [Read, Grep, Web, Glob]"],
    ["\n  - Read # r\n  - Bash # b\n  - Grep\n  - Web", "\n  - Read # r\n  # b\n  - Grep\n  - Web\n  - Glob"],
    ["\n- Grep\n- Glob", "\n- Grep\n- Glob"],
    [" []", ' ["Glob"]'],
  ])("tools written as %j merge as a set", async (ours, merged) => {
    const list = " Read, Bash, Grep";
    expect(await merge("agents/a.md", [[list, ours]], [newTool])).toEqual({
      text: edit(AGENT, [list, merged]),
      clean: true,
    });
  });

  test("a list that ends up empty grants no tool", async () => {
    const { text } = await merge("agents/a.md", [["Read, Bash, Grep", "Bash"]], [["Bash, ", ""]]);
    expect(text).toContain("tools: []\n");
  });

  test("a key that both changed is the only conflict", async () => {
    const edits = [[["opus", "fable"]], [["opus", "sonnet"], newTool]];
    const marked = conflict("model: fable\n", "model: opus\n", "model: sonnet\n");
    expect(await merge("agents/a.md", ...edits)).toEqual({
      text: edit(AGENT, newTool, ["model: opus\n", marked]),
      clean: false,
    });
    expect((await merge("agents/a.md", ...edits, "ours")).text).toBe(edit(AGENT, newTool, ["opus", "fable"]));
  });

  test("a required key that the user deleted is the only conflict", async () => {
    const { text } = await merge("agents/a.md", [["name: reviewer\n", ""]], [newTool]);
    expect(text).toBe(edit(AGENT, newTool, ["name: reviewer\n", conflict("", "name: reviewer\n", "name: reviewer\n")]));
  });

  test("a comment inside a value is not replaced along with it", async () => {
    const base = "limits: [1, 2]\n";
    const { text } = await merge("a.yaml", [["1, 2", "1, # mine\n  2"]], [["2", "3"]], undefined, base);
    expect(text).toContain("# mine");
  });

  test("a key that both added, in different places, is not there twice", async () => {
    const ours = [["name:", "effort: low\nname:"]];
    expect((await merge("agents/a.md", ours, [["opus\n", "opus\neffort: high\n"]])).clean).toBe(false);
    expect((await merge("agents/a.md", ours, [["opus\n", "opus\neffort: low\n"]])).text).toBe(edit(AGENT, ...ours));
  });

  test.each([
    ["invalid YAML", "agents/a.md", ["opus", "[opus"]],
    ["a repeated key", "agents/a.md", ["opus", "opus\nmodel: fable"]],
    ["a comment before the fence", "agents/a.md", ["---", "<!-- mine -->\n---"]],
    ["a blank first line", "agents/a.md", ["---", "\n---"]],
    ["no closing fence", "agents/a.md", ["opus\n---", "opus"]],
    ["no name", "agents/a.md", ["name: reviewer\n", ""]],
    ["an empty description", "agents/a.md", [" Reviews a change", ""]],
    ["invalid TOML", "a.toml", ['"sol"', "sol"]],
    ["no description", "a.toml", ['description = "Reviews a change"\n', ""]],
  ])("%s in %s is a conflict, and upstream's side mends it", async (_, path, ours) => {
    const theirs = ["four", "FOUR"];
    const marked = await merge(path, [ours], [theirs]);
    expect(marked).toEqual({ text: expect.stringContaining("<<<<<<< yours"), clean: false });
    expect((await merge(path, [ours], [theirs], "theirs")).text).toBe(edit(FILES[path], theirs));
  });
});

describe("random edits", () => {
  const edits = fc.array(
    fc.record({ at: fc.nat(), kind: fc.constantFrom("key", "comment", "change", "delete", "swap") }),
    { maxLength: 4 },
  );

  function scribble(text, path, changes, tag) {
    const lines = text.split(/(?<=\n)/);
    for (const [n, { at, kind }] of changes.entries()) {
      const index = at % lines.length;
      const [line, word] = [lines[index], `${tag}${n}`];
      const indent = /^ */.exec(line)[0];
      if (kind === "key") lines.splice(index, 0, path === "a.toml" ? `${word} = 1\n` : `${indent}${word}: 1\n`);
      if (kind === "comment") lines.splice(index, 0, `${indent}# ${word}\n`);
      if (kind === "change") lines[index] = line.replace(/"?\n/, (end) => `, ${word}${end}`);
      if (kind === "delete") lines.splice(index, 1);
      if (kind === "swap") lines.splice(Math.max(0, index - 2), 0, ...lines.splice(index, 1));
    }
    return lines.join("");
  }

  const parsers = {
    "agents/a.md": (text) => parseYaml(/^---\n([\s\S]*?)^---\n/m.exec(text)[1]),
    "a.toml": parseToml,
    "a.yaml": parseYaml,
  };
  function parses(path, text) {
    try {
      return text.startsWith("---\n") === path.endsWith(".md") && parsers[path](text).constructor !== String;
    } catch {
      return false;
    }
  }

  test.each(Object.keys(FILES))(
    "nothing that either side wrote in %s is lost, and what is clean parses",
    async (path) => {
      const property = fc.asyncProperty(edits, edits, async (mine, upstream) => {
        const base = FILES[path];
        const sides = { base, ours: scribble(base, path, mine, "mine"), theirs: scribble(base, path, upstream, "new") };
        fc.pre(parses(path, sides.theirs));
        const { text, clean } = await mergeText(path, sides);
        for (const word of (sides.ours + sides.theirs).match(/(mine|new)\d/g) ?? []) expect(text).toContain(word);
        const written = sides.ours.split("\n").filter((line) => line.includes("mine") && !line.startsWith("tools"));
        for (const line of written) expect(text).toContain(line);
        expect(text.includes("<<<<<<<")).toBe(!clean);
        if (!parses(path, sides.ours)) return;
        for (const favour of ["ours", "theirs"]) {
          const settled = await mergeText(path, sides, favour);
          expect(parses(path, settled.text)).toBe(true);
          if (clean) expect(settled.text).toBe(text);
        }
      });
      await fc.assert(property, { seed: 1, numRuns: 300 });
    },
  );
});

const data = process.env.DOMESTIQUE_TEST_DATA;

test.skipIf(!data)("over real merges, what git and we both merge cleanly is the same", async () => {
  const lines = brotliDecompressSync(readFileSync(join(data, "merge-cases.jsonl.br")))
    .toString()
    .trim()
    .split("\n");
  let agreed = 0;
  for (const sides of lines.map((line) => JSON.parse(line))) {
    const { text, conflicts } = await mergeTemplate(sides.path, {
      base: sides.base,
      ours: sides.ours,
      theirs: sides.theirs,
    });
    if (conflicts.length > 0 || !sides.gitClean) continue;
    expect(text, sides.path).toBe(sides.gitMerged);
    agreed++;
  }
  expect(agreed).toBeGreaterThanOrEqual(240);
});
