// Holds the manual to the program. A block marked `sh` is run as it is written. One marked `bash` needs a client or
// the network, so only its commands and flags are checked. test/clients/recipes.test.ts has the GitHub workflows.
import { expect, test } from "vitest";
import { createProgram } from "../src/commands/program.ts";
import { blocksIn, FENCED, fencedBlocks, PAGES, readPage } from "./support/manual.ts";
import { BINARY, folder, repo } from "./support/sandbox.ts";

const TUTORIAL = "docs/tutorial.md";
const WRITTEN_PAGES = PAGES.filter((page) => page !== "docs/commands.md");
const [PLAN] = blocksIn("README.md", "md");

/** `dom` is on PATH, and `npm test` needs no npm. */
function withPrograms(here, tests) {
  return here.link("../bin/dom", BINARY).program("npm", `[ "$1" != test ] || exec ${tests}`);
}

/** A project with the README's plan. Its worker adds a line to a file of the task's own, and its reviewer passes that. */
function shop() {
  return withPrograms(repo({ "package.json": '{"scripts":{"test":"true"}}' }), "true").write({
    "plan.md": PLAN,
    ".git/domestique/config.yaml": "worker_command: echo more >> $DOMESTIQUE_TASK.md\nreviewer_command: echo PASS\n",
  });
}

/** Each line must succeed, unless a comment gives another exit code. */
function runBlock(here, body) {
  const { code, output } = here.run("sh", ["-ec", body]);
  expect(code, `${body}\n${output}`).toBe(Number(/# exits (\d)/.exec(body)?.[1] ?? 0));
  return output;
}

test("the tutorial works as written, and prints what it shows", () => {
  const top = withPrograms(folder(), "node --test");
  let output = "";
  for (const { language, body } of fencedBlocks(TUTORIAL)) {
    if (language === "text") expect(output).toContain(body.trim());
    else output = runBlock(top.has("shop") ? top.at("shop") : top, body);
  }
  expect(top.at("shop").read("notes-1.md")).toContain("Say what an empty cart costs");
});

/** What is true once a page's commands have run, where their exit codes do not show it. */
const OUTCOMES = {
  "README.md": (here) => expect([here.read("1.md"), here.read("2.md")]).toEqual(["more\n", "more\nmore\n"]),
  "docs/run.md": (here) =>
    expect(here.git("log", "--format=%s", "main..domestique/plan")).toBe(
      "Mention the flag in the changelog\nAdd a --json flag",
    ),
  "docs/session.md": (here) => expect(here.git("show", "--format=%s", "--name-only")).toMatch(/json flag\s+help\.md$/),
};

test.each(WRITTEN_PAGES.filter((page) => page !== TUTORIAL && blocksIn(page, "sh").length > 0))(
  "the commands of %s work in order",
  (page) => {
    const here = shop();
    // Only the page on installing starts with no install.
    if (!/README|projects/.test(page)) runBlock(here, "dom");
    for (const body of blocksIn(page, "sh")) runBlock(here, body);
    OUTCOMES[page]?.(here);
  },
);

/** The commands in a page's blocks and in its sentences, each as its words after `dom`, without quoted text. */
function commandsIn(page) {
  const inBlocks = fencedBlocks(page).flatMap(({ language, body }) => (language === "text" ? [] : body.split("\n")));
  const inSentences = [
    ...readPage(page)
      .replace(FENCED, "")
      .matchAll(/`([^`\n]+)`/g),
  ].map(([, code]) => code);
  return [...inBlocks, ...inSentences].flatMap((line) => {
    const [, words] = /(?:^|\| |bin\/)dom(?:estique)? ([^#|]*)/.exec(line) ?? [];
    return words
      ? [
          words
            .replace(/"[^"]*"|'[^']*'/g, "")
            .trim()
            .split(/\s+/),
        ]
      : [];
  });
}

test("every command that the manual gives exists, with its flags", () => {
  const program = createProgram();
  const commands = WRITTEN_PAGES.flatMap(commandsIn);
  const isWrong = (words) => {
    let command = program;
    for (const word of words) {
      const child = command.commands.find((it) => it.name() === word);
      if (!child) break;
      command = child;
    }
    const isUnknown = (word) => /^--\w/.test(word) && !command.options.some(({ long }) => long === word);
    // The program would take a word that is no command for a folder.
    const isMisspelt = command === program && /^[a-z]+$/.test(words[0]);
    return isMisspelt || words.some(isUnknown);
  };
  expect(commands.length).toBeGreaterThan(100);
  expect(commands.filter(isWrong).map((words) => words.join(" "))).toEqual([]);
});

test("the plan of docs/plans.md runs, within its files and with its Verify line", () => {
  const here = shop().write({ "export.md": blocksIn("docs/plans.md", "md")[0] });
  const worker = "mkdir -p src/report && echo more > src/report/$DOMESTIQUE_TASK.md";
  const { code, output, json } = here.dom("run", "export.md", "--worker-command", worker, "--json");
  expect(code, output).toBe(0);
  expect(json.integration.branch).toBe("domestique/export");
  expect(json.slices.map(({ title, state }) => [title, state])).toEqual([
    ["Add the flag", "integrated"],
    ["Document it", "integrated"],
  ]);
  expect(json.criteria).toMatchObject([{ passed: true }]);
});

test("the configs and the job are accepted", () => {
  const here = shop().program("codex", "exit 1");
  const config = here.read(".git/domestique/config.yaml");
  const pages = ["checks", "settings", "github", "clients"].map((name) => `docs/${name}.md`);
  for (const [example] of pages.map((page) => blocksIn(page, "yaml"))) {
    here.write({ ".git/domestique/config.yaml": config + example });
    runBlock(here, "dom run plan.md --dry-run --reviewer command");
  }
  here.write({ "job.yaml": blocksIn("docs/optional.md", "yaml")[0] });
  expect(runBlock(here, "dom run job.yaml --dry-run")).toContain("2 of 2 tasks");
});

test("the team's pack, the routes and the rules for secrets do what their pages say", () => {
  const here = shop().write({
    "team/pack.yaml": blocksIn("docs/packs.md", "yaml")[0],
    "team/roles/reviewer.md": blocksIn("docs/packs.md", "text").find((body) => body.includes("extends:")),
    "../home/.config/domestique/models.json": blocksIn("docs/models.md", "json")[0],
    ".git/info/disallowed-patterns.txt": blocksIn("docs/secrets.md", "text")[0],
    "vendor/notes.md": "Acme\n",
  });
  runBlock(here, "dom --guest --with ./team");
  expect(here.read(".claude/agents/reviewer.md")).toMatch(/model: fable.*each migration can be rolled back/s);
  runBlock(here, "dom scan");
  expect(runBlock(here, "echo Acme > notes.md; dom scan # exits 6")).toContain("customer");
});

const wordsIn = (pages) => pages.map(readPage).join("\n").match(/\S+/g).length;

test("the manual has at most 25,000 words, and under 3,000 lead to a first run", () => {
  expect(wordsIn(PAGES)).toBeLessThanOrEqual(25_000);
  expect(wordsIn(["README.md", TUTORIAL, "docs/concepts.md", "docs/plans.md"])).toBeLessThan(3000);
});

test("someone with a Markdown plan meets no job, arc, slice, oracle or bead", () => {
  const forOthers = /optional|settings|architecture|performance/;
  const met = WRITTEN_PAGES.filter((page) => !forOthers.test(page)).flatMap((page) =>
    // `jobs:` is a key of GitHub's workflows.
    (readPage(page).match(/.*\b(?!jobs:)(?:job|arc|slice|oracle|bead)s?\b.*/gi) ?? []).map(
      (line) => `${page}: ${line}`,
    ),
  );
  expect(met).toEqual([]);
});
