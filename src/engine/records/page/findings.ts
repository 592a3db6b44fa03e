// One finding of the gate, wherever the page names it.
import type { Finding, Weight } from "../../gate/evidence.ts";
import { placed, weightOf } from "../../gate/evidence.ts";
import type { Markup, Tone } from "./markup.ts";
import { badge, folded, html, prose } from "./markup.ts";

const TONES: Record<Weight, Tone> = { blocks: "bad", consent: "warning", informs: "quiet" };

export function findingBadge(finding: Finding): Markup {
  return badge(TONES[weightOf(finding)], finding.kind.replaceAll("-", " "));
}

/** Without consent, such a finding would have kept its task from landing. */
export function findingText(finding: Finding, hasLanded: boolean): Markup {
  const isConsented = hasLanded && weightOf(finding) === "consent";
  return html`${prose(placed(finding))}${isConsented && html` <span class="quiet">(the reviewer consented)</span>`}`;
}

/** A detail that is only advice to the worker is left out. */
export function findingInFull(finding: Finding, hasLanded: boolean): Markup {
  const { detail, sendsBack } = finding;
  return html`${findingBadge(finding)} ${findingText(finding, hasLanded)}
    ${detail && !sendsBack && folded("Details", html`<pre>${detail}</pre>`)}`;
}
