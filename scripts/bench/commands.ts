// Every everyday command, through the binary and the npm package, on an input and one ten times its size.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { NODE_BUNDLE } from "../project.ts";
import { BINARY, type Contender, type Row, runOnce, scratchFolder, timeInterleaved } from "./measure.ts";

const PROSE: string = Array.from({ length: 60 }, (_, line) => `Rule ${line}: say what changed, and why.\n`).join("");
const GROWTH = 10;
const PASS = { type: "item.completed", item: { type: "agent_message", text: '{"verdict":"PASS"}' } };
const INSTANT_CODEX: string = `#!/bin/sh\ncat >/dev/null\necho '${JSON.stringify(PASS)}'\necho '{"type":"turn.completed"}'\n`;

function write(folder: string, path: string, text: string): void {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}

/** A committed install with a team's pack of `size` roles, and as many changed files and slices. */
function project(size: number): string {
  const cwd = scratchFolder();
  const names = Array.from({ length: size }, (_, index) => `part-${index}`);
  write(cwd, "team/pack.yaml", "description: Ours\n");
  for (const name of names)
    write(cwd, `team/roles/${name}.md`, `---\ndescription: ${name}\naccess: read\n---\n${PROSE}`);
  const slices = names.map((name) => ({ slice_id: name, spec: PROSE, files_in_scope: [`${name}/**`] }));
  write(cwd, "job.json", JSON.stringify({ arc_id: "arc", worker_command: "true", slices }));
  runOnce({ command: ["git", "init", "-q"], cwd });
  runOnce({ command: [BINARY, "--platform", "both", "--with", "fleet,./team"], cwd });
  runOnce({ command: ["sh", "-c", "git add -A && git commit -qm first"], cwd });
  for (const name of names) write(cwd, `${name}/new.txt`, PROSE);
  return cwd;
}

type Job = Pick<Contender, "exitCode"> & { args: string[]; prepare?: (cwd: string) => void };

function raiseConflict(cwd: string): void {
  const [agent, source] = [".claude/agents/part-0.md", "team/roles/part-0.md"];
  runOnce({ command: ["git", "checkout", "-q", "."], cwd });
  for (const path of [agent, source]) write(cwd, path, readFileSync(join(cwd, path), "utf8").replace("Rule 0", path));
  runOnce({ command: [BINARY], cwd, exitCode: 3 });
}

const reinstall = (cwd: string): void =>
  void runOnce({ command: [BINARY, "--platform", "both", "--with", "./team"], cwd });

const JOBS: Record<string, Job> = {
  "No-op": { args: [] },
  "`status`": { args: ["status"] },
  "`--check --diff`": { args: ["--check", "--diff"] },
  "`doctor`, no client": { args: ["doctor"], exitCode: 1 },
  "`models`": { args: ["models"] },
  "`models set`": { args: ["models", "set", "claude.part-0", "opus"] },
  "`print`": { args: ["print", "./team"] },
  "`plugin`": {
    args: ["plugin", "--out", "plugin", "--with", "./team"],
    prepare: (cwd) => rmSync(join(cwd, "plugin"), { recursive: true, force: true }),
  },
  "`run --dry-run`": { args: ["run", "job.json", "--dry-run"] },
  "`review`, instant reviewer": { args: ["review"] },
  "`resolve`": { args: ["resolve", ".claude/agents/part-0.md", "--theirs"], prepare: raiseConflict },
  "`--uninstall`": { args: ["--uninstall"], prepare: reinstall },
  "`undo`": {
    args: ["undo"],
    prepare(cwd) {
      reinstall(cwd);
      runOnce({ command: [BINARY, "--uninstall"], cwd });
    },
  },
};

export function suite(): Row[] {
  const projects = [project(10), project(10 * GROWTH)];
  const node = Bun.which("node") ?? "node";
  const reviewer = scratchFolder();
  writeFileSync(join(reviewer, "codex"), INSTANT_CODEX, { mode: 0o755 });
  return Object.entries(JOBS).map(([job, { args, exitCode, prepare }]) => {
    // The machine's own clients stay off PATH.
    const env = { PATH: `${args[0] === "review" ? `${reviewer}:` : ""}/usr/bin:/bin` };
    const contenders = [[BINARY], [node, join(NODE_BUNDLE, "main.js")]].flatMap((program) =>
      projects.map((cwd) => ({
        name: job,
        command: [...program, ...args],
        cwd,
        env,
        exitCode,
        prepare: () => prepare?.(cwd),
      })),
    );
    const [small = 0, large = 0, smallOnNode = 0, largeOnNode = 0] = timeInterleaved(contenders, 7);
    const growth = Math.max(large / small, largeOnNode / smallOnNode);
    return {
      job: `${job}, 10 and 100 parts`,
      ours: `${small.toFixed(0)} and ${large.toFixed(0)} ms`,
      baseline: `npm package: ${smallOnNode.toFixed(0)} and ${largeOnNode.toFixed(0)} ms`,
      ratio: growth.toFixed(2),
      target: `≤ ${GROWTH}`,
      met: growth <= GROWTH,
    };
  });
}
