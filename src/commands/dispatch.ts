import { Exit, errorCode, errorMessage, UserError } from "../platform/errors.ts";
import { printError, printJson } from "../platform/output.ts";
import { readPlainly } from "./install/options.ts";

async function run(args: string[]): Promise<number> {
  const install = readPlainly(args);
  if (install) return (await import("./install/install.ts")).install(install.paths, install.options);
  const status = args[0] === "status" && readPlainly(args.slice(1), ["json", "global"]);
  if (status) return (await import("./status/handler.ts")).status(status.paths, status.options);
  return (await import("./program.ts")).runProgram(args);
}

/** Runs a command line. This is the one place where an error becomes a message and an exit code. */
export async function dispatch(args: string[]): Promise<number> {
  try {
    return await run(args);
  } catch (error) {
    const expected = error instanceof UserError || errorCode(error) !== undefined;
    const exitCode = error instanceof UserError ? error.exitCode : Exit.failed;
    printError(`Error: ${expected || !(error instanceof Error) ? errorMessage(error) : error.stack}`);
    if (args.includes("--json")) printJson({ error: errorMessage(error), exitCode });
    return exitCode;
  }
}
