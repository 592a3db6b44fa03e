/** One task's claim on a slot. Both calls do nothing if repeated. */
export interface Slot {
  hold(): Promise<void>;
  release(): void;
}

/** A semaphore for agents. A task gives up its slot in the merge queue, and comes before new tasks if it needs one again. */
export class Slots {
  private readonly waiting: (() => void)[] = [];

  constructor(
    private free: number,
    private readonly onFree: () => void,
  ) {}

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
      this.onFree();
    }
  }
}
