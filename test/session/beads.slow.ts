// What newer releases of bd do, which the real one in test/clients is too old to show.
import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { runBd } from "../../src/trackers/beads/bd.ts";
import { complete, pass, planned, task } from "./support.ts";

/** Lists the newest first, keeps a lock file in the project, and lets only a bead's assignee change it. */
const BD = `
const fs = require("node:fs");
const beads = JSON.parse(fs.readFileSync("../beads.json", "utf8"));
const [verb, ...args] = process.argv.slice(2);
const option = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
const bead = beads.find(({ id }) => id === args[0]);
const actor = option("--actor") ?? "Ann Lee";
fs.writeFileSync(".beads.gate.lock", String(process.pid));
if (["update", "close"].includes(verb)) {
  if (bead.assignee && bead.assignee !== actor) throw new Error("assignee is " + bead.assignee);
  if (args.includes("--claim")) Object.assign(bead, { status: "in_progress", assignee: actor });
  bead.status = verb === "close" ? "closed" : (option("--status") ?? bead.status);
  bead.assignee = option("--assignee") ?? bead.assignee;
  bead.notes = option("--append-notes") ?? bead.notes;
  fs.writeFileSync("../beads.json", JSON.stringify(beads));
}
const children = beads.filter(({ parent }) => parent === option("--parent")).reverse();
const listed = verb === "ready" ? children.filter(({ status }) => status === "open") : children;
console.log(JSON.stringify(verb === "export" ? beads : { schema_version: 1, data: bead ?? listed }));
`;

function withEpic(...tasks) {
  const epic = { id: "e", title: "Greetings", issue_type: "epic", status: "open", design: "Keep them short." };
  const children = tasks.map((fields, at) => ({
    id: `e.${at + 1}`,
    title: "Greet",
    status: "open",
    parent: "e",
    ...fields,
  }));
  const project = planned({ ".beads/metadata.json": "{}" });
  project.git("config", "user.name", "Ann Lee");
  project.git("config", "user.email", "ann@example.com");
  return project
    .write({ "../bd.cjs": BD, "../beads.json": JSON.stringify([epic, ...children]) })
    .program("bd", 'exec node ../bd.cjs "$@"');
}

const bead = (project, id) => JSON.parse(project.read("../beads.json")).find((it) => it.id === id);

test("the oldest bead goes first, and is closed under the name that it is assigned to", () => {
  const project = withEpic({ assignee: "ann@example.com" }, {});
  expect(task(project, "next e").stdout).toContain("Task e.1");
  complete(project, { "en.txt": "hello\n" });
  expect(bead(project, "e.1").status).toBe("closed");
  expect(project.git("show", "--format=%D%n%b", "--name-only")).toMatch(/epic\/e\nPart of .*\s+Refs: e\.1\s+en\.txt$/);
});

test("findings reach the bead as text, and a bead changed during a review voids it", () => {
  const project = withEpic({});
  task(project, "next e");
  task(project.write({ "en.txt": "hello\n" }), "review");
  task(project, "done", { code: 6, input: "FAIL\n- It lacks `touch pwned`\n" });
  expect(bead(project, "e.1").notes).toContain("`touch pwned`");
  task(project, "review");
  project.edit("../beads.json", "in_progress", "closed");
  expect(task(project, "done", { code: 1, input: "PASS" }).stdout).toContain("void");
});

test("another person's bead blocks the plan, and a dropped one is given back", () => {
  const project = withEpic({ assignee: "Bo" }, {});
  expect(task(project, "next e").stdout).toContain("Task e.2");
  task(project, "drop");
  expect(bead(project, "e.2")).toMatchObject({ status: "open", assignee: "" });
  task(project, "next e");
  task(project.write({ "en.txt": "hello\n" }), "review");
  pass(project);
  expect(task(project, "next", { code: 1 }).stdout).toContain("e.1 (open, with Bo)");
});

test("one bead can be named, and its brief has its epic's design", () => {
  const project = withEpic({}, {});
  expect(project.read(task(project, "next e.2 --once --json").json.brief)).toContain("Keep them short.");
});

test("a fresh clone is told to bootstrap", () => {
  const project = withEpic({}).program("bd", "echo 'Error: no beads database found' >&2; exit 1");
  expect(task(project, "next e", { code: 1 }).stderr).toContain("bd bootstrap");
});

test("a time limit also ends the real bd behind npm's wrapper", async () => {
  const project = planned().write({ "../npm/bd": "#!/bin/sh\nsleep 600 3>pipe &\nwait\n" });
  project.run("sh", ["-c", "chmod +x ../npm/bd && mkfifo pipe"]);
  // Reading a named pipe ends only when its writer has.
  const ended = readFile(project.join("pipe"));
  const env = { PATH: `${project.scratch}/npm:${process.env.PATH}` };
  const { complaint } = await runBd(project.join("."), ["list"], { env, timeoutMs: 1000 });
  expect(complaint).toBe("it did not answer in time");
  await expect(ended).resolves.toHaveLength(0);
});
