// `domestique task`, on a small plan in a small repo and a large plan in a large one.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY, compare, type Row, runOnce, scratchFolder } from "./measure.ts";

const RUNS = 7;

/** A check that takes no time leaves only the bookkeeping. */
const WITH_TASK = `"$0" task next plan.md --once --check-command true && echo $$ >>work.txt &&
  "$0" task review && echo PASS | "$0" task done`;
/** The git commands of the manual-dispatch skill. Each would also cost a call to a model. */
const FINGERPRINT =
  "git status --porcelain=v2 --branch -uall | cksum; git ls-files -moz --exclude-standard | xargs -0 cksum | cksum";
const BY_HAND = `git status --short; echo $$ >>work.txt; git add work.txt; git write-tree; ${FINGERPRINT}; ${FINGERPRINT}
  git commit -qm task -- work.txt`;

function project(tasks: number, files: number): string {
  const cwd = scratchFolder();
  const sections = Array.from({ length: tasks }, (_, at) => `### Task ${at + 1}: Add a line\n\n- [ ] It is there\n`);
  writeFileSync(join(cwd, "plan.md"), `# Lines\n\n${sections.join("\n")}`);
  for (let at = 0; at < files; at++) {
    mkdirSync(join(cwd, `src/${at % 100}`), { recursive: true });
    writeFileSync(join(cwd, `src/${at % 100}/${at}.js`), `export const value = ${at};\n`);
  }
  runOnce({ command: ["sh", "-c", "git init -q && git add -A && git commit -qm first"], cwd });
  return cwd;
}

export function suite(): Row[] {
  const sizes = [
    { tasks: 20, files: 100 },
    { tasks: 1000, files: 10_000, atMost: 3.4 },
  ];
  return sizes.map(({ tasks, files, atMost }) =>
    compare({
      job: `One task's three calls, ${tasks} tasks and ${files} files`,
      ours: { name: "domestique task", command: ["sh", "-c", WITH_TASK, BINARY], cwd: project(tasks, files) },
      baseline: { name: "git by hand", command: ["sh", "-c", BY_HAND], cwd: project(tasks, files) },
      runs: RUNS,
      atMost,
    }),
  );
}
