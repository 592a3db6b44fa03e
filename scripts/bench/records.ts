// What a person waits for after a run: `runs show`, the page, and a review of the branch.
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { findProgram } from "../../src/platform/programs.ts";
import { installPackage, PROJECT } from "../project.ts";
import { BINARY, type Contender, compare, peakMemory, type Row, runOnce, scratchFolder } from "./measure.ts";
import { instantReview } from "./review.ts";

const RUNS = 7;
const TOOLS: string = resolve(process.env.DOMESTIQUE_TOOLS || join(PROJECT, ".cache/tools"));
const RECORDS = ".git/domestique-runs/plan";
const CHANGES = "main..domestique/plan";

/** It edits a file of real code and adds another, and prints what a client would: 40 tool calls with their results. */
const WORKER = `file=$(sed -n "\${DOMESTIQUE_TASK}p" "$INPUTS/files"); mkdir -p added
  head -n 60 "$file" >"added/$DOMESTIQUE_TASK.ts"
  sed 's/const /let /' "$file" >edited && mv edited "$file"; cat "$INPUTS/transcript"; echo Done.`;

function transcript(): string {
  const call = { type: "tool_use", name: "Bash", input: { command: "npm test" } };
  const result = { type: "tool_result", content: "ok 1 - adds two numbers together\n".repeat(100) };
  const events = [
    { type: "assistant", message: { content: [{ type: "text", text: "Now the tests." }, call] } },
    { type: "user", message: { content: [result] } },
  ];
  return events
    .map((event) => `${JSON.stringify(event)}\n`)
    .join("")
    .repeat(40);
}

/** A copy of our own source, on which a run of that many tasks has finished. */
function afterRun(tasks: number): string {
  const [cwd, inputs] = [scratchFolder(), scratchFolder()];
  cpSync(join(PROJECT, "src"), join(cwd, "src"), { recursive: true });
  const files = readdirSync(join(cwd, "src"), { recursive: true, encoding: "utf8" })
    .filter((path) => /^(?!secrets).*\.ts$/.test(path))
    .sort();
  const slices = Array.from({ length: tasks }, (_, at) => ({ slice_id: at + 1, spec: `Rework ${files[at]}` }));
  const job = { arc_id: "plan", slices, worker_command: WORKER, reviewer_command: "echo PASS", check_command: "true" };
  writeFileSync(join(inputs, "files"), files.map((path) => `src/${path}\n`).join(""));
  writeFileSync(join(inputs, "transcript"), transcript());
  writeFileSync(join(inputs, "job.json"), JSON.stringify(job));
  runOnce({ command: ["sh", "-c", "git init -qb main && git add -A && git commit -qm first"], cwd });
  runOnce({ command: [BINARY, "run", join(inputs, "job.json")], cwd, env: { INPUTS: inputs } });
  return cwd;
}

/** From starting the browser to a picture of the first screen. */
function inBrowser(name: string, chromium: string, page: string): Contender {
  const flags = ["--headless", "--no-sandbox", `--screenshot=${join(scratchFolder(), "page.png")}`];
  return { name, command: [chromium, ...flags, page] };
}

function rowsFor(tasks: number): Row[] {
  const cwd = afterRun(tasks);
  const shell = (name: string, script: string): Contender => ({ name, command: ["sh", "-c", script], cwd });
  const show = (...flags: string[]): Contender => ({
    name: "runs show",
    command: [BINARY, "runs", "show", "plan", ...flags],
    cwd,
    env: { BROWSER: "true" },
  });
  const peer = join(installPackage("diff2html-cli", "5.2.15", join(TOOLS, "diff2html")), "bin/diff2html");
  const peersPage = join(scratchFolder(), "diff.html");
  const chromium = findProgram("chromium");
  const comparisons = [
    {
      job: "`runs show`",
      ours: show(),
      baseline: shell("git log and tail", `git log --stat ${CHANGES}; find ${RECORDS} -name '*.log' | xargs tail`),
    },
    {
      job: "Writing the page",
      ours: show("--open"),
      baseline: shell("diff2html", `git log -p --format= ${CHANGES} | node ${peer} -i stdin -F ${peersPage}`),
      atMost: 1,
    },
    ...(chromium
      ? [
          {
            job: "Opening the page in Chromium",
            ours: inBrowser("report.html", chromium, join(cwd, RECORDS, "report.html")),
            baseline: inBrowser("an empty page", chromium, "about:blank"),
            atMost: 2,
          },
        ]
      : []),
    { job: "`review` of the branch, with an instant model", ...instantReview(cwd, CHANGES) },
  ];
  return [
    ...comparisons.map((it) => compare({ ...it, job: `${it.job}, ${tasks} tasks`, runs: RUNS })),
    peakMemory(`Memory to write the page, ${tasks} tasks`, show("--open")),
  ];
}

export function suite(): Row[] {
  return [3, 200].flatMap(rowsFor);
}
