// Runs the commands of the README and the tutorial as they are written.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BINARY, folder, PROJECT, repo } from "./support/sandbox.ts";

function fencedBlocks(page) {
  const text = readFileSync(join(PROJECT, page), "utf8");
  return [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)].map(([, language, body]) => ({ language, body }));
}

/** `dom` is on PATH, and `npm test` needs no npm. */
function withPrograms(here) {
  return here.link("../bin/dom", BINARY).program("npm", '[ "$1" != test ] || exec node test.js');
}

test("the tutorial works as written, and prints what it shows", () => {
  const top = withPrograms(folder());
  let output = "";
  for (const { language, body } of fencedBlocks("docs/tutorial.md")) {
    if (language === "text") {
      expect(output).toContain(body.trim());
      continue;
    }
    const result = (top.has("shop") ? top.at("shop") : top).run("sh", ["-ec", body]);
    expect(result.code, `${body}\n${result.output}`).toBe(Number(/# exits (\d)/.exec(body)?.[1] ?? 0));
    output = result.output;
  }
  expect(top.at("shop").find(/\.claude\/.*\.md/)).toEqual([expect.stringMatching(/reviewer.*uninstalled/)]);
});

test("the README's commands work in order, on its plan", () => {
  const blocks = fencedBlocks("README.md");
  const agents = "worker_command: echo x > $DOMESTIQUE_TASK.js\nreviewer_command: echo PASS\n";
  const here = withPrograms(repo({ "package.json": '{"scripts":{"test":"node test.js"}}', "test.js": "" })).write({
    "plan.md": blocks.find(({ language }) => language === "md").body,
    ".git/domestique/config.yaml": agents,
  });
  const commands = blocks.flatMap(({ body }) => body.match(/^dom\b.*/gm) ?? []);
  expect(commands.length).toBeGreaterThan(8);
  for (const command of commands) {
    const { code, output } = here.run("sh", ["-c", command]);
    expect(code, `${command}\n${output}`).toBe(0);
  }
  expect(here.git("ls-tree", "--name-only", "domestique/plan")).toContain("1.js\n2.js");
  expect(here.status()).toBe("?? plan.md");
});
