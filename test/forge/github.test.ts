// What needs no gh. test/clients/forge.test.ts has the rest.
import { expect, test } from "vitest";
import { failedSteps } from "../../src/forge/github/checks.ts";
import { described } from "../../src/forge/github/description.ts";
import { repo } from "../support/sandbox.ts";
import { forgeIn } from "./support.ts";

test("no remote on GitHub, no gh and an old gh each name their fix", async () => {
  const here = repo();
  here.program("git", `PATH=${here.env.PATH.replace(/^.*?:/, "")} exec git "$@"`);
  const env = { PATH: here.join("../bin"), GH_ENTERPRISE_TOKEN: "dummy" };
  await expect(forgeIn(here, env)).rejects.toThrow(/No remote .*`git remote add/);
  here.git("remote", "add", "origin", "https://gitlab.example.test/o/r.git");
  here.git("remote", "add", "folder", "github.com/o/r");
  await expect(forgeIn(here, env)).rejects.toThrow("No remote of this repository is on GitHub");
  here.git("remote", "add", "mirror", "git@github.com:o/r.git");
  await expect(forgeIn(here, env)).rejects.toThrow(/not on PATH\. Install it from https:\/\/cli\.github\.com/);
  here.program("gh", "echo 'gh version 2.4.0+dfsg1 (2022-03-23)'");
  await expect(forgeIn(here, env)).rejects.toThrow(/gh 2\.4\.0 is too old.*Upgrade/);
});

const wanted = (body) => ({ title: "Title", body, closes: [1] });

test("our text is replaced, unless a person has edited it", () => {
  const first = described(wanted("First"));
  expect(described(wanted("Second"), first)).toEqual(described(wanted("Second")));
  const edited = { ...first, body: first.body.replace("First", "First, and mine") };
  const second = described(wanted("Second"), edited);
  const third = described(wanted("Third"), second);
  expect(third.body).toBe(`Closes #1\n\nFirst, and mine\n\n${described(wanted("Third")).body}`);
});

test("a marker that a person deleted, or a report quotes, loses nothing and repeats nothing", () => {
  const { body } = described(wanted("First"));
  const halved = { title: "Title", body: `${body.replace(/<!-- end.*/, "")}Mine` };
  const again = described(wanted("Third"), described(wanted("Second"), halved));
  expect(again.body.match(/First|Mine|Second|Third/g)).toEqual(["First", "Mine", "Third"]);
  const quoting = described(wanted(`\`\`\`\n${body}\n\`\`\``));
  expect(described(wanted("Second"), quoting)).toEqual(described(wanted("Second")));
});

test("a person's body that leaves no room stays as it is", () => {
  const current = { title: "Mine", body: "a".repeat(65_500) };
  expect(described(wanted("Report"), current)).toEqual(current);
});

const stamped = (lines) => lines.map((line) => `2027-01-01T00:00:00.1234567Z ${line}\r\n`).join("");

test("a log gives the end of each failed step, within a bound", () => {
  const noise = Array.from({ length: 5000 }, (_, at) => `ok ${at}`);
  const log = stamped([
    ...["##[group]Run npm ci", "##[endgroup]", "installed"],
    ...["##[group]Run npm test", "##[endgroup]", ...noise, "10%\r\x1b[1m100%\x1b[0m", "##[error]Exit code 1."],
    ...["##[group]Run npm run lint", "##[endgroup]", "##[error]a.js: unused", "1 problem"],
    ...["Post job cleanup.", ...noise],
  ]);
  const shown = failedSteps(log);
  expect(shown).toMatch(
    /^Run npm test\n…\n(ok \d+\n)+100%\n##\[error\]Exit code 1\.\n\nRun npm run lint\n.*unused\n1 problem$/,
  );
  expect(shown.length).toBeLessThanOrEqual(12_000);
  expect(failedSteps(stamped(["a".repeat(50_000), "Killed"]))).toMatch(/^a{200}\n…\na{11000,12000}\nKilled$/);
});
