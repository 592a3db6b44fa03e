#!/usr/bin/env node
// Start-up is most of a run, so each branch loads only what it uses.
const args: string[] = process.argv.slice(2);

process.exitCode = await (await import("./cli/dispatch.ts")).dispatch(args);

export {};
