#!/usr/bin/env node
// Start-up is most of a run, so each branch loads only what it uses.
import { FORMAT_FLAG } from "./platform/version.ts";

const args: string[] = process.argv.slice(process.argv[2] === FORMAT_FLAG ? 3 : 2);

async function main([first, second = ""]: string[]): Promise<number> {
  if (first === "hook" && second !== "--help" && second !== "-h")
    return (await import("./commands/hook/handler.ts")).runHook(args.slice(1));
  if (first === "sandbox-relay") return (await import("./sandbox/public-network.ts")).relay(second);
  return (await import("./commands/dispatch.ts")).dispatch(args);
}

process.exitCode = await main(args);
