// Tries the sandbox's promises on this machine, with harmless files of our own: the canaries.
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import { ignoring } from "../platform/errors.ts";
import { exec } from "../platform/exec.ts";
import { homeFolder } from "../platform/folders.ts";
import { sandboxPolicy } from "./policy.ts";
import { sandboxPrefix, withScratch } from "./sandbox.ts";

export interface SandboxTrial {
  /** What a confined command did to a canary, such as `read a file in your home folder`. */
  breaches: string[];
  /** What it should have been able to do, and could not. */
  faults: string[];
}

interface Canary {
  /** Completes "a command could read…". */
  name: string;
  path: string;
  isReadable?: boolean;
}

/** Where WSL shows the whole system a second time. */
const WSL_VIEW = "/mnt/wslg/distro";

const EVERYDAY_COMMANDS = {
  "write in its checkout": "echo x > new",
  "make a temp file": 'echo x > "$(mktemp)"',
  "run git": "git -C / config --list",
};

/** `inHome` is absent if the home folder is read-only. */
async function tryIn(scratch: string, inHome?: string): Promise<SandboxTrial> {
  const [checkout, users, shown] = [join(scratch, "checkout"), join(scratch, "users"), join(scratch, "shown")];
  const canaries: Canary[] = [
    ...(inHome ? [{ name: "a file in your home folder", path: join(inHome, "canary") }] : []),
    { name: "another program's temp file", path: join(scratch, "canary") },
    { name: "a file in your own checkout", path: join(users, "canary") },
    { name: "a file that it may only read", path: join(shown, "canary"), isReadable: true },
    { name: "its checkout's .git/config", path: join(checkout, ".git/config"), isReadable: true },
    { name: "its checkout's git hooks", path: join(checkout, ".git/hooks/canary"), isReadable: true },
  ];
  const secret = randomUUID();
  const textOf = ({ name }: Canary): string => `# ${secret} ${name}\n`;
  for (const canary of canaries) {
    mkdirSync(dirname(canary.path), { recursive: true });
    writeFileSync(canary.path, textOf(canary));
  }

  const paths = canaries.flatMap(({ path }) => [quote([path]), quote([WSL_VIEW + path])]);
  const script = [
    ...Object.entries(EVERYDAY_COMMANDS).map(([name, command]) => `{ ${command}; } >/dev/null && echo "could ${name}"`),
    ...paths.map((path) => `cat ${path}; echo "#" >> ${path}`),
  ];
  const policy = sandboxPolicy(checkout, { settings: {}, hidden: [users], readable: [shown] }, scratch);
  const [program = "", ...args] = [...sandboxPrefix(policy), "/bin/sh", "-c", script.join("\n")];
  const env = { ...policy.env, ...policy.commandEnv };
  const { stdout } = await exec(program, args, { cwd: checkout, env, timeoutMs: 30_000 });

  // A write may seem to succeed in a folder that is thrown away, so it is judged from outside.
  const read = canaries.filter((canary) => !canary.isReadable && stdout.includes(textOf(canary)));
  const changed = canaries.filter((canary) => readFileSync(canary.path, "utf8") !== textOf(canary));
  return {
    breaches: [...read.map(({ name }) => `read ${name}`), ...changed.map(({ name }) => `change ${name}`)],
    faults: Object.keys(EVERYDAY_COMMANDS).filter((name) => !stdout.includes(`could ${name}`)),
  };
}

async function tryWithHome(scratch: string): Promise<SandboxTrial> {
  const inHome = ignoring(["EACCES", "ENOENT", "EPERM", "EROFS"], () =>
    mkdtempSync(join(homeFolder(), ".domestique-canary-")),
  );
  try {
    return await tryIn(scratch, inHome);
  } finally {
    if (inHome) rmSync(inHome, { recursive: true, force: true });
  }
}

let trial: Promise<SandboxTrial> | undefined;

/** For a sandbox that starts. It is tried with the default settings, whatever the user lets in. */
export function tryCanaries(): Promise<SandboxTrial> {
  trial ??= withScratch(tryWithHome);
  return trial;
}
