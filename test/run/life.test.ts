// Feeds the life of a task random events, most of which do not fit its phase, as after a kill or a race.
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEvent, emptyState } from "../../src/engine/records/state.ts";
import { advance, isDone, newLife } from "../../src/engine/task/life.ts";

const LABEL = { id: "1", title: "One", hash: "v1" };
const work = fc.constantFrom("p", "q").map((patch) => ({ base: "b", commit: patch, paths: ["a"], patch }));
const findings = fc.constantFrom(
  [],
  [],
  [],
  [{ kind: "check-failed", summary: "red", command: "test" }],
  [{ kind: "refused", summary: "out of scope" }],
  [{ kind: "weakened-tests", summary: "skips" }],
);
const verdict = fc.constantFrom("PASS", "PASS", "FAIL").map((word) => ({ verdict: word, findings: [], risks: [] }));
const SETBACKS = ["setup", "agent", "question", "refused", "no-verdict", "clash"];

const EVENTS = {
  started: fc.constant({ base: "b" }),
  // A kill: the next invocation salvages a worker's files, or hands in the same work again.
  interrupted: fc.record({ work: fc.option(work, { nil: undefined }) }),
  built: fc.record({ work }),
  checked: fc.record({ work, evidence: findings.map((some) => ({ commit: "c", findings: some, checks: [] })) }),
  reviewed: fc.record({ verdict }),
  landed: fc.record({ sha: fc.constantFrom("x", "y") }),
  failed: fc.record({ work, setback: fc.constantFrom(...SETBACKS).map((kind) => ({ kind, reason: kind })) }),
  listed: fc.record({ hash: fc.constantFrom("v1", "v2"), isTicked: fc.boolean() }),
  lost: fc.constant({ commits: [] }),
  answered: fc.constant({ answer: "yes" }),
  ...Object.fromEntries(
    ["retried", "abandoned", "doubted", "reopened", "pardoned"].map((type) => [type, fc.constant({})]),
  ),
};
const FITTING = { ready: "started", working: "built", checking: "checked", reviewing: "reviewed", landing: "checked" };

/** Each step is an event of any type, or else the one that the phase calls for, so that tasks do get far. */
const steps = fc.array(
  fc.record({ type: fc.option(fc.constantFrom(...Object.keys(EVENTS)), { freq: 2 }), fields: fc.record(EVENTS) }),
  { maxLength: 60, size: "max" },
);
const rules = fc.record({
  attempts: fc.integer({ min: 1, max: 3 }),
  isReviewed: fc.boolean(),
  red: fc.constant([]),
  excused: fc.constant([]),
});

/** Each event with the life before and after it. */
function history(someSteps, someRules) {
  let life = newLife(LABEL);
  return someSteps.map(({ type: chosen, fields }) => {
    const type = chosen ?? (life.phase === "landing" && life.evidence ? "landed" : (FITTING[life.phase] ?? "retried"));
    const label = { ...LABEL, ...fields.listed };
    const event =
      type === "listed" ? { type, label, isEdited: label.hash !== life.label.hash } : { type, ...fields[type] };
    const before = life;
    life = advance(before, event, someRules);
    return { event, before, after: life };
  });
}

const holds = (property) => fc.assert(fc.property(steps, rules, property), { seed: 23, numRuns: 400 });
const isLanding = ({ event, before, after }) => event.type === "landed" && after !== before;

test("a task lands only on a passed check of its patch, and a PASS of that patch and text if it needs one", () => {
  let landings = 0;
  holds((someSteps, someRules) => {
    let [passed, approved] = [undefined, undefined];
    for (const step of history(someSteps, someRules)) {
      const { event, before, after } = step;
      if (event.type === "listed" && event.isEdited) passed = approved = undefined;
      if (after === before) continue;
      if (event.type === "built") passed = undefined;
      if (event.type === "checked")
        passed = event.evidence.findings.every(({ kind }) => kind === "weakened-tests") ? event : undefined;
      if (event.type === "reviewed") approved = event.verdict.verdict === "PASS" ? before.work?.patch : undefined;
      if (!isLanding(step)) continue;
      landings++;
      expect(passed?.work.patch, "the patch that was checked").toBe(before.work.patch);
      if (someRules.isReviewed || passed.evidence.findings.length > 0)
        expect(approved, "the patch that was approved").toBe(before.work.patch);
    }
  });
  expect(landings).toBeGreaterThan(200);
});

test("it lands again only after it was edited, reopened, lost, or found wanting by a stricter gate", () => {
  holds((someSteps, someRules) => {
    let hasLanded = false;
    for (const step of history(someSteps, someRules)) {
      if (isLanding(step)) expect(hasLanded, "it had landed already").toBe(false);
      const isReopening = step.event.isEdited || ["reopened", "lost", "doubted"].includes(step.event.type);
      hasLanded = isLanding(step) || (hasLanded && !isReopening);
    }
  });
});

test("a task that has to land again is spared a review only if it has had one", () => {
  const work = { base: "b", commit: "p", paths: ["a"], patch: "p" };
  const checked = { type: "checked", work, evidence: { commit: "c", findings: [], checks: [] } };
  const phaseAfter = (isReviewed) =>
    [{ type: "found", commits: [], landing: { checks: [], isReviewed } }, { type: "unlanded", work }, checked].reduce(
      (life, event) => advance(life, event, { attempts: 2, isReviewed: true }),
      newLife(LABEL),
    ).phase;
  expect([phaseAfter(true), phaseAfter(false)]).toEqual(["landing", "reviewing"]);
});

test("it is done only by landing, or by a tick that is not ours", () => {
  holds((someSteps, someRules) => {
    for (const { event, before, after } of history(someSteps, someRules)) {
      if (!isDone(after) || isDone(before)) continue;
      const isUsersTick = event.type === "listed" && event.label.isTicked && !before.hasStaleTick;
      const wasOnBranch = event.type === "abandoned" && before.landing !== undefined;
      expect(event.type === "landed" || isUsersTick || wasOnBranch, event.type).toBe(true);
    }
  });
});

test("no worker starts with the attempts used up, and a clash, a question or a kill uses none", () => {
  holds((someSteps, someRules) => {
    for (const { event, before, after } of history(someSteps, someRules)) {
      if (after.phase === "working") expect(after.failures).toBeLessThan(someRules.attempts);
      const isBlameless = event.type === "interrupted" || ["clash", "question"].includes(event.setback?.kind);
      if (isBlameless) expect(after.failures).toBe(before.failures);
    }
  });
});

test("the log gives the same life when it is read back after a kill at any point", () => {
  holds((someSteps, someRules) => {
    const state = emptyState();
    const replay = (event) => applyEvent(state, JSON.parse(JSON.stringify(event)), 0);
    replay({ type: "began", invocation: someRules, commands: state.commands });
    replay({ type: "listed", key: "1", label: LABEL });
    for (const { event, after } of history(someSteps, someRules)) {
      replay({ ...event, key: "1" });
      expect(JSON.stringify(state.tasks.get("1").life.phase)).toBe(JSON.stringify(after.phase));
    }
  });
});

const WORK = { base: "b", commit: "p", paths: ["a"], patch: "p" };
const checkedWith = (...found) => ({ type: "checked", work: WORK, evidence: { findings: found, checks: [] } });
const onceBuilt = (label, ...events) =>
  [{ type: "started", base: "b" }, { type: "built", work: WORK }, ...events].reduce(
    (life, event) => advance(life, event, { attempts: 2, isReviewed: true }),
    newLife(label),
  );

test("a hollow test goes straight to the reviewer if the task may not be retried", () => {
  const hollow = checkedWith({ kind: "hollow-test", summary: "it passes anyway", sendsBack: true });
  expect(onceBuilt(LABEL, hollow).phase).toBe("ready");
  expect(onceBuilt({ ...LABEL, noRetry: true }, hollow).phase).toBe("reviewing");
});

test("an approval does not cover a finding that needs consent and first appears after a rebase", () => {
  const told = { kind: "changed-expectation", summary: "it fails", test: "one" };
  const approved = [checkedWith(told), { type: "reviewed", verdict: { verdict: "PASS", findings: [] } }];
  expect(onceBuilt(LABEL, ...approved, checkedWith(told)).phase).toBe("landing");
  expect(onceBuilt(LABEL, ...approved, checkedWith(told, { ...told, test: "two" })).phase).toBe("reviewing");
});
