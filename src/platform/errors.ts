export const Exit = {
  done: 0,
  failed: 1,
  usage: 2,
  conflict: 3,
  source: 4,
  pending: 5,
  findings: 6,
  /** A run stopped for now, and the same command goes on. */
  paused: 7,
} as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];

/** An error meant for a person: its message names the cause and the fix, and no stack is shown. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly exitCode: ExitCode = Exit.failed,
    /** The shell command that fixes it, for callers such as `doctor` that list fixes apart from messages. */
    readonly fix?: string,
  ) {
    super(message);
  }
}

/** An error that one command fixes, such as `fixableError("Nothing is installed.", "domestique")`. */
export function fixableError(cause: string, fix: string, exitCode: ExitCode = Exit.failed): UserError {
  return new UserError(`${cause} Run \`${fix}\`.`, exitCode, fix);
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The result of `action`, or undefined if it fails with one of these system error codes. */
export function ignoring<Result>(codes: string[], action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if (!codes.includes(errorCode(error) ?? "")) throw error;
    return undefined;
  }
}
