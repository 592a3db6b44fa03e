interface Reservation {
  paths: Set<string>;
  released: Promise<void>;
  release(): void;
}

/** While a task resolves a conflict, others that change its files wait. Otherwise it could lose the race every time. */
export class Reservations {
  private readonly byTask = new Map<string, Reservation>();

  has(id: string): boolean {
    return this.byTask.has(id);
  }

  /** Returns once no other task has reserved any of `paths`. A holder never waits, so there is no deadlock. */
  async waitFor(id: string, paths: string[], { reserve = false } = {}): Promise<void> {
    if (this.has(id)) return;
    const rival = (): Reservation | undefined =>
      [...this.byTask.values()].find((other) => paths.some((path) => other.paths.has(path)));
    for (let other = rival(); other; other = rival()) await other.released;
    if (!reserve) return;
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.byTask.set(id, { paths: new Set(paths), released, release });
  }

  release(id: string): void {
    this.byTask.get(id)?.release();
    this.byTask.delete(id);
  }
}
