import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { installPackage, PROJECT } from "../project.ts";
import { type Contender, runOnce, scratchFolder } from "./measure.ts";

const TOOLS: string = resolve(process.env.DOMESTIQUE_TOOLS || join(PROJECT, ".cache/tools"));

/** Takes everything out of a repository but `.git`. */
function emptyOut(repository: string): void {
  for (const name of readdirSync(repository)) {
    if (name !== ".git") rmSync(join(repository, name), { recursive: true });
  }
}

/** chezmoi applying the files that we put in `installed`. It is spared our base snapshots, and keeps its own state. */
export function chezmoi(installed: string): { fresh: Contender; noOp: Contender } {
  const prefix = join(TOOLS, "chezmoi");
  if (!existsSync(prefix)) {
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", "chezmoi=2.70.0"];
    execFileSync("micromamba", args, { stdio: ["ignore", 2, 2] });
  }
  const [source, destination, state] = [scratchFolder(), scratchFolder(), join(scratchFolder(), "state")];
  cpSync(installed, destination, { recursive: true, filter: (path) => !/\/\.(git|domestique)$/.test(path) });
  const program = [join(prefix, "bin/chezmoi"), "-S", source, "-D", destination, "--persistent-state", state];
  runOnce({ command: [...program, "add", ...readdirSync(destination)], cwd: destination });
  const noOp = { name: "chezmoi", command: [...program, "apply"] };
  const prepare = (): void => {
    emptyOut(destination);
    rmSync(state, { force: true });
  };
  return { fresh: { ...noOp, prepare }, noOp };
}

/** ruler writing one policy for both clients, which is less than we write. */
export function ruler(policy: string): Contender {
  const folder = installPackage("@intellectronica/ruler", "0.3.44", join(TOOLS, "ruler"));
  const cwd = scratchFolder();
  const prepare = (): void => {
    emptyOut(cwd);
    mkdirSync(join(cwd, ".ruler"));
    writeFileSync(join(cwd, ".ruler/AGENTS.md"), policy);
  };
  return {
    name: "ruler",
    command: [join(folder, "../../.bin/ruler"), "apply", "--agents", "claude,codex"],
    cwd,
    prepare,
  };
}

/** What any Bun binary costs. */
export async function emptyBinary(): Promise<Contender> {
  const folder = scratchFolder();
  const [entry, outfile] = [join(folder, "empty.js"), join(folder, "empty")];
  writeFileSync(entry, "");
  await Bun.build({ entrypoints: [entry], compile: { outfile }, bytecode: true });
  return { name: "empty binary", command: [outfile] };
}

/** The `skills` package copying a folder of skills for both clients. It needs Node 22, so it runs on Bun. */
export function skills(source: string): Contender {
  const folder = installPackage("skills", "1.7.4", join(TOOLS, "skills"));
  const add = ["add", source, "--skill", "*", "--agent", "claude-code", "codex", "--copy", "--yes"];
  return {
    name: "skills",
    command: [process.execPath, join(folder, "bin/cli.mjs"), ...add],
    env: { DO_NOT_TRACK: "1" },
  };
}
