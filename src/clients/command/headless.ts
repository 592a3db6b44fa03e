import { exec } from "../../platform/exec.ts";
import { isOnPath } from "../../platform/programs.ts";
import type { HeadlessClient } from "../headless-client.ts";

/** A relative path may be something that only the checkout has, so it is not looked for. */
const FIRST_WORD = /^\s*(\/[\w./-]+|[\w-][\w.-]*)(?:\s+(?![\s(])|\s*$)/;

/** It reads the role and the brief on standard input. As the user's own program, it runs unconfined. */
export const commandHeadless: HeadlessClient = {
  repliesInText: true,
  sandboxed: false,
  loginCommand: "",

  async startProblem({ command = "" }) {
    const program = FIRST_WORD.exec(command)?.[1];
    if (!program || isOnPath(program)) return undefined;
    const { exitCode } = await exec("/bin/sh", ["-c", 'command -v "$1"', "sh", program]);
    return exitCode === 0
      ? undefined
      : `An agent's command starts with \`${program}\`, which is not found. Install it, or correct the command.`;
  },

  invocation: ({ command = "", role, brief }) => ({
    command: ["sh", "-c", command],
    input: `${role.trimEnd()}\n\n${brief}`,
  }),

  activity: () => [],

  result({ stdout, messages, exitCode }) {
    if (exitCode === 0) return { text: stdout };
    const said = (messages.length > 0 ? messages : stdout.split("\n")).slice(-3).join(" ").slice(-2000);
    // Its output may be a test's, so words such as "401" in it say nothing about an API.
    return { text: stdout, failure: { kind: "crash", message: `exited ${exitCode}: ${said || "no output"}` } };
  },
};
