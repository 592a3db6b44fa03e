import { expect, test } from "vitest";
import { loneBead } from "../../src/trackers/beads/walk.ts";
import { enter } from "../agents/support.ts";
import { repo } from "../support/sandbox.ts";
import { bd, initBeads, withBeads } from "./support/beads.ts";

test("a bead in progress waits for whatever the real bd makes it wait for", async () => {
  const project = initBeads(await withBeads(repo()));
  enter(project);
  const create = (...args) => bd(project, "create", "Task", ...args).id;
  for (const type of ["waits-for", "conditional-blocks"]) {
    const [waiting, other] = [create(), create()];
    const child = create("--parent", other);
    bd(project, "update", waiting, "--status", "in_progress");
    bd(project, "dep", "add", waiting, other, "--type", type);
    expect((await loneBead(project.path, waiting)).ready, type).toEqual([]);
    for (const id of [child, other]) bd(project, "close", id, "--reason", "failed");
    expect((await loneBead(project.path, waiting)).ready, `${type}, once closed`).toHaveLength(1);
  }
});
