import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { reference } from "../src/commands/help.ts";
import { createProgram } from "../src/commands/program.ts";
import { PAGES, readPage } from "./support/manual.ts";
import { PROJECT } from "./support/sandbox.ts";

test("the command reference is what `help --all` prints (rewrite it with: npx vitest run test/docs -u)", async () => {
  const intro = `# Commands

This page is the output of \`domestique help --all\`. "Also" names options that an earlier command describes. A command's name wins over a directory of that name, so write \`./status\` for the directory.
`;
  const sections = reference(createProgram()).map(({ name, text }) => `## ${name}\n\n\`\`\`text\n${text}\n\`\`\`\n`);
  const page = [intro, ...sections].join("\n");
  expect(page.match(/\S+/g).length).toBeLessThanOrEqual(3000);
  await expect(page).toMatchFileSnapshot("../docs/commands.md");
});

test("links between pages lead somewhere, and the README lists every page", () => {
  const anchors = (page) =>
    [...readPage(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  for (const page of PAGES) {
    for (const [, path, anchor] of readPage(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      expect(existsSync(join(PROJECT, target)), `${page} links to ${path}`).toBe(true);
      if (anchor) expect(anchors(target), `${page} links to ${path}#${anchor}`).toContain(anchor);
    }
    if (page !== "README.md") expect(readPage("README.md")).toContain(`(${page})`);
  }
});
