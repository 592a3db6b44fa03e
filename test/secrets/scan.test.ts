import { expect, test } from "vitest";
import { folder, repo } from "../support/sandbox.ts";
import { AWS_KEY } from "./dummies.ts";

test("scan reads the files that git does not ignore, and an ignored one if it is named", () => {
  const project = repo({ ".gitignore": "local\n", "a.txt": "clean\n" }).write({ "local/k": AWS_KEY });
  expect(project.dom("scan")).toMatchObject({ code: 0, stdout: "Nothing found in 2 files.\n" });
  expect(project.dom("scan", "local").stdout).toContain("FOUND: L-04 AWS key local/k:1");
  const { code, output } = project
    .write({ "src/b.js": `\n${AWS_KEY}` })
    .at("src")
    .dom("scan");
  expect(code).toBe(6);
  expect(output).toContain("FOUND: L-04 AWS key src/b.js:2");
  expect(output).not.toContain(AWS_KEY);
});

test("a range finds what a later commit removed", () => {
  const project = repo().write({ k: AWS_KEY }).commit().remove("k").commit();
  expect(project.dom("scan", "HEAD~2..", "--json").json.findings).toMatchObject([{ path: "k", line: 1 }]);
  expect(project.dom("scan", "--range", "HEAD~1..HEAD").stdout).toBe("Nothing found in 1 commit.\n");
  expect(project.dom("scan", "nosuch")).toMatchObject({ code: 2, stderr: expect.stringContaining("neither a path") });
});

test("a rule can be tried on standard input, outside git", () => {
  const scan = (rule) => folder().run("domestique", ["scan", "--rule", rule, "-"], { input: "for Acme\n" });
  expect(scan("customer: /acme/i").stdout).toContain("FOUND: customer stdin:1");
  expect(scan("customer: (").stderr).toContain("--rule:1 is not a valid regular expression");
});

test("allowing a finding in a repo without a list leaves the work tree alone", () => {
  const project = repo({ k: AWS_KEY });
  const [{ id }] = project.dom("scan", "--json").json.findings;
  expect(project.dom("scan", "--allow", id).stdout).toContain(".git/info/disallowed-patterns.txt");
  expect(project.dom("scan").code).toBe(0);
  expect(project.status()).toBe("");
});
