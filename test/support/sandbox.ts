import { execFileSync, spawn, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";

export const PROJECT = resolve(import.meta.dirname, "../..");
export const BINARY = resolve(PROJECT, process.env.DOMESTIQUE_TEST_BINARY || "dist/domestique");

/** A folder in a scratch area that has its own HOME, TMPDIR and `bin` folder on PATH. */
export class Folder {
  constructor(path, scratch, env) {
    Object.assign(this, { path, scratch, env, home: env.HOME });
    fs.mkdirSync(path, { recursive: true });
  }

  /** Another folder in the same scratch area, such as `sub` or `../worktree`. */
  at(path) {
    return new Folder(this.join(path), this.scratch, this.env);
  }

  join(path) {
    return resolve(this.path, path);
  }

  write(files) {
    for (const [path, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(this.join(path)), { recursive: true });
      fs.writeFileSync(this.join(path), content);
    }
    return this;
  }

  read(path, encoding = "utf8") {
    return fs.readFileSync(this.join(path), encoding);
  }

  /** Replaces text, and fails if it is not there. */
  edit(path, from, to) {
    const before = this.read(path);
    const after = before.replace(from, to);
    if (after === before) throw new Error(`${from} is not in ${path}`);
    return this.write({ [path]: after });
  }

  append(path, text) {
    fs.appendFileSync(this.join(path), text);
    return this;
  }

  remove(path) {
    fs.rmSync(this.join(path), { recursive: true });
    return this;
  }

  link(path, target) {
    fs.mkdirSync(dirname(this.join(path)), { recursive: true });
    fs.symlinkSync(target, this.join(path));
    return this;
  }

  has(path) {
    return fs.lstatSync(this.join(path), { throwIfNoEntry: false }) !== undefined;
  }

  /** Every file, link and folder outside `.git`, with its mode and bytes. */
  tree(folder = "") {
    const tree = {};
    for (const entry of fs.readdirSync(this.join(folder), { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.name === ".git") continue;
      if (entry.isSymbolicLink()) tree[path] = `-> ${fs.readlinkSync(this.join(path))}`;
      else if (entry.isDirectory()) Object.assign(tree, { [`${path}/`]: "" }, this.tree(path));
      else tree[path] = `${fs.statSync(this.join(path)).mode.toString(8)} ${this.read(path, "latin1")}`;
    }
    return tree;
  }

  /** The paths in the tree that match a pattern. */
  find(pattern) {
    return Object.keys(this.tree()).filter((path) => pattern.test(path));
  }

  /** Puts a shell script on PATH. */
  program(name, script) {
    fs.writeFileSync(join(this.scratch, "bin", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return this;
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.path, env: this.env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  }

  commit(message = "change") {
    this.git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
    return this;
  }

  status() {
    return this.git("status", "--porcelain", "--untracked-files=all");
  }

  /** Runs a program here and waits for it. */
  run(program, args = [], { env, input = "" } = {}) {
    const options = { cwd: this.path, env: { ...this.env, ...env }, input, encoding: "utf8", maxBuffer: 2 ** 28 };
    const { status, stdout, stderr, error } = spawnSync(program, args, options);
    if (error && error.code !== "EPIPE") throw error;
    return outcome(status, stdout, stderr);
  }

  /** Starts a program here without blocking, so that a server in the test can answer it. Await `.done`. */
  start(program, args = [], { env, input = "" } = {}) {
    const child = spawn(program, args, { cwd: this.path, env: { ...this.env, ...env } });
    const printed = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        printed[stream] += text;
      });
    }
    child.stdin.on("error", () => {}).end(input);
    onTestFinished(() => void child.kill("SIGKILL"));
    const done = new Promise((finish, fail) => {
      child.on("error", fail).on("close", (code) => finish(outcome(code, printed.stdout, printed.stderr)));
    });
    return { child, printed, done };
  }

  /** Runs the compiled binary here. */
  dom(...args) {
    return this.run(BINARY, args);
  }
}

function outcome(code, stdout, stderr) {
  const result = { code, stdout, stderr, output: stdout + stderr };
  return Object.defineProperty(result, "json", {
    get: () => (/^\s*[[{]/.test(stdout) ? JSON.parse(stdout) : undefined),
  });
}

/** A plain folder holding `files`. It is deleted when the test ends. */
export function folder(files = {}) {
  const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "domestique-test-")));
  onTestFinished(() => fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
  for (const name of ["home", "tmp", "bin"]) fs.mkdirSync(join(scratch, name));
  fs.symlinkSync(BINARY, join(scratch, "bin/domestique"));
  fs.symlinkSync(process.execPath, join(scratch, "bin/node"));
  const env = {
    PATH: `${join(scratch, "bin")}:/usr/bin:/bin`,
    HOME: join(scratch, "home"),
    TMPDIR: join(scratch, "tmp"),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: "test",
    GIT_AUTHOR_EMAIL: "test@example.com",
    GIT_COMMITTER_NAME: "test",
    GIT_COMMITTER_EMAIL: "test@example.com",
  };
  return new Folder(join(scratch, "repo"), scratch, env).write(files);
}

/** A git repository on `main`, with `files` committed. */
export function repo(files = {}) {
  const created = folder(files);
  created.git("init", "-q", "-b", "main");
  return created.commit("first");
}

/** Runs a command on a terminal. Each of `answers` is a question to wait for, and the keys to type then. */
export function onTerminal(here, command, answers) {
  const child = spawn("script", ["-qec", `stty cols 200; ${command}`, "/dev/null"], {
    cwd: here.path,
    env: { ...here.env, NO_COLOR: "1" },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const waiting = [...answers];
  let stdout = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    stdout += text;
    if (waiting[0] && stdout.includes(waiting[0][0])) child.stdin.write(waiting.shift()[1]);
  });
  return new Promise((finish) => child.on("close", (code) => finish({ code, stdout })));
}
