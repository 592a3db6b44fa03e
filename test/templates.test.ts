import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import * as prettier from "prettier";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { claude } from "../src/clients/claude/layout.ts";
import { MODES } from "../src/clients/client.ts";
import { codex } from "../src/clients/codex/layout.ts";
import { loadPacks } from "../src/packs/load.ts";
import { fill, renderPack } from "../src/packs/render.ts";
import { PROJECT, repo } from "./support/sandbox.ts";

const TEMPLATES = join(PROJECT, "templates");
const CLIENTS = [claude, codex];
const packs = loadPacks(TEMPLATES);
const named = Object.fromEntries(packs.map((pack) => [pack.name, pack]));
const { defaults } = JSON.parse(readFileSync(join(TEMPLATES, "models.json"), "utf8"));

const render = (pack, client, mode) => renderPack(pack, client, mode, (role) => defaults[client.id][role.name] ?? {});
const packsFor = (client) => packs.filter((pack) => pack.clients.includes(client.id));

/** Everything that the packs give a client in a mode, with each policy as a file of its own. */
function installed(client, mode) {
  return packs
    .filter((pack) => !pack.unavailable[mode])
    .flatMap((pack) => [
      ...render(pack, client, mode),
      ...(pack.policy ? [{ path: `${pack.name}/policy.md`, text: fill(pack.policy, client, mode) }] : []),
    ]);
}

function readAgent(client, text) {
  if (client === claude) return readFrontMatter(text);
  const { developer_instructions: body, ...fields } = parseToml(text);
  return { ...fields, body };
}

function readFrontMatter(text) {
  const [, yaml, body] = /^---\n(.*?)\n---\n\n(.*)$/s.exec(text);
  return { ...parseYaml(yaml), body };
}

async function expectStableUnderPrettier(files) {
  for (const { path, text } of files.filter((file) => /\.(md|yaml)$/.test(file.path))) {
    expect(await prettier.format(text, { filepath: path }), path).toBe(text);
  }
}

test("Prettier leaves the sources alone", async () => {
  // A brief is filled in for one launch, and never installed.
  const isBrief = (path) => /texts\/(?:brief|engine)-/.test(path);
  const paths = readdirSync(TEMPLATES, { recursive: true }).filter(
    (path) => /\.(md|yaml)$/.test(path) && !isBrief(path),
  );
  await expectStableUnderPrettier(paths.map((path) => ({ path, text: readFileSync(join(TEMPLATES, path), "utf8") })));
});

test("no two packs use the same role or workflow name", () => {
  const names = packs.flatMap((pack) => [...pack.roles, ...pack.workflows].map((prompt) => prompt.name));
  expect(names).toEqual([...new Set(names)]);
});

test("a pack invokes only its own workflows, so it works alone", () => {
  for (const pack of packs) {
    const invoked = [...JSON.stringify(pack).matchAll(/\{\{invoke (.+?)\}\}/g)].map(([, name]) => name);
    expect(pack.workflows.map((workflow) => workflow.name)).toEqual(expect.arrayContaining(invoked));
  }
});

test("prompts name no model", () => {
  expect(JSON.stringify(packs)).not.toMatch(/\b(sonnet|opus|haiku|fable|gpt-\d)/i);
});

describe.each(MODES)("in %s mode", (mode) => {
  test("both clients get the same policy, which names neither", () => {
    for (const { policy } of packs.filter((pack) => pack.policy)) {
      expect(fill(policy, claude, mode)).toBe(fill(policy, codex, mode));
      expect(policy).not.toMatch(/claude|codex/i);
    }
  });

  test("the loop's policy is short, and speaks of guests only to guests", () => {
    const policy = fill(named.loop.policy, claude, mode);
    expect(Buffer.byteLength(policy)).toBeLessThan(1900);
    expect(policy.includes("guest")).toBe(mode === "guest");
  });

  test("Codex hears nothing of Claude or of the lead pack's roles", () => {
    const texts = [...installed(codex, mode).map((file) => file.text), named.conduct.texts.codex];
    for (const text of [...texts, named.parity.texts.contract]) {
      expect(text).not.toMatch(/claude|sonnet|opus|deep-reasoner|fast-worker|qa-runner/i);
    }
  });

  describe.each(CLIENTS)("$title", (client) => {
    test("Prettier leaves the rendered files alone", () => expectStableUnderPrettier(installed(client, mode)));

    test("no template syntax is left, and nothing that a command would expand by accident", () => {
      for (const { path, text } of installed(client, mode)) {
        expect(text, path).not.toMatch(/\{\{|<!-- (\/?only|include)|\$\d|!`/);
      }
    });

    test("always-loaded text leaves 700 of its 6,000 bytes for detected facts", () => {
      const texts = packsFor(client).flatMap((pack) => [pack.policy, client.rulesPath && pack.rules]);
      const all = [...texts, named.conduct.texts[client.id], named.parity.texts.contract].filter(Boolean);
      expect(Buffer.byteLength(all.map((text) => fill(text, client, mode)).join("\n"))).toBeLessThan(5300);
    });

    test("each role has a default route, and its file reads back as written", () => {
      for (const pack of packsFor(client)) {
        for (const { name, description, body } of pack.roles) {
          expect(defaults[client.id]).toHaveProperty(name);
          const { text } = render(pack, client, mode).find((file) => file.path === client.agentPath(name));
          expect(readAgent(client, text)).toMatchObject({ name, description, body: fill(body, client, mode) });
        }
      }
    });

    test("each workflow reads back as written, and a manual one is hidden from the model", () => {
      for (const workflow of packsFor(client).flatMap((pack) => pack.workflows)) {
        if (!workflow.clients.includes(client.id)) continue;
        const body = fill(workflow.body, client, mode);
        const [file, menu] = client.renderWorkflow({ ...workflow, body }, mode);
        const read = readFrontMatter(file.text);
        const hidden = menu
          ? parseYaml(menu.text).policy.allow_implicit_invocation === false
          : read["disable-model-invocation"] === true;
        expect(read).toMatchObject({ description: workflow.description, body: expect.stringContaining(body) });
        expect(hidden).toBe(workflow.manual);
      }
    });
  });
});

describe.each(CLIENTS)("awkward text for $title", (client) => {
  const pieces = ['"', '"""', "'", "'''", "\\", "\\n", "\n", "\r", "\t", "\0", "\x1b", "\x7f", "\x85", "\u2028"];
  const unit = fc.constantFrom(...pieces, "\ufeff", " ", ": ", " #", "---", "a", "null", "1", "é", "🚲");
  const text = fc.string({ unit, minLength: 1 });
  const holds = (check) => fc.assert(fc.property(text, text, check), { seed: 1, numRuns: 500 });

  test("survives in an agent", () =>
    holds((description, body) => {
      const role = { name: "odd", description, access: "read", body: `${body}\n` };
      expect(readAgent(client, client.renderAgent(role, {}))).toMatchObject({ description, body: role.body });
    }));

  test("survives in a workflow", () =>
    holds((description, body) => {
      const workflow = { name: "odd", kind: "skill", description, body, manual: true };
      const [file, menu] = client.renderWorkflow(workflow, "normal");
      expect(readFrontMatter(file.text)).toMatchObject({ description, body });
      if (menu) expect(parseYaml(menu.text).interface.short_description).toBe(description);
    }));
});

describe("the review fingerprint", () => {
  const skill = named.loop.workflows.find((workflow) => workflow.name === "manual-dispatch");
  const [, command] = /```sh\n(.*?)```/s.exec(skill.body);

  function fingerprint(place) {
    const { stdout, stderr } = place.run("sh", ["-c", command]);
    expect({ stdout, stderr }).toEqual({ stdout: expect.stringMatching(/^(\d+ \d+\n){2}$/), stderr: "" });
    return stdout;
  }

  /** A repo as an implementer leaves it. */
  function awaitingReview() {
    return repo({ ".gitignore": "cache/\n", "edited.txt": "1\n", "clean.txt": "1\n", "sub/gone.txt": "1\n" })
      .commit("second")
      .remove("sub/gone.txt")
      .write({ "edited.txt": "2\n", "-new é 'file'.txt": "1\n", "sub/new.txt": "1\n" });
  }

  test.each([
    ["an edit", (work) => work.write({ "clean.txt": "2\n" })],
    ["a further edit", (work) => work.write({ "edited.txt": "3\n" })],
    ["an edit to an untracked file", (work) => work.write({ "-new é 'file'.txt": "2\n" })],
    ["a new file", (work) => work.write({ "sub/empty": "" })],
    ["a deletion", (work) => work.remove("sub/new.txt")],
    ["a change of mode", (work) => work.run("chmod", ["+x", "edited.txt"])],
    ["staging", (work) => work.git("add", "edited.txt")],
    ["a commit", (work) => work.git("commit", "--allow-empty", "-m", "third")],
    ["a detached HEAD", (work) => work.git("checkout", "--detach")],
    ["another branch", (work) => work.git("switch", "-c", "other")],
  ])("notices %s", (_, change) => {
    const work = awaitingReview();
    const before = fingerprint(work);
    change(work);
    expect(fingerprint(work)).not.toBe(before);
  });

  test("ignores caches and time stamps, and writes nothing", () => {
    const work = awaitingReview();
    const before = fingerprint(work);
    work
      .write({ "cache/run": "1", ".beads/last-touched": "1", ".beads.gate.lock": "" })
      .run("touch", ["-t", "200101010000", "clean.txt"]);
    const gitFolder = work.tree(".git");
    expect(fingerprint(work)).toBe(before);
    expect(work.tree(".git")).toEqual(gitFolder);
  });
});
