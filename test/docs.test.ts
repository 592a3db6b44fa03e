import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "../src/commands/program.ts";
import { folder, PROJECT } from "./support/sandbox.ts";

const pages = ["README.md", ...readdirSync(join(PROJECT, "docs")).map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith(".md"),
);
const read = (page) => readFileSync(join(PROJECT, page), "utf8");

test("the command reference is what --help prints (rewrite it with: npx vitest run test/docs -u)", async () => {
  const here = folder();
  const sections = (command, words) => {
    // A launcher hands --help on to claude, and a hook answers nothing but hooks.
    const passesItOn = words[0] === "hook" || !command.helpInformation().includes("--help");
    const help = passesItOn ? command.helpInformation() : here.dom(...words, "--help").stdout;
    return [
      `## ${["domestique", ...words].join(" ")}\n\n\`\`\`text\n${help.trimEnd()}\n\`\`\`\n`,
      ...command.commands.flatMap((child) => sections(child, [...words, child.name()])),
    ];
  };
  const intro =
    "# Commands\n\nThis page is the output of `--help`. A command's name wins over a directory of that name, so write `./status` for the directory.\n";
  await expect([intro, ...sections(createProgram(), [])].join("\n")).toMatchFileSnapshot("../docs/commands.md");
});

test("links between pages lead somewhere, and the README lists every page", () => {
  const anchors = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  for (const page of pages) {
    for (const [, path, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      expect(existsSync(join(PROJECT, target)), `${page} links to ${path}`).toBe(true);
      if (anchor) expect(anchors(target), `${page} links to ${path}#${anchor}`).toContain(anchor);
    }
    if (page !== "README.md") expect(read("README.md")).toContain(`(${page})`);
  }
});
