export const Exit = { done: 0, failed: 1, usage: 2, conflict: 3, source: 4, pending: 5, findings: 6 } as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];

/** An error meant for a person: its message names the cause and the fix, and no stack is shown. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly exitCode: ExitCode = Exit.failed,
  ) {
    super(message);
  }
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
