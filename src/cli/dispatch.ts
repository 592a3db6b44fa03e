import { Exit, errorCode, errorMessage, UserError } from "../system/errors.ts";
import { printError } from "../system/output.ts";
import { readPlainly } from "./install-options.ts";

/** Runs a command line. This is the one place where an error becomes a message and an exit code. */
export async function dispatch(args: string[]): Promise<number> {
  try {
    const plain = readPlainly(args);
    if (plain) return await (await import("./install.ts")).install(plain.folder, plain.options);
    return await (await import("./program.ts")).runProgram(args);
  } catch (error) {
    const expected = error instanceof UserError || errorCode(error) !== undefined;
    printError(`Error: ${expected || !(error instanceof Error) ? errorMessage(error) : error.stack}`);
    return error instanceof UserError ? error.exitCode : Exit.failed;
  }
}
