import { once } from "node:events";
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { MANIFEST } from "../../src/commands/update/release/manifest.ts";
import { loadPacks } from "../../src/packs/load.ts";
import { VERSION } from "../../src/platform/version.ts";
import { NODE_BUNDLE, PROJECT } from "../project.ts";
import { BINARY, type Contender, compare, peakMemory, type Row, runOnce, scratchFolder } from "./measure.ts";
import { chezmoi, emptyBinary, ruler } from "./peers.ts";

const BOTH: string[] = ["--platform", "both"];
/** "No slower", with room for the noise between two equal runs. */
const EQUAL = 1.1;

function repository(files: Record<string, string> = {}): string {
  const cwd = scratchFolder();
  for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
  runOnce({ command: ["git", "init", "-q"], cwd });
  return cwd;
}

function dom(name: string, cwd: string, ...args: string[]): Contender {
  return { name, command: [BINARY, ...args], cwd };
}

function installed(...args: string[]): string {
  const cwd = repository();
  runOnce(dom("install", cwd, ...BOTH, ...args));
  return cwd;
}

function gitStatus(cwd: string): Contender {
  return { name: "beside a normal install", command: ["git", "status", "--short"], cwd };
}

/** A run that finds `cwd` as it is now, every time. Only what an install touches is put back. */
function repeatable(name: string, cwd: string, ...args: string[]): Contender {
  const saved = scratchFolder();
  const touched = [".claude", ".codex", ".agents", ".git/info", ".git/hooks", ".git/domestique"];
  const paths = (folder: string): string[] => [...touched, ...new Bun.Glob("*").scanSync({ cwd: folder, dot: true })];
  const mirror = (from: string, to: string): void => {
    for (const path of paths(to)) rmSync(join(to, path), { recursive: true, force: true });
    for (const path of paths(from).filter((path) => existsSync(join(from, path)))) {
      cpSync(join(from, path), join(to, path), { recursive: true });
    }
  };
  mirror(cwd, saved);
  return { ...dom(name, cwd, ...args), prepare: () => mirror(saved, cwd) };
}

/** An install whose reviewer the user has edited at the top, and the next templates have changed at the bottom. */
function upgradeWithMerge(): Contender {
  const older = scratchFolder();
  cpSync(join(PROJECT, "templates"), older, { recursive: true });
  for (const path of new Bun.Glob("loop/**/reviewer.md").scanSync(older)) appendFileSync(join(older, path), "\nOld.\n");
  const cwd = repository();
  runOnce({ ...dom("install", cwd, ...BOTH), env: { DOMESTIQUE_TEMPLATES: older } });
  const reviewer = join(cwd, ".claude/agents/reviewer.md");
  writeFileSync(reviewer, readFileSync(reviewer, "utf8").replace("description: ", "description: Ours. "));
  if (!runOnce(dom("preview", cwd, "--dry-run", "--json")).stdout.includes('"merged"')) throw new Error("No merge.");
  return repeatable("upgrade", cwd);
}

function largeRepository(): string {
  const cwd = repository();
  for (let folder = 0; folder < 1000; folder++) {
    mkdirSync(join(cwd, `src/${folder}`), { recursive: true });
    for (let file = 0; file < 100; file++) writeFileSync(join(cwd, `src/${folder}/${file}.txt`), "text\n");
  }
  runOnce({ command: ["git", "add", "-A"], cwd });
  return cwd;
}

function withHostFiles(megabytes: number): Contender {
  const text = "Keep functions short, and say why in a comment.\n".padStart(50).repeat(megabytes * 20_000);
  return repeatable(`${megabytes} MB`, repository({ "CLAUDE.md": text, "AGENTS.md": text }), ...BOTH);
}

/** Answers every request with `body`, from another thread, since timing blocks this one. Returns its URL. */
async function serve(body: string): Promise<string> {
  const code = `const { parentPort, workerData } = require("node:worker_threads");
    const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(workerData) });
    parentPort.postMessage(server.url.href);`;
  const worker = new Worker(code, { eval: true, workerData: body });
  const [url] = await once(worker, "message");
  worker.unref();
  return url;
}

export async function suite(): Promise<Row[]> {
  const current = installed();
  const fresh = repeatable("fresh install", repository(), ...BOTH);
  const guest = repeatable("guest install", repository(), ...BOTH, "--guest");
  const noOp = dom("no-op", current);
  const peer = chezmoi(current);
  const rulerApply = ruler(readFileSync(join(current, "CLAUDE.md"), "utf8"));
  const floor = await emptyBinary();

  const release = scratchFolder();
  const manifest = JSON.stringify({ version: VERSION, sha256: {} });
  writeFileSync(join(release, MANIFEST), manifest);
  const update = (source: string): Contender => dom("update", current, "update", "--source", source);
  const packs = loadPacks(join(PROJECT, "templates")).flatMap(({ name, unavailable }) =>
    unavailable.normal ? [] : [name],
  );
  const everyPack = repeatable("every pack", repository(), ...BOTH, "--with", packs.join(","));
  const withEveryPack = repository();
  runOnce({ ...everyPack, cwd: withEveryPack, prepare: undefined });
  const large = largeRepository();
  const largeFresh = repeatable("large", large, ...BOTH);
  const largeGuest = repeatable("large", large, ...BOTH, "--guest");
  const [oneMegabyte, tenMegabytes] = [withHostFiles(1), withHostFiles(10)];
  const onNode = { ...fresh, command: ["node", join(NODE_BUNDLE, "main.js"), ...BOTH] };

  return [
    compare({ job: "Fresh install, both clients", ours: fresh, baseline: peer.fresh, atMost: 0.5 }),
    compare({ job: "Fresh install, both clients", ours: fresh, baseline: rulerApply, runs: 11 }),
    compare({ job: "No-op", ours: noOp, baseline: peer.noOp, atMost: 0.5 }),
    compare({ job: "No-op", ours: noOp, baseline: floor }),
    compare({ job: "No-op, read by commander", ours: dom("no-op", current, "install"), baseline: noOp }),
    compare({
      job: "`git status` beside a guest",
      ours: gitStatus(installed("--guest")),
      baseline: gitStatus(current),
    }),
    compare({ job: "Guest install", ours: guest, baseline: peer.fresh }),
    compare({ job: "Upgrade with a merge", ours: upgradeWithMerge(), baseline: fresh }),
    compare({ job: "Uninstall", ours: repeatable("uninstall", installed(), "--uninstall"), baseline: fresh }),
    compare({ job: "`status`", ours: dom("status", current, "status"), baseline: noOp, atMost: EQUAL }),
    compare({ job: "`--check`", ours: dom("check", current, "--check"), baseline: noOp, atMost: EQUAL }),
    compare({ job: "Up-to-date `update`, folder", ours: update(release), baseline: noOp, atMost: 2 }),
    compare({
      job: "Up-to-date `update`, loopback URL",
      ours: update(await serve(manifest)),
      baseline: noOp,
      atMost: 2,
    }),
    compare({
      job: `All ${packs.length} project packs`,
      ours: everyPack,
      baseline: chezmoi(withEveryPack).fresh,
      atMost: 1,
    }),
    compare({ job: "Fresh install among 100,000 files", ours: largeFresh, baseline: fresh, atMost: EQUAL }),
    compare({ job: "No-op among 100,000 files", ours: dom("large", large), baseline: noOp, atMost: EQUAL }),
    compare({ job: "Guest install among 100,000 files", ours: largeGuest, baseline: guest }),
    compare({ job: "Host files of 1 MB", ours: oneMegabyte, baseline: fresh, runs: 11 }),
    compare({ job: "Host files of 10 MB", ours: tenMegabytes, baseline: oneMegabyte, atMost: 10, runs: 11 }),
    compare({ job: "Fresh install, npm package", ours: onNode, baseline: rulerApply, runs: 11 }),
    peakMemory("Peak memory, fresh install", fresh, 60),
    peakMemory("Peak memory, among 100,000 files", largeFresh, 60),
    peakMemory("Peak memory, host files of 10 MB", tenMegabytes),
  ];
}
