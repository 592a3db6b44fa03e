// Holds the source to docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CLIENT_IDS } from "../src/clients/index.ts";
import { TRACKERS } from "../src/trackers/index.ts";
import { PROJECT } from "./support/sandbox.ts";

const SRC = join(PROJECT, "src");
const ARCHITECTURE = readFileSync(join(PROJECT, "docs/architecture.md"), "utf8");

/** The imports between the folders of `root` that point down the table under a heading. Types count too. */
function importsDownward(root, heading) {
  const [table] = new RegExp(`^#+ ${heading}$.*?^#`, "ms").exec(ARCHITECTURE);
  const rows = [...table.matchAll(/^\| (`.*?)\|/gm)].map(([, names]) => names.match(/[\w./-]+/g));
  const folderOf = (path) => rows.flat().find((name) => `${path}/`.startsWith(`${root}${name}/`));
  const rowOf = (path) => rows.findIndex((names) => names.includes(folderOf(path)));
  const inside = imports.filter(
    ({ file, imported }) => imported.endsWith(".ts") && [file, imported].every((it) => it.startsWith(root)),
  );
  expect(inside.length).toBeGreaterThan(100);
  return shown(inside.filter(({ file, imported }) => rowOf(imported) < 0 || rowOf(imported) > rowOf(file)));
}

const sources = readdirSync(SRC, { recursive: true })
  .filter((file) => file.endsWith(".ts") && file !== "main.ts")
  .map((file) => ({ file, text: readFileSync(join(SRC, file), "utf8") }));

const imports = sources.flatMap(({ file, text }) =>
  [...text.matchAll(/(?:from |import\(|require\()"([^"]+)"/g)].map(([, name]) => ({
    file,
    imported: name.startsWith(".") ? join(dirname(file), name) : name,
  })),
);
const shown = (found) => found.map(({ file, imported }) => `${file} imports ${imported}`);

/** Names that are not ours to choose. */
const FIXED_NAMES = new RegExp(
  [
    // Released flags, job keys and a block's name.
    /--[a-z-]+|(?:with|purge)Beads|\b(?:claude|codex)_(?:model|effort)|max_codex_calls|"conduct"(?=, (?:"pointer"|pack))/,
    // Files and variables that several clients read.
    /CLAUDE\.md|claude\|agents\?\|gemini\|copilot-instructions|\.claude(?:\/rules|-plugin)\/|CLAUDE_(?:PLUGIN_ROOT|PROJECT_DIR)/,
    // Commands that happen to be called `models`.
    /"(?:domestique|debug)", "models"|"models", "--pure"/,
  ]
    .toReversed()
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** The lines of code that match, outside the files that may. Comments may give examples. */
function mentions(pattern, allowed) {
  return sources
    .filter(({ file }) => !allowed.test(file))
    .flatMap(({ file, text }) =>
      text
        .replace(/\/\*\*.*?\*\/|(?<![:"'`\\])\/\/ [^\n]*/gs, "")
        .split("\n")
        .filter((line) => pattern.test(line.replace(FIXED_NAMES, "")))
        .map((line) => `${file}: ${line.trim()}`),
    );
}

test("a folder imports only from its own row and those above", () => {
  expect(importsDownward("", "Layout")).toEqual([]);
});

test("so does a folder of the engine, and neither driver imports the other", () => {
  expect(importsDownward("engine/", "The engine's folders")).toEqual([]);
  const driverOf = (path) => /^engine\/drivers\/(\w+)/.exec(path)?.[1];
  expect(
    shown(
      imports.filter(
        ({ file, imported }) => driverOf(file) && ![undefined, driverOf(file)].includes(driverOf(imported)),
      ),
    ),
  ).toEqual([]);
});

test("the released names of tasks, runs and the suite stay at the engine's edge", () => {
  const edge =
    /^(?!engine\/)|^engine\/(records\/(manifest|old-runs)|sources\/job\/.*|drivers\/run\/planner|task\/acceptance)\.ts/;
  expect(mentions(/(?<![.\w])(slices?|arc|oracle)\b|slice_id|arc_id/, edge)).toEqual([]);
});

test("planning, merging and the life of a task do no I/O", () => {
  const pure = imports.filter(({ file }) =>
    /^(installer\/plan\/|text\/(merge|json-edit)\/|engine\/task\/(life|ending|task)\.ts|engine\/records\/state\.ts)/.test(
      file,
    ),
  );
  const io = /^node:(?!path|util)|^execa|^git\/run|^platform\/(exec|files|supervise|output|lock)/;
  // The engine takes only the wording of lists from there.
  const isWording = ({ file, imported }) => file.startsWith("engine/") && imported === "platform/output.ts";
  expect(shown(pure.filter((it) => io.test(it.imported) && !isWording(it)))).toEqual([]);
});

test("only platform/ starts programs, and only git/ starts git", () => {
  const starting = imports.filter(({ imported }) => /^(execa|node:child_process)$/.test(imported));
  // That import is in the text of a plugin, which opencode runs.
  const mayStart = /^platform\/|^clients\/opencode\/hooks\.ts/;
  expect(shown(starting.filter(({ file }) => !mayStart.test(file)))).toEqual([]);
  expect(mentions(/exec(Sync)?\("git"/, /^git\//)).toEqual([]);
});

/** Registries (one lists what `bd setup` writes for each client), other tools' and older formats, and the files that define the command line's flags and help. */
const MAY_NAME_ANY = String.raw`^(clients|trackers|features)/index\.ts|^trackers/beads/recipes\.ts|^migrate/|^packs/collection/|^commands/.*(command|options)\.ts`;

test.each(CLIENT_IDS)("%s is named only in its own folder", (id) => {
  expect(mentions(new RegExp(id, "i"), new RegExp(`${MAY_NAME_ANY}|^clients/${id}/`))).toEqual([]);
});

test.each(TRACKERS.map(({ id }) => id))("the %s tracker is named only in its own folder", (id) => {
  const name = id === "beads" ? /\bbeads?\b|\bbd\b|Bead/ : new RegExp(`"${id}"|trackers/${id}/`);
  expect(mentions(name, new RegExp(`${MAY_NAME_ANY}|^trackers/${id}/`))).toEqual([]);
});

test.each(readdirSync(join(PROJECT, "templates")).filter((name) => !name.includes(".")))(
  "the %s pack is named only in its own folders",
  (pack) => {
    const name = new RegExp(`"${pack}"|features/${pack}/|\\.\\./${pack}/`);
    expect(mentions(name, new RegExp(`${MAY_NAME_ANY}|^(features|commands)/${pack}/`))).toEqual([]);
  },
);

test("no exported type name means two things", () => {
  const declared = sources.flatMap(({ file, text }) =>
    [...text.matchAll(/^export (?:interface|type|class) (\w+)/gm)].map(([, name]) => ({ file, name })),
  );
  const twice = declared.filter(({ file, name }) =>
    declared.some((other) => other.name === name && other.file !== file),
  );
  expect(twice.map(({ file, name }) => `${name} in ${file}`).sort()).toEqual([]);
});
