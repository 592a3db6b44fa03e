import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { postable, postableTitle, postableWithin, taskListOf, untrustedText } from "../../src/forge/text.ts";

const page = new MarkdownIt({ html: true });
const tagged = (text) => [...text].map((it) => String.fromCodePoint(0xe0000 + it.codePointAt(0))).join("");

/** Documents made of the pieces that decide what is code, markup or text. */
const documents = (...pieces) =>
  fc
    .array(
      fc.constantFrom(
        ...["`", "``", "```", "~~~", "\n", "\n\n", " ", "    ", "\t", "> ", "- ", "\\", "a", "|", "\n-|-\n", "#"],
        ...["[", "]", "(", ")", "](", "![", ":", '"', "<", ">", "<div>", "<!--", "-->", "*", "&", ";"],
        ...pieces,
      ),
      { maxLength: 30, size: "max" },
    )
    .map((chosen) => chosen.join(""));
const SEEDED = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 500) };

describe("untrustedText", () => {
  test.each([
    ["a comment", "a <!-- x --> b", "a  b"],
    ["a comment over paragraphs, with a fence in it", "a\n\n<!--\n\n```\nx\n-->\nb <!-- y -->", "a\n\n\nb"],
    ["a comment left open", "a\n\n<!-- x\n\ny", "a"],
    ["a comment that only HTML can close", "<div><!--\n\nx --> y\n\n<p>--></p>b", "  b"],
    ["a comment between stray backticks", "`a\n\nb <!-- x --> `", "`a\n\nb  `"],
    ["a comment after an escaped backtick", "\\`<!-- x -->`", "\\``"],
    ["a comment in what only looks like a fence", "\u200b```\n<!-- x -->\nb", "```\n\nb"],
    ["a comment in a quoted list", "> - a <!-- x\n>   y --> b", "> - a  b"],
    ["a comment between cells' backticks", "a|b\n-|-\n`|<!-- x -->`", "a|b\n-|-\n`|`"],
    ["a comment nested too deep to parse", `${">".repeat(200)} <!-- x -->`, ">".repeat(200)],
    ["tags and attributes", '<details title="x > y"><summary>Log</summary>a<br>b<img alt=x></details>', " Log a b"],
    ["other HTML that is not shown", "a <?x y?> <!X y> <![CDATA[x]]>", "a"],
    ["definitions", 'a\n\n[//]: # (x)\n> [y]:\n> /x "x"\n\nb', "a\n\n\nb"],
    ["alt text and titles", "![x `y`](a.png \"x\") [b](/c 'x') [](/x)", "![](a.png) [b](/c)"],
    ["a reference's label", "[a][x y]\n\n[x y]: /b", "[a]"],
    ["a footnote that nothing cites", "a[^1]\n\n[^1]: b c\n[^2]: x y\nx", "a[^1]\n\n[^1]: b c"],
    ["what follows a fence's language", "```js x y\na\n```", "```js\na\n```"],
    ["a cell with no heading", "| a |\n| - |\n| b | x |", "| a |\n| - |\n| b |"],
    [
      "invisible characters, in code too",
      `a${tagged("x")}\u202e\u200b&#xE0078; \`b${tagged("x")}\` ✓\ufe00\ufe01`,
      "a `b` ✓",
    ],
    ["a BOM and CRLF", "\uFEFF<!--\r\n\r\nx-->\r\na\r\nb", "a\nb"],
  ])("drops %s", (_, text, shown) => {
    expect(untrustedText(text)).toBe(shown);
  });

  test.each([
    "```html\n<!-- a -->\n![b](c)\n[d]: e\n```",
    "- a\n\n  ~~~\n  <!-- b -->\n  ~~~\n\n> ```\n> <b>\n> ```",
    "    <!-- a -->",
    "`<!-- a -->` and ``b ` <T>``",
    "Open with <!-- and\n\nclose with -->, if a < b > c \\<d>",
    "<https://example.com/a> [b](https://example.com/(c)) a[0][1] <script>",
    "| a | b |\n| - | - |\n| `c \\| <d>` | é |",
    "👩‍💻 ❤️ می‌خواهم",
  ])("keeps %j", (text) => {
    expect(untrustedText(text)).toBe(text);
  });

  test("a comment survives only where a page shows it", () => {
    fc.assert(
      fc.property(documents(), documents(), (before, after) => {
        const text = `${before}<!-- secret -->${after}`;
        if (page.render(text).includes("<!-- secret -->")) expect(untrustedText(text)).not.toContain("<!-- secret -->");
      }),
      SEEDED,
    );
  });
});

test("taskListOf reads the boxes that GitHub draws", () => {
  const body = `Intro
- [ ] Parse \`null\`
  and 0

  - [x] nested
- [X] #12
- plain
  1. [ ] o/r#13 first
* [ ] https://github.com/o/other/issues/14
- [ ] Like #15 <!-- x -->
- [-] no box

> - [ ] quoted

<!--
- [ ] hidden
-->
\`\`\`
- [ ] code
\`\`\``;
  expect(taskListOf(body.replaceAll("\n", "\r\n"))).toEqual([
    { text: "Parse `null`\nand 0", details: "- [x] nested", isTicked: false },
    { text: "#12", details: "", isTicked: true, issue: { number: 12 } },
    { text: "o/r#13 first", details: "", isTicked: false, issue: { number: 13, repository: "o/r" } },
    expect.objectContaining({ issue: { number: 14, repository: "o/other" } }),
    { text: "Like #15", details: "", isTicked: false },
  ]);
});

describe("postable", () => {
  test.each([
    ["Vec<T> <!-- a -->", "Vec&lt;T> &lt;!-- a -->"],
    ["@a, _@b_, \\@c/d, &#64;e", "@<!-- -->a, _@<!-- -->b_, \\@<!-- -->c/d, &amp;#<!-- -->64;e"],
    ["Fixes #1, o/r#2, gh-3", "Fixes #<!-- -->1, o/r#<!-- -->2, gh-<!-- -->3"],
    ["[a](https://github.com/o/r/pull/1)", "[a](https://redirect.github.com/o/r/pull/1)"],
    ["Closes: https://git.example.com/o/r/issues/1", "C<!-- -->loses: https://git.example.com/o/r/issues/1"],
    ["![a](b)\n\n[c]: d", "!\\[a](b)\n\n[c]\\: d"],
    ["`a\n\n@b`", "`a\n\n@<!-- -->b`"],
    ["a|b\n-|-\n`|@c`", "a|b\n-|-\n`|@<!-- -->c`"],
    ["````\n@a\n", "````\n@a\n````"],
  ])("%j does nothing", (text, posted) => {
    expect(postable(text)).toBe(posted);
  });

  test.each([
    "# Title\n\n- **a** `@b <T> #1` ``c ` @d``\n\n```mermaid\ngantt <a> @b\n```\n\n    @e #2\n",
    "| a |\n| --- |\n| `b \\| @c` |",
    "me@example.com, C#, a && b, [x] fixes it, <https://example.com/a>, https://example.com/@scope/a?b=1&c=2#3",
  ])("%j stays", (text) => {
    expect(postable(text)).toBe(text);
  });

  test("no document renders with HTML, a mention or a reference, however it is cut", () => {
    fc.assert(
      fc.property(documents(" @name", "#12", "<b>"), fc.integer({ min: 0, max: 150 }), (text, most) => {
        const posted = postableWithin(text, most);
        expect(posted.length).toBeLessThanOrEqual(most);
        expect(postable(posted)).toBe(posted);
        const outsideCode = page.render(posted).replace(/<code.*?<\/code>|<a .*?>/gs, "");
        expect(outsideCode).not.toMatch(/@name|#12|<b>|<div>|<img|<!--(?! -->)/);
      }),
      SEEDED,
    );
  });

  test("a cut falls between lines, and closes a code block", () => {
    expect(postableWithin(`\`\`\`\n${"@line\n".repeat(100)}\`\`\``, 100)).toMatch(
      /^```\n(@line\n)+```\n\n\*Cut here.*$/,
    );
    for (const most of [100, 101]) expect(postableWithin("😀".repeat(100), most)).toMatch(/^(😀)+\n\n/u);
  });

  test("a title is one short line", () => {
    expect(postableTitle("Fix #1 for\n@a/b, `@c` (#2)")).toBe("Fix `#1` for `@a/b`, `@c` (#2)");
    expect(postableTitle("Fi\u200bx #1\u202e")).toBe("Fix `#1`");
    expect(postableTitle("@a ".repeat(200)).length).toBeLessThanOrEqual(256);
  });
});
