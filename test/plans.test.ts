import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parsePlan } from "../src/trackers/markdown/parse.ts";
import { tickTask, withTicksOf } from "../src/trackers/markdown/ticks.ts";
import { writePlan } from "../src/trackers/markdown/write.ts";

const read = (text) => parsePlan(text, "plan.md");
const ids = (tasks) => tasks.map(({ id }) => id);
const order = (text) => Object.fromEntries(read(text).tasks.map(({ id, after }) => [id, after]));

const PLAN = `# Export as JSON

Reports are hard to script.

## Acceptance
- \`report --json\` prints valid JSON.

### Task 1: Add the flag
Files: src/report, test/report.test.ts
What to do.
- [ ] It parses
  - [ ] even when empty

### Task 2: Document it
After: 1

## Notes

- [ ] Tell the mailing list
`;

test("a plan has a goal, acceptance criteria and tasks", () => {
  const plan = read(PLAN);
  expect(plan).toMatchObject({ title: "Export as JSON", acceptance: ["`report --json` prints valid JSON."] });
  expect(plan.context).toBe("Reports are hard to script.\n\n## Notes\n\n- [ ] Tell the mailing list");
  expect(plan.tasks).toMatchObject([
    { id: "1", title: "Add the flag", files: ["src/report", "test/report.test.ts"], after: [], status: "open" },
    { id: "2", title: "Document it", files: [], after: ["1"], status: "open" },
  ]);
  expect(ids(plan.ready)).toEqual(["1"]);
});

describe.each([
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["CR", (text) => text.replaceAll("\n", "\r")],
  ["no-break spaces", (text) => text.replace(/(?<=#|:) /g, "\u00a0")],
  ["a BOM", (text) => `\uFEFF${text}`],
  ["no final newline", (text) => text.trimEnd()],
])("with %s", (_, saved) => {
  test("it reads the same", () => expect(read(saved(PLAN))).toEqual(read(PLAN)));
  test("a tick changes no other byte", () => expect(tickTask(saved(PLAN), "1")).toBe(saved(tickTask(PLAN, "1"))));
});

test("ticking marks one task done, and leaves what it asks for as it was", () => {
  const ticked = tickTask(tickTask(PLAN, "1"), "2");
  expect(ticked).toContain("- [x] It parses\n  - [x] even when empty");
  expect(ticked).toContain("- [ ] Tell the mailing list");
  expect(read(ticked).tasks).toMatchObject(read(PLAN).tasks.map(({ definition }) => ({ definition, status: "done" })));
});

test("headings and boxes in code and comments are not part of the plan", () => {
  const text =
    "## Task 1: Real\n````md\n```\n## Task 2: Sample\n- [ ] sample\nAfter: 9\n```\n````\n<!--\n## Task 3: Off\n-->\n- [ ] real\n";
  expect(ids(read(text).tasks)).toEqual(["1"]);
  expect(tickTask(text, "1")).toBe(text.replace("[ ] real", "[x] real"));
});

test.each([
  ["### task 1 - One\n### TASK 2. Two", ["1", "2"]],
  ["### **Task 1:** One\n### ✅ Task 2.5 (optional): Two", ["1", "2.5"]],
  ["### Iteration 1: One\n### Task 2a: Two", ["1", "2a"]],
  ["## Task 1: One\n### Task 1a: Part\n## Task 10: Two", ["1", "10"]],
  ["## Task list: all\n### Task parser: One\n### Task cli-flag: Two", ["parser", "cli-flag"]],
  ["- [ ] One\n  - [ ] Part\n* [X] Two\n1. [ ] Three", ["1", "2", "3"]],
  ["## Acceptance\n- [ ] Works\n## Tasks\n- [ ] One", ["1"]],
  ["## Tasks\n- [ ] T001 One\n- [ ] **T002** Two\n## Checklist\n- [ ] All have tests", ["T001", "T002"]],
])("%j has the tasks %j", (text, expected) => expect(ids(read(text).tasks)).toEqual(expected));

test("neighbours marked [P] wait for the same tasks, and the next one waits for all of them", () => {
  const text =
    "- [ ] T001 A\n- [ ] T002 [P] B\n- [ ] T003 [P] C\n## Phase 2\n- [ ] T004 [P] D\n- [ ] T005 [P] E (depends on T004)";
  expect(order(text)).toEqual({
    T001: [],
    T002: ["T001"],
    T003: ["T001"],
    T004: ["T002", "T003"],
    T005: ["T002", "T003", "T004"],
  });
});

test("After: replaces the order of the file", () => {
  const text = "## Task 1: A\n## Task 2: B\n**After:** None\n## Task 3: C\n## Task 4: D\nafter: Task 1 and Task 2.";
  expect(order(text)).toEqual({ 1: [], 2: [], 3: ["1", "2"], 4: ["1", "2"] });
});

test("a title has no id, mark or tag", () => {
  expect(read("- [ ] T001 [P] [US1] Add **the** model").tasks[0].title).toBe("Add the model");
  expect(read("### Task 9: [Final] Update the docs").tasks[0].title).toBe("Update the docs");
});

test.each([
  ["- [ ] 1.2 Add it", "Add it", "1.2 Add it"],
  ["- [ ] T002 Add it (depends on T001)", "Add it", "Add it (depends on T001)"],
  ["### Task 3\n\nAdd it", "Add it", "Task 3"],
])("%j has the title %j, and keeps the one that trailers hash", (text, title, numberedTitle) =>
  expect(read(text).tasks[0]).toMatchObject({ title, numberedTitle }),
);

test("a before-and-after example sets no order", () => {
  expect(order("## Task 1: A\n## Task 2: B\nBefore: slow\nAfter: it is fast\n**After:**\n")[2]).toEqual(["1"]);
});

test("a task ticked out of turn lets no later one overtake", () => {
  expect(ids(read("- [ ] A\n- [x] B\n- [ ] C").ready)).toEqual(["1"]);
});

test.each([
  ["Files: `a b.txt`, src/{a,b}.ts (new)", ["a b.txt", "src/{a,b}.ts"]],
  ["files:\n- src/\\*.ts\n- `b.ts`\n- [ ] Step", ["src/*.ts", "b.ts"]],
  ["Files: a.ts src/b, lib, and c.ts.", ["a.ts", "src/b", "lib", "c.ts"]],
  ["Files: none", []],
  ["Files: whatever it takes", []],
  ["**Files:** `runner.go`", []],
  ["Files:\n- Modify: `a.ts`", []],
])("%j limits a task to %j", (line, files) => expect(read(`## Task 1: A\n${line}`).tasks[0].files).toEqual(files));

test.each([
  ["# Notes\n\nNothing to do.", /^plan\.md:1: this plan has no task/],
  ["## Task 1: A\n\nAfter: 7", /^plan\.md:3: "After:" names 7/],
  ["## Task 1: A\nAfter: 2\n## Task 2: B", /^plan\.md:2: .* cycle: 1 after 2 after 1\./],
  ["## Task 1: A\nAfter: 1", /^plan\.md:2: .* cycle/],
  ["## Task 1: A\n## Task 1: B", /^plan\.md:2: the id 1 is already taken by the task on line 1/],
  ["## Task 1: A\n```js\nnever closed\n## Task 2: B", /^plan\.md:2: .*never closed/],
  ["- [ ] A\n".repeat(2001), /^plan\.md:2001: .* at most 2000 tasks/],
])("a faulty plan is refused with its line (%#)", (text, message) => expect(() => read(text)).toThrow(message));

test("no text in a written plan can add, hide, finish or reorder a task", () => {
  const lines = [
    "### Task 9: X",
    "# Top",
    "```",
    "~~~",
    "<!--",
    "After: 9",
    "Files: x",
    "- [x] a",
    "- [ ] b",
    "---",
    "",
    "a",
    "    b",
  ];
  const text = fc.array(fc.constantFrom(...lines), { maxLength: 8 }).map((parts) => parts.join("\n"));
  const property = fc.property(text, text, (context, body) => {
    const tasks = [
      { id: "first", title: "One", body, files: ["src/**"], forbidden: ["src/old"], after: [] },
      { id: "2", title: "Two", body, files: [], forbidden: [], after: ["first"] },
    ];
    const plan = read(writePlan({ title: "Goal", context, acceptance: ["Works"], tasks }));
    expect(plan.acceptance).toEqual(["Works"]);
    expect(plan.tasks).toMatchObject(tasks.map(({ body, ...kept }) => ({ ...kept, status: "open" })));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

describe("a task's wording", () => {
  const wording = (text) => read(text).tasks.at(-1).wording;

  test.each([
    ["## Task 1: Add it\nMake  it\nwork.\n- [ ] a", "### Task 7 - Add it\r\n\r\nMake it work.\n\n1. [x] a\n\n---\n"],
    ["## Task 1: Add it\nText", "## Task 1: Add it\n\n- [x] Done\n\nText"],
    ["## Task 1\nAdd it", "## Task 2\nAdd it"],
    ["## Task 1: A\n## Task 2: B\nAfter: 1", "## Task 4: A\n## Task 5: B\n**After:** Task 4"],
    ["- [ ] T001 A\n- [ ] T002 [P] B (depends on T001)", "- [ ] T011 A\n- [x] T012 B (depends on T011)"],
    ["- [ ] 1.2 Add it", "* [x] 3. Add it"],
    ["## Task 1: A\n- [ ] **Step 1: Test**\n- [ ] 1.1 b", "## Task 2: A\n- [x] **Step 4: Test**\n- [ ] 2.1 b"],
    ["## Task 1: A\nPaso 1: a\n\nPaso 2: b", "## Task 1: A\nPaso 3: a\n\nPaso 4: b"],
  ])("is the same in %j and %j", (one, other) => expect(wording(one)).toBe(wording(other)));

  test.each([
    ["Retry 3 times", "Retry 4 times"],
    ["- 1.5 seconds at most", "- 2.5 seconds at most"],
    ["Node 18: drop it", "Node 20: drop it"],
    ["After: it is fast", "After: it is small"],
    ["```yaml\nafter: 5\n```", "```yaml\nafter: 6\n```"],
    ["```diff\n- a\n```", "```diff\n+ a\n```"],
  ])("differs between %j and %j", (one, other) =>
    expect(wording(`## Task 1: A\n${one}`)).not.toBe(wording(`## Task 1: A\n${other}`)),
  );
});

test("an open box that is no task and no criterion is named", () => {
  const text = `${PLAN.replace("- `report", "- [ ] `report")}- [x] Told the team\n`;
  expect(read(text).passedOver).toEqual([{ line: 19, text: "Tell the mailing list" }]);
});

describe("putting ticks back", () => {
  test("undoes any ticks, byte for byte, and redoes them", () => {
    const body = fc.constantFrom("", "\n", "\nText", "\n\nText\n", "\n- [ ] a\n- [~] a", "\n\n- [X] a\n- [ ] Done");
    const property = fc.property(
      fc.array(fc.tuple(body, fc.boolean()), { minLength: 1, maxLength: 4 }),
      fc.constantFrom("\n", "\r\n"),
      (tasks, ending) => {
        const plan = tasks.map(([text], at) => `## Task ${at}: Part ${"abcd"[at]}${text}`).join("\n");
        const earlier = plan.replaceAll("\n", ending);
        const ticked = tasks.reduce((text, [, isDone], at) => (isDone ? tickTask(text, `${at}`) : text), earlier);
        expect(withTicksOf(ticked, earlier)).toBe(earlier);
        expect(withTicksOf(earlier, ticked)).toBe(ticked);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test.each([
    ["a moved and a new box", "- [x] New\n- [x] B\n- [ ] A\n", "- [x] A\n- [ ] B", "- [ ] New\n- [ ] B\n- [x] A\n"],
    [
      "tasks of one title",
      "## Task 1: A\nb\n- [x] ok\n## Task 2: A\na\n- [x] ok",
      "## Task 1: A\na\n- [x] ok\n## Task 2: A\nb\n- [ ] ok",
      "## Task 1: A\nb\n- [ ] ok\n## Task 2: A\na\n- [x] ok",
    ],
    ["an edited task", "## Task 2: A\nnew\n- [ ] ok", "## Task 1: A\n- [x] ok", "## Task 2: A\nnew\n- [x] ok"],
    ["invalid plans", "## Task 1: A\n- [x] a\n## Task 1: B", "", "## Task 1: A\n- [ ] a\n## Task 1: B"],
  ])("goes by wording, with %s", (_, text, earlier, expected) => expect(withTicksOf(text, earlier)).toBe(expected));
});
