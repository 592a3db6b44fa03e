import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, repo } from "../support/sandbox.ts";
import { bd, initBeads, withBeads } from "./support/beads.ts";

const TEMPLATES = join(PROJECT, "templates");
const prompt = (path) => readFileSync(join(TEMPLATES, path), "utf8");

/** Each `bd` command in a code span or on a line of its own, less the bare names of commands given in full elsewhere. */
function commandsInPrompts() {
  const prompts = readdirSync(TEMPLATES, { recursive: true }).filter((path) => path.endsWith(".md"));
  const found = [...new Set(prompts.flatMap((path) => prompt(path).match(/(?<=`)bd [^`]+|(?<=^ *)bd .+/gm) ?? []))];
  const isBareName = (name) => /^bd \w+$/.test(name) && found.some((command) => command.startsWith(`${name} `));
  // The prompts forbid the first. The second is for a clone that has no database, and the third is for bd 1.x.
  const notForHere = ["bd init", "bd bootstrap", "bd export --include-memories"];
  return found.filter((command) => !isBareName(command) && !notForHere.includes(command));
}

function plan(project) {
  const epic = bd(project, "create", "Search", "-t", "epic").id;
  const [blocked, blocker] = ["Query", "Index"].map((title) => bd(project, "create", title, "--parent", epic).id);
  return { epic, id: blocker, blocked, blocker };
}

test("the real bd accepts every command in the prompts", async () => {
  const project = initBeads(await withBeads(repo()));
  const commands = commandsInPrompts();
  expect(commands).toContain("bd update <id> --claim");
  for (const command of commands) {
    const ids = plan(project);
    if (command.startsWith("bd close <epic>")) bd(project, "close", ids.blocker, ids.blocked);
    const filled = command.replace(/<([^<>]+)>/g, (_, name) => ids[name] ?? "words");
    const { code, stderr } = project.run("bash", ["-o", "pipefail", "-c", filled]);
    expect.soft(code, `${command}\n${stderr}`).toBe(0);
  }
});

test("the fingerprint holds still while a reviewer reads, and moves when a bead changes", async () => {
  const project = initBeads(await withBeads(repo()));
  const { epic, id, blocked } = plan(project);
  const manual = prompt("loop/workflows/manual-dispatch.md");
  const script = manual.match(/(?<=```sh\n)[^`]+/)[0] + manual.match(/bd export \|[^`]+/)[0];
  const fingerprint = () => project.run("sh", ["-c", script]).output;

  const first = fingerprint();
  expect(first).toMatch(/^(\d+ \d+\n){3}$/);
  bd(project, "show", id);
  bd(project, "ready", "--parent", epic);
  expect(fingerprint()).toBe(first);

  const seen = [first];
  for (const change of [
    ["update", id, "--claim"],
    ["update", id, "--append-notes", "looks fine"],
    ["dep", "add", blocked, id],
    ["close", id],
  ]) {
    bd(project, ...change);
    expect(seen, change.join(" ")).not.toContain(fingerprint());
    seen.push(fingerprint());
  }
});
