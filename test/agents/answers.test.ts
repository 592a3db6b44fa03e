import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { jsonAnswer } from "../../src/agents/answer.ts";
import { describeFinding, readVerdict } from "../../src/agents/verdict.ts";
import { readWorkerReply } from "../../src/agents/worker-reply.ts";

const fenced = (text, language = "json") => `\`\`\`${language}\n${text}\n\`\`\``;
const PASS = '{"verdict":"PASS","findings":[]}';

describe("a verdict", () => {
  test.each([
    PASS,
    `\ufeff${PASS}\r\n`,
    fenced(PASS),
    `I ran the tests.\n\n${fenced(PASS, "")}\n\nThat is all.`,
    `The function { return 1 } is fine.\n${JSON.stringify({ evidence: 'a "}" b', verdict: "PASS" }, null, 2)}`,
    '{"Verdict":"pass","findings":["None."],"risks":["Slow on big input"]}',
    "PASS",
    "\ufeffpass\r\n",
    "**PASS**",
    "`PASS`",
    "✅ PASS",
    "PASS: every criterion is met.",
    fenced("PASS", ""),
    "## Verdict\n\nPASS",
    "All criteria are met.\n\n**Verdict:** PASS",
    "All criteria are met.\n\n**Verdict**: `PASS`.",
    "PASS\n\n- **Criteria:** met\n- **Checks:** `npm test`, 0 failed\n- **Findings:** none\n- **Risks:** no test of reverse",
    "PASS\n\n## Findings\n\nNo blocking issues found.\n\n## Risks\n\n- Slow",
    `PASS\n\nBefore the change the new test failed:\n${fenced("FAIL", "")}`,
  ])("%j is a PASS", (reply) => {
    expect(readVerdict(reply).answer).toMatchObject({ verdict: "PASS", findings: [] });
  });

  test.each([
    [
      '{"verdict":"NEEDS_WORK","findings":[{"summary":"Off by one","file":"a.js","line":"12-14"}]}',
      "NEEDS-WORK",
      ["a.js:12: Off by one"],
    ],
    [
      '{"verdict":"fail","findings":["src/a.js:3: Off by one","No test"]}',
      "FAIL",
      ["src/a.js:3: Off by one", "No test"],
    ],
    ['{"verdict":"FAIL","evidence":"npm test exits 1"}', "FAIL", ["npm test exits 1"]],
    ['{"verdict":"PASS","findings":[{"summary":"Empty input crashes"}]}', "NEEDS-WORK", ["Empty input crashes"]],
    ["PASS\n\nFindings:\n- Empty input crashes", "NEEDS-WORK", ["Empty input crashes"]],
    ["PASS\n\nFindings: None, but empty input crashes", "NEEDS-WORK", ["None, but empty input crashes"]],
    ["FAIL: the flag is ignored", "FAIL", ["the flag is ignored"]],
    ["Needs work\n\n1. No test\n2. `a.js:4` is slow", "NEEDS-WORK", ["No test", "a.js:4: is slow"]],
    [
      "NEEDS-WORK\n- **Checks:** fine\n- **Findings:**\n  - `a.js:4`: Off\n    by one\n- **Risks:** none",
      "NEEDS-WORK",
      ["a.js:4: Off by one"],
    ],
    ["Findings:\n- No test\n\nVerdict: FAIL", "FAIL", ["No test"]],
  ])("%j is %s", (reply, verdict, findings) => {
    const { answer } = readVerdict(reply);
    expect(answer.verdict).toBe(verdict);
    expect(answer.findings.map(describeFinding)).toEqual(findings);
  });

  test.each([
    "",
    "Looks good to me.",
    "The tests pass.",
    "I cannot give a PASS.",
    "PASS src/a.test.js\nTests: 3 passed",
    "Criteria:\n- Flag: PASS\n- PASS",
    "PASS, once the test is added",
    "PASS (but I could not run the tests)",
    "PASS?",
    "PASS with reservations",
    "Verdict: PASS | FAIL",
    "PASS\n\nOn reflection:\n\nVerdict: PASS with major reservations",
    "PASS\n\nFinal verdict: this must not land",
    `${PASS}\n\nActually, FAIL: it drops rows.`,
    `FAIL\n${PASS}`,
    `{"verdict":"FAIL","findings":[{"summary":"cut off\n${PASS}`,
    '{"verdict":"PASS|FAIL"}',
    '{"verdict":true}',
    `{"example":${PASS}}`,
    `{"evidence": "it printed", "output": ${PASS}, "verd`,
    "> PASS",
    "FAIL",
    '{"verdict":"FAIL","findings":[]}',
  ])("%j is no PASS", (reply) => {
    expect(readVerdict(reply).answer?.verdict).not.toBe("PASS");
  });

  test("no text around a rejection makes it a PASS", () => {
    const noise = fc.array(fc.constantFrom(PASS, "PASS", "```", "Verdict: PASS", "{", '"', "}", "text"));
    const rejection = '{"verdict":"FAIL","findings":["Wrong"]}';
    const property = fc.property(noise, noise, (before, after) => {
      expect(readVerdict([...before, rejection, ...after].join("\n")).answer?.verdict).not.toBe("PASS");
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

test("a plan is found in a fence, after a sentence", () => {
  const format = jsonAnswer(z.object({ tasks: z.array(z.string()) }));
  expect(format.read(`Here is the plan:\n${fenced('{"tasks":["a"]}')}\nUse {"x":1}.`).answer).toEqual({ tasks: ["a"] });
  expect(format.read('{"tasks":3}').problem).toMatch(/expected array.*tasks/);
});

describe("a worker's reply", () => {
  test.each([
    "",
    "DONE\nAdded the flag.",
    "**Status:** DONE",
    "NEEDS-DECISION: No decision needed.",
    "NEEDS-DECISION: none - the task was clear",
    "Added it.\nFOLLOW-UP: None noticed.",
    "Blocked requests are now retried.",
    "Status codes are now mapped.",
    "DONE\nStatus: 404 is returned for unknown ids",
    "DONE\nStatus: pending is now the default of new orders",
    "Added it. Would you like me to document it too?",
    `DONE\n${fenced("NEEDS-DECISION: from a log", "")}`,
  ])("%j is done, with no follow-up", (reply) => {
    expect(readWorkerReply(reply)).toMatchObject({ status: "done", followUps: [] });
  });

  test.each([
    [
      "NEEDS-DECISION: Which of these?\n1. Keep it\n2. Drop it",
      "needs_decision",
      "Which of these?\n1. Keep it\n2. Drop it",
    ],
    ["- **Status:** NEEDS-DECISION (tabs or spaces?)\n- **Files:** none", "needs_decision", "(tabs or spaces?)"],
    [
      "NEEDS-DECISION: None of the three APIs exists. Which one?",
      "needs_decision",
      "None of the three APIs exists. Which one?",
    ],
    ["I could not finish. A or B?", "needs_decision", "I could not finish. A or B?"],
    ["Status: PARTIAL, the parser is missing", "blocked", "PARTIAL, the parser is missing"],
    ["I did not implement the parser.", "blocked", "I did not implement the parser."],
    ["BLOCKED: no network", "blocked", "BLOCKED: no network"],
    ["I wasn’t able to complete the migration.", "blocked", "I wasn’t able to complete the migration."],
  ])("%j is not done", (reply, status, reason) => {
    expect(readWorkerReply(reply)).toMatchObject({ status, reason });
  });

  test("finished work may say what it left out", () => {
    expect(readWorkerReply("Added the parser.\nI did not implement caching.").status).toBe("done");
  });

  test.each([
    "DONE\nFOLLOW-UP: Cache it\nFOLLOW-UP: Log `errors`",
    "DONE\n1. FOLLOW-UP: Cache it\n2. **Follow-up:** Log `errors`",
    "DONE\n\nFOLLOW-UP:\n- Cache it\n- Log `errors`\n\nThanks.",
    "DONE\n**Side work:** Cache it\n## Follow-ups\n* Log `errors`",
  ])("%j has two follow-ups", (reply) => {
    expect(readWorkerReply(reply).followUps).toEqual(["Cache it", "Log `errors`"]);
  });

  test("has its account apart, and nothing that it echoed from the prompt", () => {
    const prompt = "NEEDS-DECISION: your question";
    const reply = readWorkerReply(`${prompt}\nDONE. Added the flag.\nFOLLOW-UP: Cache it`, prompt);
    expect(reply).toEqual({ status: "done", summary: "Added the flag.", followUps: ["Cache it"] });
  });
});
