// The manual's GitHub Actions recipes, through the real actionlint.
import { expect, test } from "vitest";
import { blocksIn } from "../support/manual.ts";
import { folder } from "../support/sandbox.ts";
import { installed } from "./support/tools.ts";

const lint = (workflow) => folder().run(installed("github/bin/actionlint"), ["-"], { input: workflow });

const [verify, nightly, ...others] = blocksIn("docs/github.md", "yaml").filter((body) => /^jobs:/m.test(body));

test("actionlint passes both recipes, and the step that keeps an install current", () => {
  const step = blocksIn("docs/projects.md", "yaml")[0].replace(/^(?=.)/gm, "      ");
  expect([verify, nightly, others]).toEqual([
    expect.stringContaining("domestique verify"),
    expect.stringContaining("domestique run --label"),
    [],
  ]);
  for (const workflow of [verify, nightly, verify + step])
    expect(lint(workflow)).toMatchObject({ code: 0, output: "" });
});

test("and would not pass one with a mistake", () => {
  expect(lint(nightly.replace("0 2 * * *", "0 25 * * *"))).toMatchObject({ code: 1 });
});
