// A night in small: the real clients work through a plan, while the API fails and the engine is killed.
import fc from "fast-check";
import { expect, test } from "vitest";
import { repo } from "../support/sandbox.ts";
import { withClients } from "./support/clients.ts";

/** Chains of five tasks. */
function planOf(ids) {
  const chains = ids.length / 5;
  return `# The night\n\n${ids.map((id) => `### Task ${id}: Write note ${id}\nAfter: ${id > chains ? id - chains : "none"}\n`).join("\n")}`;
}

const FAULTS = [
  { status: 429, error: { type: "rate_limit_error", message: "Rate limit reached" }, headers: { "retry-after": "1" } },
  { status: 429, error: { type: "usage_limit_reached", message: "You have hit your usage limit. Try again in 2s." } },
  { status: 529, error: { type: "overloaded_error", message: "Overloaded" } },
  { status: 503, error: { message: "Service unavailable" } },
  { drop: true },
];

/** A worker takes two steps. The first leaves a file, and says whether an earlier worker had left it already. */
function stepsOf(id) {
  const first = `mkdir -p notes; if [ -e notes/${id}.txt ]; then echo FOUND; else echo begun > notes/${id}.txt; echo BEGUN $(date +%s%N); fi`;
  return [
    { shell: first },
    { shell: `grep -q ended notes/${id}.txt || echo ended >> notes/${id}.txt` },
    { text: "DONE" },
  ];
}

// opencode takes seconds to start, so its nights are shorter.
test.each([
  ["claude", "codex", 30, 1],
  ["codex", "claude", 30, 2],
  ["copilot", "opencode", 15, 3],
  ["opencode", "copilot", 15, 7],
])(
  "with %s working and %s reviewing %i tasks, every one lands once and no finished work is paid for twice",
  { timeout: 1_800_000 },
  async (executor, reviewer, count, seed) => {
    const ids = Array.from({ length: count }, (_, at) => `${at + 1}`);
    const project = repo({ "plan.md": planOf(ids) });
    const dice = fc.sample(fc.noBias(fc.nat(99)), { seed, numRuns: 5000 });
    const [begun, reviewed] = [new Set(), new Set()];
    const seen = { faults: 0, kills: 0, begunAgain: [], workedAfterReview: [], askedAfterLanding: [] };
    const landedIds = () =>
      [...project.git("log", "--branches", "--format=%b").matchAll(/^Domestique-Task: \S+ (\d+)/gm)].map(
        ([, id]) => id,
      );
    let engine = null;

    await withClients(project, ({ client, text, turn, results }) => {
      const id = /^# (?:Task|Review of task) (\d+)/m.exec(text)?.[1];
      const isReview = client === reviewer;
      if (landedIds().includes(id)) seen.askedAfterLanding.push(id);
      if (isReview) reviewed.add(id);
      else if (reviewed.has(id)) seen.workedAfterReview.push(id);
      // A client may send one turn twice, so each beginning has a mark of its own.
      const mark = !isReview && turn === 1 && /BEGUN (\d+)/.exec(results[0])?.[1];
      if (mark && begun.has(id) && !begun.has(`${id} ${mark}`)) seen.begunAgain.push(id);
      if (mark) begun.add(id).add(`${id} ${mark}`);

      const roll = dice.pop();
      if (roll < 4) {
        seen.kills += Number(engine.child.kill(roll < 3 ? "SIGKILL" : "SIGTERM"));
        return [0, 1, 2].map(() => ({ drop: true }));
      }
      if (roll >= 20)
        return isReview
          ? [{ answer: { evidence: "Read it.", findings: [], risks: [], verdict: "PASS" } }]
          : stepsOf(id);
      seen.faults++;
      return [0, 1, 2].map(() => FAULTS[roll % FAULTS.length]);
    });

    const flags = [
      "--executor",
      executor,
      "--reviewer",
      reviewer,
      "--backoff-sec",
      "0.2",
      "--check-command",
      "! grep -Ls ended notes/*.txt | grep .",
    ];
    let result = null;
    do {
      engine = project.start("domestique", ["run", "plan.md", "--json", ...flags]);
      result = await engine.done;
    } while (result.code === null || /^interrupted/.test(result.json?.stop_reason));

    expect(result.code, result.stderr).toBe(0);
    expect(landedIds().sort()).toEqual(ids.toSorted());
    expect(project.git("show", ...ids.map((id) => `domestique/plan:notes/${id}.txt`))).toBe(
      "begun\nended\n".repeat(count).trim(),
    );
    expect(result.json.slices.filter(({ attempts }) => attempts !== 1)).toEqual([]);
    expect(seen).toMatchObject({ begunAgain: [], workedAfterReview: [], askedAfterLanding: [] });
    expect(seen.faults).toBeGreaterThan(count / 3);
    expect(seen.kills).toBeGreaterThan(1);
    console.log(
      `${executor}: ${seen.faults} faults, ${seen.kills} kills, ${result.json.calls} calls for ${2 * count} needed`,
    );
  },
);
