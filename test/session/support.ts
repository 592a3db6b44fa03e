import { expect } from "vitest";
import { BINARY, repo } from "../support/sandbox.ts";

export const PLAN = `# Greetings

Say hello in two languages.

## Acceptance

- Both greetings exist.

### Task 1: Greet in English

Write en.txt.

- [ ] en.txt says hello

### Task 2: Greet in French

- [ ] fr.txt says bonjour
`;

/** A repo with a committed plan, whose tests fail while a file named `broken` exists. */
export function planned(files = {}) {
  const config = "check_command: echo checking; test ! -e broken\n";
  return repo({ "plan.md": PLAN, ".domestique/config.yaml": config, ...files });
}

/** Runs `domestique task …`, which must end with this exit code. */
export function task(project, args, { code = 0, input = "" } = {}) {
  const result = project.run(BINARY, ["task", ...args.split(" ")], { input });
  expect(result.code, result.output).toBe(code);
  return result;
}

export const pass = (project, flags = "") => task(project, `done ${flags}`.trim(), { input: "PASS\n" });

export const briefOf = (project, { stdout }) => project.read(/Your brief is in the file (.*)/.exec(stdout)[1]);

/** Does the worker's part of the task in flight, and takes it through a review that passes. */
export function complete(project, files) {
  project.write(files);
  task(project, "review");
  return pass(project);
}

export const committed = (project) => project.git("show", "--format=", "--name-only", "HEAD").split("\n");
