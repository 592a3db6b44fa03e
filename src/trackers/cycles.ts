/** The ids around one cycle, with the first one again at the end. `after` gives what each id waits for. */
export function findCycle(after: Map<string, string[]>): string[] | undefined {
  const cleared = new Set<string>();
  const trail: string[] = [];
  const visit = (id: string): string[] | undefined => {
    if (cleared.has(id)) return undefined;
    if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
    trail.push(id);
    for (const other of after.get(id) ?? []) {
      const cycle = visit(other);
      if (cycle) return cycle;
    }
    cleared.add(trail.pop() as string);
    return undefined;
  };
  for (const id of after.keys()) {
    const cycle = visit(id);
    if (cycle) return cycle;
  }
  return undefined;
}
