// What the user only added to a template is carried into any new version of it.
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { mergeTemplate } from "../../src/text/merge/merge.ts";

/** In these tests, `|` ends a line. */
const lines = (text) => `${text.replaceAll("|", "\n")}\n`;
const merge = (base, ours, theirs, favour, path = "a.md") =>
  mergeTemplate(path, { base: lines(base), ours: lines(ours), theirs: lines(theirs) }, favour);

test.each([
  ["at the end", "Old.", "Old.|Mine.", "# New||All new.", "# New||All new.||Mine."],
  ["at the end, though an editor trimmed a line", "Old. ", "Old.|Mine.", "All new.", "All new.||Mine."],
  ["at the top", "Old.", "Mine.||Old.", "All new.", "Mine.||All new."],
  [
    "after the same line",
    "- a one|- b two",
    "- a one|- mine|- b two",
    "- a one|- new|- other",
    "- a one|- mine|- new|- other",
  ],
  [
    "after a reworded line",
    "- Read the whole diff.|- Old.",
    "- Read the whole diff.|- Mine.|- Old.",
    "- New.|- Read the diff twice.|- Newer.",
    "- New.|- Read the diff twice.|- Mine.|- Newer.",
  ],
  [
    "under the same heading",
    "## A||- x|- y||## B||Old.",
    "## A||- x|- Mine.|- y||## B||Old.",
    "## B||New.||## A||- z||Newer.||## C",
    "## B||New.||## A||- z|- Mine.||Newer.||## C",
  ],
  [
    "after the sentence that its line now starts",
    "Keep||Old.",
    "Keep||Mine.||Old.",
    "Keep|going on.||New.",
    "Keep|going on.||Mine.||New.",
  ],
  [
    "after the code that its place is now in",
    "run a||run b",
    "run a||Mine.||run b",
    "```|run a||run b|```",
    "```|run a||run b|```||Mine.",
  ],
  [
    "after an item's children",
    "- a one|- b",
    "- a one|- Mine.|- b",
    "- a one|  - child|- c",
    "- a one|  - child|- Mine.|- c",
  ],
  [
    "as a section, where a section ends",
    "## A||One.||## B||x",
    "## A||One.||## Mine||Text.||## B||x",
    "## A||One.||Two.||## C",
    "## A||One.||Two.||## Mine||Text.||## C",
  ],
  ["as a whole block of code", "Old:||```|a|```", "Old:||```|a|```||```|mine|```", "New.", "New.||```|mine|```"],
  [
    "in a fence of its own, if its code has gone",
    "x||y||```|a|b|```",
    "x||y||```|a|mine|b|```",
    "New.",
    "New.||```|mine|```",
  ],
  [
    "at the end of its paragraph",
    "Read the diff.",
    "Read the diff. Use pnpm.",
    "Read the whole diff.",
    "Read the whole diff. Use pnpm.",
  ],
  [
    "nowhere, if upstream has it now",
    "One.||Two.||Three.",
    "One.||Two.||Three.||Use pnpm.",
    "Use pnpm.||One.||Two.||Three.",
    "Use pnpm.||One.||Two.||Three.",
  ],
  [
    "below the front matter",
    "---|a: 1|---||Old.",
    "Mine.|---|a: 1|---||Old.",
    "---|a: 2|---||New.",
    "---|a: 2|---||Mine.||New.",
  ],
  ["below front matter that is new", "Old.", "Mine.||Old.", "---|a: 2|---||New.", "---|a: 2|---||Mine.||New."],
  [
    "below front matter that is new to a page with two rules",
    "Old.||---|b: 1|---||End.",
    "Mine.||Old.||---|b: 1|---||End.",
    "---|a: 2|---||Old.||---|b: 1|---||End.",
    "---|a: 2|---||Mine.||Old.||---|b: 1|---||End.",
  ],
])("an addition goes %s", async (_, base, ours, theirs, merged) => {
  const { text, conflicts, moves } = await merge(base, ours, theirs);
  expect(text).toBe(lines(merged));
  expect(conflicts).toEqual([]);
  expect(moves).not.toEqual([]);
});

test("an edited item beside one that upstream changed is no conflict, but a line of a sentence is", async () => {
  expect((await merge("- a|- b", "- a mine|- b", "- a|- c")).text).toBe(lines("- a mine|- c"));
  expect((await merge("Do a|and b.", "Do mine|and b.", "Do a|or c.")).conflicts).toHaveLength(1);
});

test("a paragraph that the user moved is no addition, so it does not outlive upstream's version", async () => {
  const { text } = await merge("One.||Two.||Three.", "Two.||Three.||One.", "All new.", "theirs");
  expect(text.trim()).toBe("All new.");
});

test("a paragraph that the user moved past one that upstream changed stands once", async () => {
  const { text } = await merge("One.||Two.||Three.", "Two.||One.||Three.", "One.||Second.||Three.", "ours");
  expect(text.trim()).toBe("Second.\n\nOne.\n\nThree.");
});

test("a script's additions still conflict", async () => {
  expect((await merge("a", "a|mine", "a|new", undefined, "run.sh")).conflicts).toHaveLength(1);
  const toml = (text) => `run = """|${text}|"""`;
  expect((await merge(toml("a"), toml("a|mine"), toml("a|new"), undefined, "a.toml")).conflicts).toHaveLength(1);
});

describe("a line that both sides reworded", () => {
  const sides = [
    "Intro.|Read the whole diff.|Outro.",
    "Intro.|Read the diff slowly.|Outro.|Mine.",
    "Start.|Read the whole diff twice.|The schema.",
  ];

  test("is the only conflict", async () => {
    expect((await merge(...sides)).conflicts).toEqual([
      { base: "Read the whole diff.\n", ours: "Read the diff slowly.\n", theirs: "Read the whole diff twice.\n" },
    ]);
  });

  test.each([
    ["ours", "Read the diff slowly."],
    ["theirs", "Read the whole diff twice."],
  ])("is all that taking %s decides", async (side, line) => {
    expect((await merge(...sides, side)).text).toBe(lines(`Start.|${line}|The schema.||Mine.`));
  });
});

describe("in random documents", () => {
  const BLOCKS = {
    heading: (word) => `## ${word}`,
    paragraph: (word) => `The ${word} is here.`,
    wrapped: (word) => `A ${word} that goes\non to ${word}-end.`,
    list: (word) => `- One ${word}.\n  - Inner ${word}.\n- Other ${word}.`,
    code: (word) => `\`\`\`sh\nrun ${word}\n\nstop ${word}\n\`\`\``,
  };
  const kind = fc.constantFrom(...Object.keys(BLOCKS));
  const changes = (...how) =>
    fc.array(fc.record({ at: fc.nat(), kind, how: fc.constantFrom(...how) }), { maxLength: 6 });
  const documentOf = (blocks) => `${blocks.join("\n\n")}\n`;

  function changed(blocks, edits, tag) {
    const result = [...blocks];
    for (const [n, { at, kind, how }] of edits.entries()) {
      const [index, block] = [at % (result.length + 1), BLOCKS[kind](`${tag}${"abcdef"[n]}`)];
      if (how === "add") result.splice(index, 0, block);
      if (how === "replace") result.splice(index, 1, block);
      if (how === "move") result.push(...result.splice(index, 1));
      if (how === "fence" && result[index]?.includes("```") === false)
        result[index] = `\`\`\`\n${result[index]}\n\`\`\``;
    }
    return documentOf(result);
  }

  const sidesWith = (...usersChanges) =>
    fc
      .tuple(
        fc.array(kind, { minLength: 1, maxLength: 6 }),
        changes(...usersChanges),
        changes("add", "replace", "move", "fence"),
      )
      .map(([kinds, mine, upstream]) => {
        const blocks = kinds.map((name, n) => BLOCKS[name](`old${"abcdef"[n]}`));
        return {
          base: documentOf(blocks),
          ours: changed(blocks, mine, "mine"),
          theirs: changed(blocks, upstream, "new"),
        };
      });
  const linesWith = (text, pattern) => text.split("\n").filter((line) => pattern.test(line));
  /** The text of each paragraph, heading and block of code, marked with its kind. */
  const unitsOf = (text) =>
    new MarkdownIt().parse(text, {}).flatMap(({ type, content }) => (content ? `${type}: ${content}` : []));
  const holds = (arbitrary, check) =>
    fc.assert(fc.asyncProperty(arbitrary, check), { seed: 1, numRuns: Number(process.env.RUNS ?? 400) });

  test("additions never conflict, and every paragraph and block of both sides is there once, whole", () =>
    holds(sidesWith("add"), async (sides) => {
      const { text, conflicts } = await mergeTemplate("a.md", sides);
      expect(conflicts).toEqual([]);
      const mine = unitsOf(sides.ours).filter((unit) => unit.includes("mine"));
      expect(unitsOf(text).sort()).toEqual([...mine, ...unitsOf(sides.theirs)].sort());
    }));

  test("whatever the user did, no line of theirs is lost or doubled, with markers or on taking their side", () =>
    holds(sidesWith("add", "replace", "move"), async (sides) => {
      for (const favour of [undefined, "ours"]) {
        const { text } = await mergeTemplate("a.md", sides, favour);
        expect(linesWith(text, /mine/).sort()).toEqual(linesWith(sides.ours, /mine/).sort());
      }
      const { text } = await mergeTemplate("a.md", sides, "theirs");
      expect(linesWith(text, /new/).sort()).toEqual(linesWith(sides.theirs, /new/).sort());
    }));

  test("a prompt in TOML merges as the same text in Markdown does, however each side quotes it", () =>
    holds(sidesWith("add"), async ({ base, ours, theirs }) => {
      const basic = (text) => `developer_instructions = """\n${text}Say \\"""\\\\n.\n"""\n`;
      const literal = (text) => `developer_instructions = '''\n${text}Say """\\n.\n'''\n`;
      const { text } = await mergeTemplate("a.toml", {
        base: literal(base),
        ours: basic(ours),
        theirs: literal(theirs),
      });
      const [before, mine, upstream] = [base, ours, theirs].map((side) => `${side}Say """\\n.\n`);
      const expected = await mergeTemplate("a.md", { base: before, ours: mine, theirs: upstream });
      expect(parseToml(text).developer_instructions).toBe(expected.text);
    }));
});
