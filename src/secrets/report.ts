import { printable } from "../platform/output.ts";
import { describeFinding, type SecretFinding } from "./scanner.ts";

const MAX_SHOWN = 50;

/** Counts findings, and keeps the first few to show. */
export class FindingList {
  count = 0;
  private readonly shown: (SecretFinding & { commit?: string })[] = [];

  add(finding: SecretFinding & { commit?: string }): void {
    if (++this.count <= MAX_SHOWN) this.shown.push(finding);
  }

  /** A line for each finding, and then the command that allows each. */
  lines(label: string): string[] {
    const places = this.shown.map(
      (finding) => `${label}: ${describeFinding(finding)}${finding.commit ? ` in ${finding.commit}` : ""}`,
    );
    const firstOfEach = this.shown.filter(
      ({ id }, index) => this.shown.findIndex((other) => other.id === id) === index,
    );
    return [
      ...places,
      ...(this.count > MAX_SHOWN ? [`…and ${this.count - MAX_SHOWN} more.`] : []),
      "If a finding is harmless, allow it:",
      ...firstOfEach.map((finding) => `  domestique scan --allow ${finding.id}  # ${describeFinding(finding)}`),
    ].map(printable);
  }
}
