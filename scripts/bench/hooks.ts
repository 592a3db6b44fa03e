import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Contender, compare, type Row, runOnce, scratchFolder } from "./measure.ts";
import { collection } from "./packs.ts";

const JOURNAL = "# Work\n\n## Live plan pointer\n\nnone\n\n## Next step for a fresh agent\n\nCarry on.\n";

function project(packs: string, journals: number): string {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "sessions"));
  for (let index = 0; index < journals; index++) {
    const day = new Date(Date.UTC(2020, 0, 1 + index)).toISOString().slice(0, 10);
    writeFileSync(join(cwd, `sessions/${day}-0900-work.md`), JOURNAL);
  }
  // Git rereads any file that is as new as its index, which is so only in a repo that was made a moment ago.
  const age = "find . -path ./.git -prune -o -type f -exec touch -t 202001010000 {} +";
  const script = `git init -q && domestique --with ${packs} && ${age} && git add -A && git commit -qm first`;
  runOnce({ command: ["sh", "-c", script], cwd });
  return cwd;
}

/** The hook as a client runs it: the command from the settings file, through a shell. */
function hook(cwd: string, event: string, fields: object = {}): Contender {
  const { command } = JSON.parse(readFileSync(join(cwd, ".claude/settings.json"), "utf8")).hooks[event][0].hooks[0];
  const input = JSON.stringify({ session_id: "bench", cwd, hook_event_name: event, ...fields });
  return { name: event, command: ["sh", "-c", command], cwd, input };
}

function emptyBinary(): Contender {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "empty.ts"), "");
  const flags = ["--compile", "--bytecode", "--trim", "--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"];
  runOnce({ command: [process.execPath, "build", ...flags, "empty.ts", "--outfile", "empty"], cwd });
  return { name: "empty binary through sh", command: ["sh", "-c", "./empty"], cwd };
}

function toolCalls(): Row[] {
  const cwd = project("guard,journal,lead,sprint,fleet", 2);
  runOnce({ command: ["domestique", "fleet", "on"], cwd });
  const baseline = emptyBinary();
  const reviewer = { agent_id: "a", agent_type: "reviewer" };
  const edit = { tool_name: "Edit", tool_input: { file_path: join(cwd, "app.js") } };
  const calls = {
    "Shell call, allowed": { tool_name: "Bash", tool_input: { command: "npm test && git status" } },
    "A subagent's push, denied": { tool_name: "Bash", tool_input: { command: "git -C . push" }, ...reviewer },
    "A reviewer's edit, denied": { ...edit, ...reviewer },
    "An edit in fleet mode, denied": edit,
    "A spawn off its pin, denied": { tool_name: "Agent", tool_input: { subagent_type: "reviewer", model: "haiku" } },
  };
  const row = (job: string, folder: string, call: object): Row =>
    compare({ job, ours: hook(folder, "PreToolUse", call), baseline, atMost: 2, runs: 101 });
  const large = project(`guard,git+file://${collection(5000)}`, 0);
  return [
    ...Object.entries(calls).map(([job, call]) => row(job, cwd, call)),
    row("Shell call, allowed, with a collection of 5,000 files", large, calls["Shell call, allowed"]),
  ];
}

function journalHooks(): Row[] {
  const [many, few] = [project("journal", 2000), project("journal", 2)];
  const forget = (cwd: string): void => rmSync(join(cwd, ".git/domestique/sessions"), { recursive: true, force: true });
  const jobs: Record<string, (cwd: string) => Contender> = {
    Start: (cwd) => ({ ...hook(cwd, "SessionStart"), prepare: () => forget(cwd) }),
    "Stop, nothing changed": (cwd) => hook(cwd, "Stop"),
    "Stop that reminds": (cwd) => ({
      ...hook(cwd, "Stop"),
      prepare(): void {
        forget(cwd);
        runOnce(hook(cwd, "SessionStart"));
        writeFileSync(join(cwd, "app.js"), String(Math.random()));
      },
    }),
  };
  return Object.entries(jobs).map(([job, at]) =>
    compare({
      job: `${job}, 2,000 journals`,
      ours: at(many),
      baseline: { ...at(few), name: "2 journals" },
      atMost: 1.2,
    }),
  );
}

export function suite(): Row[] {
  return [...toolCalls(), ...journalHooks()];
}
