const LARGE_JOB = 8000;

/**
 * Frees the garbage of a step that went through this many things. The runtime would wait until its heap had doubled,
 * which for a large collection is a third of the peak. A small job is over before that matters.
 */
export function freeMemoryAfter(count: number): void {
  if (count > LARGE_JOB && typeof Bun !== "undefined") Bun.gc(true);
}
