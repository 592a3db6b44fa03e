#!/usr/bin/env node
// Start-up is most of a run, so each branch loads only what it uses.
const args: string[] = process.argv.slice(2);

process.exitCode =
  args[0] === "hook" && args[1] !== "--help" && args[1] !== "-h"
    ? await (await import("./commands/hook/handler.ts")).runHook(args.slice(1))
    : await (await import("./commands/dispatch.ts")).dispatch(args);

export {};
