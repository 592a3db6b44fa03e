#!/usr/bin/env node
// Start-up is most of a run, so each branch loads only what it uses.
import { FORMAT_FLAG } from "./platform/version.ts";

const args: string[] = process.argv.slice(process.argv[2] === FORMAT_FLAG ? 3 : 2);

process.exitCode =
  args[0] === "hook" && args[1] !== "--help" && args[1] !== "-h"
    ? await (await import("./commands/hook/handler.ts")).runHook(args.slice(1))
    : await (await import("./commands/dispatch.ts")).dispatch(args);
