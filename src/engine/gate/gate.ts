// The gate: what code can find out about a change before a model judges it. It knows neither a run nor a session.
import type { Repository } from "../../git/repository.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import type { Work } from "../git/work.ts";
import type { CommandResult } from "../workspace/command.ts";
import { describeFailure, explainFailure } from "../workspace/command.ts";
import { findConcerns } from "./concerns.ts";
import type { Evidence, Finding } from "./evidence.ts";
import { findingsThat } from "./evidence.ts";
import { inspectWork } from "./inspect.ts";
import type { Bounds } from "./scope.ts";

export interface GateRequest {
  repo: Repository;
  bounds: Bounds;
  work: Work;
  /** The commit that would land: the work, and perhaps a tick in the plan. */
  commit: string;
  commands: ProjectCommands;
  /** Runs the project's checks and lints on exactly the tree of `commit`. */
  runChecks(): Promise<CommandResult[]>;
}

type Stage = (request: GateRequest) => Promise<Pick<Evidence, "findings"> & Partial<Evidence>>;

const inspection: Stage = async ({ repo, bounds, work }) => ({ findings: await inspectWork(repo, bounds, work) });

const weakening: Stage = async ({ repo, work, commands }) => {
  const concerns = await findConcerns(repo, { from: work.base, to: work.commit }, commands);
  return { findings: concerns.map((summary) => ({ kind: "weakened-tests", summary })) };
};

const checking: Stage = async ({ runChecks }) => {
  const checks = await runChecks();
  return { checks, findings: failedChecks(checks) };
};

/** The stages of a row run side by side. A refusal ends the gate, so no code of a refused change is run. */
const STAGES: Stage[][] = [[inspection], [checking, weakening]];

export async function runGate(request: GateRequest): Promise<Evidence> {
  let evidence: Evidence = { commit: request.commit, findings: [], checks: [] };
  for (const row of STAGES) {
    for (const found of await Promise.all(row.map((stage) => stage(request))))
      evidence = { ...evidence, ...found, findings: [...evidence.findings, ...found.findings] };
    if (findingsThat("blocks", evidence.findings).length > 0) break;
  }
  return evidence;
}

export function failedChecks(checks: CommandResult[]): Finding[] {
  return checks
    .filter(({ passed }) => !passed)
    .map((failed) => ({
      kind: "check-failed",
      summary: `check failed: ${describeFailure(failed)}`,
      detail: explainFailure(failed),
      command: failed.command,
    }));
}
