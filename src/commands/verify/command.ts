import type { Command } from "commander";

export function addVerifyCommand(program: Command): void {
  program
    .command("verify")
    .description("run the checks on a change, and show whether its tests mean something")
    .option("--base <ref>", "verify all that differs from this branch or commit")
    .option("--mutate", "also break the changed lines, to see whether a test notices")
    .option("--json", "print one JSON document")
    .action(async (flags) => {
      process.exitCode = await (await import("./handler.ts")).verify(flags);
    });
}
