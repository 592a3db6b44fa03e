import { resolve } from "node:path";
import { type FolderFiles, filesIn } from "./files.ts";
import { node } from "./node.ts";
import { python } from "./python.ts";
import { type StackFacts, scriptCommands } from "./stack.ts";

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
export const JUSTFILES = ["justfile", "Justfile", ".justfile"];

function taskRunner(stack: string, targets: string[]): StackFacts {
  const commands = scriptCommands(
    (name) => targets.includes(name),
    (name) => `${stack} ${name}`,
  );
  return { stack, ecosystem: "runner", ...commands };
}

function make(files: FolderFiles): StackFacts | undefined {
  const name = MAKEFILES.find((candidate) => files.has(candidate));
  if (!name) return undefined;
  const text = files.text(name).replace(/\\\r?\n/g, " ");
  // A rule, which neither `test := x` nor `test: X = 1` is.
  const rules = text.matchAll(/^(?!\t)([^:=#\r\n]+)::?(?![:=])(?![^=#;\r\n]*=)/gm);
  return taskRunner(
    "make",
    [...rules].flatMap((rule) => rule[1]?.split(/\s+/) ?? []),
  );
}

function just(files: FolderFiles): StackFacts | undefined {
  const name = JUSTFILES.find((candidate) => files.has(candidate));
  if (!name) return undefined;
  // A recipe that needs no argument: `test:`, `test *args:` or `test level="1":`, but not `test name:` or `test := 1`.
  const recipes = files
    .text(name)
    .matchAll(/^@?([\w-]+)(?: +(?:\*\$?[\w-]+|[+*$]*[\w-]+=(?:"[^"\n]*"|'[^'\n]*'|\w+)))* *:(?!=)/gm);
  return taskRunner(
    "just",
    [...recipes].map((recipe) => recipe[1] as string),
  );
}

function cargo(files: FolderFiles): StackFacts | undefined {
  if (!files.has("Cargo.toml")) return undefined;
  const isWorkspace = /^\[workspace[\].]/m.test(files.text("Cargo.toml"));
  const run = (command: string): string => `cargo ${command}${isWorkspace ? " --workspace" : ""}`;
  return {
    stack: "cargo",
    ecosystem: "cargo",
    install: { command: "cargo fetch", folder: files.path },
    ...{ build: run("build"), test: run("test"), lint: run("clippy"), typecheck: run("check") },
    // A run sees only what git tracks, and a tracked folder of that name is no cache.
    cache: files.has("target") ? undefined : "target",
    coversBelow: isWorkspace,
  };
}

function go(files: FolderFiles): StackFacts | undefined {
  if (!files.has("go.mod")) return undefined;
  return {
    stack: "go",
    ecosystem: "go",
    install: { command: "go mod download", folder: files.path },
    ...{ build: "go build ./...", test: "go test ./...", lint: "go vet ./..." },
  };
}

/** Each stack at the top of a folder. Those whose commands the project wrote itself come first. */
export function stacksIn(files: FolderFiles, plainPython = false): StackFacts[] {
  const found = [node(files), make(files), just(files), cargo(files), go(files), python(files, plainPython)];
  return found.filter((stack) => stack !== undefined);
}

export function detectFacts(folder: string): StackFacts[] {
  return stacksIn(filesIn(resolve(folder)));
}
