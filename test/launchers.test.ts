import { describe, expect, test, vi } from "vitest";
import { BINARY, folder, PROJECT } from "./support/sandbox.ts";

/** Runs the sources as Node 20 would, with no `execve`. */
const WITHOUT_EXECVE = [`${PROJECT}/node_modules/.bin/bun`, "--preload", "./no-execve.js", `${PROJECT}/src/main.ts`];

test.each([
  ["light", "sonnet"],
  ["heavy", "opus"],
  ["fable", "fable"],
])("%s starts Claude Code on %s", (name, model) => {
  expect(folder().program("claude", 'echo "$@"').dom(name).stdout).toBe(`--model ${model}\n`);
});

test("says so if Claude Code is missing", () => {
  const project = folder();
  const result = project.run(BINARY, ["light"], { env: { PATH: project.path } });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("`claude` is not on PATH") });
});

describe.each([
  ["the binary", [BINARY]],
  ["a runtime without execve", WITHOUT_EXECVE],
])("%s", (_, [program, ...before]) => {
  const withClaude = (script) => folder({ "no-execve.js": "process.execve = undefined;" }).program("claude", script);

  test("passes arguments, input and the exit code through", () => {
    const args = ["--help", "--version", "--json", "two words", "", "--", "$HOME", "light"];
    const result = withClaude("shift 2; printf '%s|' \"$@\"; cat; exit 7").run(program, [...before, "light", ...args], {
      input: "typed",
    });
    expect(result).toMatchObject({ code: 7, stdout: `${args.join("|")}|typed` });
  });

  test.each(["TERM", "INT"])("passes SIG%s through", async (signal) => {
    const project = withClaude(`trap 'echo caught; exit 9' ${signal}; echo ready; while :; do sleep 0.05; done`);
    const { child, printed, done } = project.start(program, [...before, "heavy"]);
    await vi.waitUntil(() => printed.stdout, { timeout: 60_000 });
    child.kill(`SIG${signal}`);
    expect(await done).toMatchObject({ code: 9, stdout: "ready\ncaught\n" });
  });
});
