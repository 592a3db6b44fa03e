// When each task was worked on, checked, reviewed and landed, as bars on one axis.
import { describeDuration, describeTime } from "../../text.ts";
import type { Span, TaskRecord } from "../state.ts";
import type { Content } from "./markup.ts";
import { html, list } from "./markup.ts";
import type { RunPage } from "./run-page.ts";
import { taskLink } from "./run-page.ts";

/** A run that was resumed a week later would otherwise be two slivers. */
const LONG_PAUSE_MS = 5 * 60_000;
const PHASES: Span["phase"][] = ["working", "checking", "reviewing", "landing", "rechecking"];

/** A task that is under way, or was killed, ends with the log. An earlier release kept only a start and an end. */
function spansOf({ spans, life, activeAt, startedAt, endedAt }: TaskRecord, updatedAt: number): Span[] {
  const whole: Span[] = startedAt && endedAt ? [{ phase: "working", from: startedAt, to: endedAt }] : [];
  const open: Span[] = activeAt === undefined ? [] : [{ phase: life.phase, from: activeAt, to: updatedAt }];
  return [...(spans ?? whole), ...open].filter(({ phase }) => PHASES.includes(phase));
}

/** How far along the axis each span starts, in milliseconds, once long pauses in all work are taken out. */
function axisOf(spans: Span[]): { offsets: Map<Span, number>; start: number; end: number; paused: number } {
  const inOrder = spans.toSorted((a, b) => a.from - b.from);
  const start = inOrder[0]?.from ?? 0;
  const offsets = new Map<Span, number>();
  let [end, paused] = [start, 0];
  for (const span of inOrder) {
    if (span.from - end > LONG_PAUSE_MS) paused += span.from - end;
    offsets.set(span, span.from - start - paused);
    end = Math.max(end, span.to);
  }
  return { offsets, start, end, paused };
}

export function timeline({ view, updatedAt }: RunPage): Content {
  const rows = view.tasks
    .map((task) => ({ task, spans: spansOf(task.record, updatedAt) }))
    .filter(({ spans }) => spans.length > 0);
  if (rows.length === 0) return false;
  const all = rows.flatMap(({ spans }) => spans);
  const { offsets, start, end, paused } = axisOf(all);
  const length = end - start - paused;
  const percent = (ms: number): number => Math.round((ms / Math.max(1, length)) * 10_000) / 100;
  const lengthOf = ({ from, to }: Span): number => to - from;
  const described = (span: Span): string => `${span.phase} ${describeDuration(lengthOf(span) / 1000)}`;

  const bars = rows.map(({ task, spans }) => {
    const pieces = spans.map(
      (span) =>
        html`<i class="${span.phase}" title="${described(span)}" style="left:${percent(offsets.get(span) ?? 0)}%;width:${percent(lengthOf(span))}%"></i>`,
    );
    const seconds = spans.reduce((sum, span) => sum + lengthOf(span), 0) / 1000;
    return html`${taskLink(task)}<span class="bars" role="img" aria-label="${spans.map(described).join(", ")}">${pieces}</span>
      <span class="quiet">${describeDuration(seconds)}</span>`;
  });
  const legend = PHASES.filter((phase) => all.some((span) => span.phase === phase)).map(
    (phase) => html`<i class="${phase}"></i>${phase}`,
  );
  const pauses = paused > 0 && ` Pauses of ${describeDuration(paused / 1000)} in all are left out.`;
  return html`<p class="quiet">${describeDuration(length / 1000)} from ${describeTime(start)}.${pauses}</p>
    ${list(bars, "timeline")}${list(legend, "legend")}`;
}
