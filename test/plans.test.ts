import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { planLinesIn } from "../src/engine/task/plan-lines.ts";
import { parsePlan } from "../src/trackers/markdown/parse.ts";
import { setTicks, withTicksOf } from "../src/trackers/markdown/ticks.ts";
import { writePlan } from "../src/trackers/markdown/write.ts";

const tickTask = (text, id) => setTicks(text, new Map([[id, true]]));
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

describe("plans in other shapes", () => {
  const titles = (text) => read(text).tasks.map(({ title }) => title);
  const steps = "- [ ] Write the failing test\n- [ ] Make it pass";
  const checks = "## Verification\n- [ ] The tests pass";
  const SHAPES = [
    ["phases and their checks", `# P\n## Phase 1: A\nText\n## Phase 2: B\nText\n${checks}`],
    ["phases and a checklist of any name", "## Fase 1: A\nText\n## Fase 2: B\nText\n## Pruebas\n- [ ] Pasan"],
    ["a numbered list and a checklist", "## Steps\n1. A\n```\ncode\n```\n2. B\n## Rollout checklist\n- [ ] Deploy"],
    ["a numbered list alone", "# P\n1. A\n2. B"],
    ["a numbered list that is partly ticked", "1. [x] A\n2. B"],
    ["numbered changes", `## Problems\n### 1. X\n### 2. Y\n## Changes\n### 1. A\nText\n### 2. B\nText\n${checks}`],
    ["a known word", `### Tarea 1: A\n${steps}\n### Tarea 2: B\n${steps}`],
    ["an unknown word", `### Tehtävä 1: A\n${steps}\n### Tehtävä 2: B\n${steps}`],
    ["an unknown word and no boxes", "### Tehtävä 1: A\nText\n### Tehtävä 2: B\nText"],
    ["no word", `### 1. A\n${steps}\n### 2. B\n${steps}`],
    ["Chinese numerals", `## 第一阶段：A\n${steps}\n## 第二阶段：B\n${steps}`],
    ["the number first", `## 1단계: A\n${steps}\n## 2단계: B\n${steps}`],
    ["letters", "## Phase A: A\nText\n## Phase B: B\nText"],
    ["bold lines", `**Task 1: A**\n${steps}\n\n**Task 2: B**\n${steps}`],
    ["numbered steps", "## Vaihe 1: A\n- [ ] 1. a\n- [ ] 2. b\n- [ ] 3. c\n## Vaihe 2: B\n- [ ] 1. a"],
    ["dotted steps", "## Vaihe 1: A\n- [ ] 1.1 a\n## Vaihe 2: B\n- [ ] 2.1 a"],
    ["tasks in phases", `## Fase 1\n### Tarea 1: A\n${steps}\n## Fase 2\n### Tarea 2: B\n${steps}`],
    ["subtasks that are not indented", "- [ ] 1. A\n- [ ] 1.1 a\n\n- [ ]* 1.2 b\n- [ ]* 2. B"],
    ["numbered boxes in groups", "## 1. Storage\n- [ ] 1.1 A\n## 2. Verification\n- [ ] 2.1 B"],
    [
      "boxes as headings",
      "## Phase 1\n- [ ] **Unit 1: A**\n\n**Verification:**\n- a\n\n- [ ] **Unit 2: B**\n## Phase 2",
    ],
    ["options above the boxes", "## Option 1: X\nText\n## Option 2: Y\nText\n## Backend\n- [ ] A\n- [ ] B"],
    ["numbered sections", "## 1. Goal\nText\n## 2. Tasks\n- [ ] A\n- [ ] B\n## 3. Out of scope\n- [ ] C"],
    [
      "criteria for each phase",
      "## Phase 1: A\nText\n## Phase 2: B\nText\n## Success criteria by phase\n### Phase 1\n- [ ] a\n### Phase 2\n- [ ] b",
    ],
    ["boxes in bold", "- **[ ] A**\n- **[ ]** B"],
    ["steps in bold", "## Phase 1: A\n1. **[x] a**\n## Phase 2: B\n1. [x] a\n2. **[ ] b** c\n3. **[ ]** d"],
    ["an id and a title apart", "# Task ID: 4\n\n**Title:** A\n\n# Task ID: 5\n\n**Title:** B"],
    ["criteria in groups", "## Tasks\n- [ ] A\n- [ ] B\n## Success criteria\n### Automated\n- [ ] Tests pass"],
  ];

  test.each(SHAPES)("the tasks are found with %s", (_, text) => expect(titles(text)).toEqual(["A", "B"]));

  test.each(SHAPES)("a tick changes only its task's status, and can be undone, with %s", (_, text) => {
    const before = read(text).tasks;
    for (const ticked of before) {
      const after = tickTask(text, ticked.id);
      const expected = before.map((it) => ({ wording: it.wording, status: it === ticked ? "done" : it.status }));
      expect(read(after).tasks).toMatchObject(expected);
      expect(withTicksOf(after, text)).toBe(text);
    }
  });

  test.each([
    ["# P\nText\n\n## Verification\n- [ ] It works", /^plan\.md:5: this plan has no task: this box is a check/],
    ["## Vaiheet\n1. A\n2. B\n## Tarkistus\n- [ ] C", /^plan\.md:2: .* or on line 5\. .* heading "Tasks"/],
    ["## Changes\nText\n## Testing\n- [ ] C", /^plan\.md:1: .* or on line 4\./],
    ["# P\n## 1. Overview\nText\n## 2. Design\nText", /^plan\.md:2: what is numbered here .* "### Task 1/],
    ["## Phase 1: A\n## Phase 2: B\n## Step 1: C\n## Step 2: D", /^plan\.md:1: .* or on line 3\./],
    ["## Feature 1\n### Step 1: A\n### Step 2: B\n## Feature 2\nText", /^plan\.md:1: .* or on line 2\./],
    ["## Phase 1: A ✅\nText\n## Phase 2: B\nText", /^plan\.md:1: .* may mean that it is done/],
    ["## Phase 1\n## Phase 2\n## Phase 3\n## Goals\n### Phase 1\n- [ ] a\n### Phase 2\n- [ ] b", /:1: .* on line 5\./],
    ["## Phase 1: A (COMPLETED - May)\n## Phase 2: B", /^plan\.md:1: .* may mean that it is done/],
    ["## Stage 1: A\nStatus: open\n## Stage 2: B\n**Status**: Complete", /^plan\.md:3: .* may mean that it is done/],
    ["## Phase 1: A\n## Phase 2: B\n```\n## Phase 3: C", /^plan\.md:3: .*never closed/],
    ["### Task 12: A\n\n## Steps\n1. Open it", /^plan\.md:3: this heading ends task 12/],
  ])("%j is refused with its line", (text, message) => expect(() => read(text)).toThrow(message));

  test("a pasted issue stays with its task, up to the next task or group", () => {
    const issue = "## Contexto\nIt fails.\n## Pasos\n- [ ] Open it";
    const plan = read(`# P\nGoal\n### Task 1: A\n${issue}\n## Later\n### Task 2: B\nText`);
    expect(plan).toMatchObject({ context: "Goal", tasks: [{ body: issue }, { body: "Text" }] });
  });

  test("so does one that starts with a sentence", () => {
    const issue = "It fails.\n## Contexto\nSince May.";
    expect(read(`# P\n## Tasks\n### Task 1: A\n${issue}\n### Task 2: B`).tasks[0].body).toBe(issue);
  });

  test("a heading among the criteria is no criterion", () => {
    const text = "## Task 1: A\nText\n## Success criteria\n### Automated\n- [ ] a\n### Manual\n- [ ] b";
    expect(read(text).acceptance).toEqual(["a", "b"]);
  });

  test("the text below a box that is used as a heading belongs to it", () => {
    const plan = read("- [ ] **Unit 1: A**\n\nFirst.\n\n- [ ] **Unit 2: B**\n\nSecond.\n\n## Notes\nMore.");
    expect(plan).toMatchObject({
      context: "## Notes\nMore.",
      tasks: [{ wording: "A First." }, { wording: "B Second." }],
    });
  });

  test("an optional box that was skipped in a finished task is named", () => {
    const plan = read("- [x] 1. A\n  - [ ]* 1.1 Add tests\n- [ ] 2. B");
    expect(ids(plan.ready)).toEqual(["2"]);
    expect(plan.passedOver).toEqual([{ line: 2, text: "1.1 Add tests" }]);
  });

  test.each(["-[ ] a", "- [] a", "[ ] a", "☐ a", "> - [ ] a", "#### [ ] a", "| a | [ ] |", "    - [ ] a"])(
    "a box typed as %j is named",
    (box) => expect(read(`# P\n\n${box}\n\n## Task 1: A`).passedOver).toMatchObject([{ line: 3 }]),
  );

  test("a mistyped box in a finished task is named, unless the whole task is marked done", () => {
    expect(read("## Task 1: A\n- [x] a\n-[ ] b").passedOver).toEqual([{ line: 3, text: "b" }]);
    expect(read(tickTask("## Task 1: A\n-[ ] b", "1")).passedOver).toEqual([]);
  });

  test("brackets in code and links are no boxes", () => {
    expect(read("[](a.md)\n\n`[ ]` is open\n```\n- [ ] a\n```\n## Task 1: A").passedOver).toEqual([]);
  });

  test("a number that is content stays in the title", () => {
    const written = ["1.5 GB is the limit", "HTTP 404: show a page", "Document it"];
    expect(titles(written.map((title) => `- [ ] ${title}`).join("\n"))).toEqual(written);
  });
});

test.each([
  ["Model: Opus.", { model: "opus" }],
  ["- **Model:** `openai/GPT-6.1`", { model: "openai/GPT-6.1" }],
  ["- **Model:** `Billing::User`", {}],
  ["Model: app/models/user.rb", {}],
  ["2. Verify:\u00a0`npm\u00a0test`", { verify: ["npm test"] }],
])("the line %j tells code %j", (line, told) => {
  expect(planLinesIn(line)).toEqual(told);
});
