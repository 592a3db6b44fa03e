// What `domestique review` adds to the model's own time, and what the sandbox adds to a run.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY, type Contender, compare, type Row, runOnce, scratchFolder } from "./measure.ts";

const RUNS = 5;
const ANSWER = [{ type: "item.completed", item: { type: "agent_message", text: "PASS" } }, { type: "turn.completed" }];

/** A repo in which one file in twenty has changed. */
function project(files: number): string {
  const cwd = scratchFolder();
  const write = (at: number, text: string): void => {
    mkdirSync(join(cwd, `src/${at % 100}`), { recursive: true });
    writeFileSync(join(cwd, `src/${at % 100}/${at}.js`), text.repeat(50));
  };
  for (let at = 0; at < files; at++) write(at, `export const value = ${at};\n`);
  runOnce({ command: ["sh", "-c", "git init -q && git add -A && git commit -qm first"], cwd });
  for (let at = 0; at < files; at += 20) write(at, `export const other = ${at};\n`);
  return cwd;
}

/** A review of a range of commits, or else of the uncommitted change, by a model that answers at once. */
export function instantReview(cwd: string, range?: string): { ours: Contender; baseline: Contender } {
  const bin = scratchFolder();
  const events = ANSWER.map((event) => `echo '${JSON.stringify(event)}'`).join("\n");
  writeFileSync(join(bin, "codex"), `#!/bin/sh\n${events}\n`, { mode: 0o755 });
  const copyAndDiff = `copy=$(mktemp -d); git checkout-index -a --prefix="$copy/"; git diff ${range ?? "HEAD"}; rm -r "$copy"`;
  return {
    ours: {
      name: "review",
      command: [BINARY, "review", "--reviewer", "codex", ...(range ? ["--base", range] : [])],
      cwd,
      env: { PATH: `${bin}:${process.env.PATH}` },
    },
    baseline: { name: "git's copy and diff", command: ["sh", "-c", copyAndDiff], cwd },
  };
}

function reviewRow(files: number): Row {
  return compare({ job: `Review with an instant model, ${files} files`, ...instantReview(project(files)), runs: RUNS });
}

function checkedRun(sandbox: string): Contender {
  const [cwd, job] = [project(1), join(scratchFolder(), "job.json")];
  const slices = Array.from({ length: 12 }, (_, at) => ({
    slice_id: `t${at}`,
    spec: "Add a file",
    files_in_scope: [`t${at}`],
  }));
  let count = 0;
  const keys = { sandbox, slices, worker_command: "echo $$ > $DOMESTIQUE_TASK", check_command: "true" };
  const prepare = (): void => writeFileSync(job, JSON.stringify({ arc_id: `run-${count++}`, ...keys }));
  return { name: `--sandbox ${sandbox}`, command: [BINARY, "run", job], cwd, prepare };
}

export function suite(): Row[] {
  const confined = { job: "12 checked tasks in the sandbox", ours: checkedRun("on"), baseline: checkedRun("off") };
  return [reviewRow(100), reviewRow(10_000), compare({ ...confined, runs: RUNS })];
}
