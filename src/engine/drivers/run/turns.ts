// What tasks in flight take turns at: the slots for agents, and the files that one of them is resolving a conflict in.

/** Lets code wait until something that others change is as it needs. */
export class Changes {
  private readonly waiting: (() => void)[] = [];

  notify(): void {
    for (const wake of this.waiting.splice(0)) wake();
  }

  next(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  async until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    const wake = (): void => this.notify();
    signal.addEventListener("abort", wake);
    while (!signal.aborted && !condition()) await this.next();
    signal.removeEventListener("abort", wake);
    signal.throwIfAborted();
  }
}

/** One task's claim on a slot. Both calls do nothing if repeated. */
export interface Slot {
  hold(): Promise<void>;
  release(): void;
}

/** A semaphore for agents. A task gives up its slot in the merge queue, and comes before new tasks if it needs one again. */
export class Slots {
  private readonly waiting: (() => void)[] = [];

  /** Told whenever one becomes free. */
  readonly freed = new Changes();

  constructor(private free: number) {}

  get hasFree(): boolean {
    return this.free > 0;
  }

  forTask(): Slot {
    let held: Promise<void> | undefined;
    return {
      hold: () => {
        held ??= this.take();
        return held;
      },
      release: () => {
        void held?.then(() => this.give());
        held = undefined;
      },
    };
  }

  private async take(): Promise<void> {
    if (this.hasFree) this.free--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
  }

  private give(): void {
    const next = this.waiting.shift();
    if (next) next();
    else {
      this.free++;
      this.freed.notify();
    }
  }
}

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

  private rivalFor(paths: string[]): Reservation | undefined {
    return [...this.byTask.values()].find((other) => paths.some((path) => other.paths.has(path)));
  }

  blocks(id: string, paths: string[]): boolean {
    return !this.has(id) && this.rivalFor(paths) !== undefined;
  }

  /** Returns once no other task has reserved any of `paths`. A holder never waits, so there is no deadlock. */
  async waitFor(id: string, paths: string[], { reserve = false } = {}): Promise<void> {
    if (this.has(id)) return;
    for (let other = this.rivalFor(paths); other; other = this.rivalFor(paths)) await other.released;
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
