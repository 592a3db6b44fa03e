// The gate: what code can find out about a change before a model judges it. It knows neither a run nor a session.
//
//     inspect ─▶ checks, by test ─▶ which tests ran ─▶ proof
//
// A finding that blocks ends it, so no code of a refused change is run. The proof's first runs may start beside the checks.
import { withoutObservation } from "../workspace/observed.ts";
import { describeResult, runChecks } from "./checks.ts";
import { findConcerns } from "./concerns.ts";
import type { Evidence, Found } from "./evidence.ts";
import { findingsThat } from "./evidence.ts";
import { inspectWork } from "./inspect.ts";
import { tryMutants } from "./mutants.ts";
import { newTestsOnOldCode, oldTestsOnNewCode, startProof, withInlineTestsApart } from "./proof.ts";
import { reachOf } from "./reach.ts";
import { signsIn } from "./signs.ts";
import type { FileChange, GateRequest, Subject } from "./subject.ts";
import { readChangedFiles } from "./subject.ts";
import type { TestLists } from "./test-runs.ts";
import { newTestsNotRun, skippedForVariables, stoppedTests, testListsOf } from "./test-runs.ts";

function blocks({ findings }: Found): boolean {
  return findingsThat("blocks", findings).length > 0;
}

function joined(...all: Found[]): Found {
  return {
    onOldCode: all.find((it) => it.onOldCode)?.onOldCode,
    findings: all.flatMap(({ findings }) => findings),
    notes: all.flatMap(({ notes = [] }) => notes),
  };
}

function proofKey({ work, task }: GateRequest): string {
  return `${work.patch} ${task.isRefactor}`;
}

/** From a red start, an experiment has to be run as the parent's check was, which is known only later. */
async function mayProveEarly(request: GateRequest): Promise<boolean> {
  const { testbed, proofs } = request;
  if (proofs?.has(proofKey(request)) || testbed.baseline.red.length > 0) return false;
  return (await testbed.mayOverlap?.()) ?? false;
}

export async function runGate(request: GateRequest): Promise<Evidence> {
  const { repo, task, work, commit, place } = request;
  const refused = await inspectWork(repo, task, work);
  if (refused.length > 0) return { commit, checks: [], findings: refused };

  const reading = readChangedFiles(request).then((files) => withInlineTestsApart({ ...request, files }));
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, ...(place.signal ? [place.signal] : [])]);
  const early = Promise.all([reading, mayProveEarly(request)])
    .then(([files, may]) => (may ? startProof({ ...request, files, place: { ...place, signal } }) : undefined))
    // The proof repeats a run that has no result, and then reports why.
    .catch(() => {});
  try {
    return await gather(request, reading);
  } finally {
    ended.abort();
    await early;
  }
}

async function gather(request: GateRequest, reading: Promise<FileChange[]>): Promise<Evidence> {
  const { repo, task, work, commit, testbed, proofs } = request;
  request.onStep?.("the checks");
  const [checked, concerns, files] = await Promise.all([
    runChecks({ ...request, parent: work.base, paths: work.paths, verify: task.verify }),
    testbed
      .commandsAt(work.base)
      .then((commands) => findConcerns(repo, { from: work.base, to: work.commit }, commands)),
    reading,
  ]);
  const notes = blocks(checked)
    ? []
    : checked.results.map((result) => describeResult(result, { isLint: !checked.tests.includes(result.command) }));
  const evidence = (...more: Found[]): Evidence => ({
    commit,
    checks: checked.results.map(withoutObservation),
    ...joined({ findings: [...checked.findings, ...concerns], notes }, ...more),
  });
  if (blocks(checked) || files.length === 0) return evidence();

  const subject: Subject = { ...request, checked, files };
  const lists = testListsOf(checked);
  const ran = {
    findings: [...(await stoppedTests(subject, lists)), ...(await skippedForVariables(subject, lists.now))],
  };
  if (blocks(ran)) return evidence(ran);

  const key = proofKey(request);
  const proof = proofs?.get(key) ?? prove(subject, lists);
  proofs?.set(key, proof);
  proof.catch(() => proofs?.delete(key));
  // Signs cost no run, and are read afresh, since a rebase moves the lines that they name.
  return evidence(ran, ...(await Promise.all([proof, signsIn(subject, lists)])));
}

async function prove(subject: Subject, lists: TestLists): Promise<Found> {
  const newTests = await newTestsOnOldCode(subject, lists);
  const oldTests = await oldTestsOnNewCode(subject, lists);
  const isShown = newTests.needChange === true;
  const notRun = await newTestsNotRun(subject, lists, isShown);
  const reach = await reachOf(subject, isShown);
  const isUnproved = newTests.onOldCode === "not shown";
  const unchecked = new Set(reach.findings.map(({ file }) => file));
  const mutants =
    subject.mutate || isUnproved
      ? await tryMutants(subject, unchecked, isUnproved ? lists.added : [])
      : { findings: [] };
  // Tests that never run pass on any code, and that is the thing to say.
  const isExplained = newTests.onOldCode === "pass" && (notRun.findings.length > 0 || notRun.areAllLeftOut);
  return joined(isExplained ? { findings: [] } : newTests, notRun, oldTests, reach, mutants);
}
