/** One key with its value. `lead`, `opening`, `source` and `closing` together are its lines, exactly as written. */
export interface KeyEntry {
  key: string;
  /** The comments and blank lines above it. */
  lead: string;
  /** The key and what separates it from the value. */
  opening: string;
  source: string;
  /** The rest of the value's last line. */
  closing: string;
  value: unknown;
  /** Whether `source` is whole lines that hold keys of their own. */
  nested: boolean;
  /** A TOML table takes in every plain key below it, so it has to follow them all. */
  table?: boolean;
}

export interface Section {
  entries: KeyEntry[];
  /** The comments and blank lines below the last entry. */
  tail: string;
}

/** A language of keys and values. Both readers give undefined for text that is not a valid map. */
export interface Syntax {
  values(text: string): Record<string, unknown> | undefined;
  section(text: string): Section | undefined;
}

export function entryText(entry: KeyEntry | undefined): string {
  return entry ? entry.opening + entry.source + entry.closing : "";
}
