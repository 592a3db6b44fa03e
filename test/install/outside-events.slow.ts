// Random histories in which other tools, and git itself, change an install between its runs.
import fc from "fast-check";
import { expect, test } from "vitest";
import { dryRun, sync } from "../../src/installer/sync.ts";
import { projectTarget } from "../../src/installer/target.ts";
import { inProcess } from "../support/in-process.ts";
import { CODEX_REVIEWER, IMPLEMENTER, REVIEWER } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";

const SETTINGS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 6) };

const history = (...events) => fc.array(fc.constantFrom(...events), { minLength: 4, maxLength: 8 });

/** An install, the lines that the user and upstream have added to it, and the events that any install meets. */
async function scene(guest) {
  const top = repo({ "CLAUDE.md": "host\n" });
  const { pack } = inProcess(top);
  const policyFile = guest ? "CLAUDE.local.md" : "CLAUDE.md";
  const state = { here: top, mine: [], theirs: [], count: 0 };
  const texts = () =>
    JSON.stringify(Object.entries(state.here.tree()).filter(([path]) => !path.includes(".domestique/")));

  async function run(request = {}) {
    const target = projectTarget(state.here.path);
    const { goal, plan } = await sync(target, request);
    expect(plan.changes.filter(({ action }) => action === "conflicted")).toEqual([]);
    expect(goal.clients.map(({ id, packs }) => `${id} ${packs}`)).toEqual(["claude loop", "codex loop"]);
    expect(
      (await dryRun(target, {})).plan.writes.map(({ path }) => path),
      "what a second run writes",
    ).toEqual([]);
    for (const line of state.mine) expect(texts()).toContain(line);
    for (const line of state.theirs) expect(state.here.read(IMPLEMENTER)).toContain(line);
    if (guest) expect(state.here.status()).toBe("");
  }

  // The user writes at the top of a text and upstream at the bottom, so that the two always merge.
  async function edit() {
    const paths = [IMPLEMENTER, REVIEWER, CODEX_REVIEWER, policyFile];
    const line = `User line ${++state.count}.`;
    const path = paths[state.count % paths.length];
    state.here.edit(path, /(\n---|\(managed\) -->)\r?\n\r?\n|"""\r?\n/, (opening) => `${opening}${line}\n`);
    state.mine.push(line);
  }

  async function release() {
    const line = `Upstream line ${++state.count}.`;
    for (const role of pack.roles) role.body += `${line}\n`;
    pack.policy += `${line}\n`;
    state.theirs.push(line);
  }

  await run({ platforms: ["claude", "codex"], guest });
  return { top, state, run, edit, release };
}

test("a team's install keeps every edit and every upgrade through replaces, reformatting and merges", async () => {
  const events = history("edit", "release", "replace", "reformat", "merge", "switch", "worktree");
  const property = fc.asyncProperty(events, async (steps) => {
    const { top, state, run, edit, release } = await scene(false);
    const rewrite = (change) => {
      for (const path of state.here.find(/[^/]$/)) state.here.write({ [path]: change(state.here.read(path), path) });
    };
    const branch = () => `branch-${++state.count}`;
    const handlers = {
      edit,
      release,
      replace: () => rewrite((text) => text.replaceAll("sonnet", "haiku").replaceAll('"loop"', '"cycle"')),
      reformat: () =>
        rewrite((text) => text.replace(/\r?\n/g, "\r\n").replace(/description: "(.*)"/, "description: '$1'")),
      switch: () => state.here.git("switch", "-qc", branch()),
      worktree() {
        const name = branch();
        state.here.git("worktree", "add", "-q", top.join(`../${name}`));
        state.here = top.at(`../${name}`);
      },
      // Each branch takes another release, and the later one has an edit too.
      async merge() {
        const [start, name] = [state.here.git("rev-parse", "HEAD"), branch()];
        await release();
        await run();
        state.here.commit().git("branch", name);
        state.here.git("switch", "-qc", branch(), start);
        await edit();
        await release();
        await run();
        state.here.commit().run("git", ["merge", name]);
      },
    };
    for (const step of steps) {
      state.here.commit();
      await handlers[step]();
      await run();
    }
  });
  await fc.assert(property, SETTINGS);
});

test("a guest stays hidden and keeps every edit through cleans, switches and work trees", async () => {
  const events = history("edit", "release", "clean", "switch", "worktree");
  const property = fc.asyncProperty(events, async (steps) => {
    const { top, state, run, edit, release } = await scene(true);
    const handlers = {
      edit,
      release,
      clean: () => state.here.git("clean", "-fdxq"),
      // To a branch that tracks a file of the same name, and back.
      switch() {
        const start = state.here.git("branch", "--show-current");
        state.here.git("switch", "-qc", `branch-${++state.count}`);
        state.here.write({ [REVIEWER]: "Theirs.\n" }).git("add", "-f", REVIEWER);
        state.here.commit().git("switch", "-q", start);
      },
      worktree() {
        if (state.here !== top) return;
        top.git("worktree", "add", "-q", "../other");
        state.here = top.at("../other");
      },
    };
    for (const step of steps) {
      await handlers[step]();
      await run();
    }
  });
  await fc.assert(property, SETTINGS);
});
