interface Sides {
  base: string;
  ours: string;
  theirs: string;
}

const PIN_KEYS = ["model", "effort", "model_reasoning_effort"];

/** Where the keys end: at the close of the front matter, or at the first multi-line string. */
const END_OF_KEYS = /\n---|"""|'''|$/;

function pinLine(text: string, key: string): string | undefined {
  return new RegExp(`^${key}[ \\t]*[:=].*\\n`, "m").exec(text.slice(0, text.search(END_OF_KEYS) + 1))?.[0];
}

function withPinLine(text: string, key: string, line = ""): string {
  const current = pinLine(text, key);
  if (current) return `\n${text}`.replace(`\n${current}`, () => `\n${line}`).slice(1);
  return text.replace(/^name[ \t]*[:=].*\n/m, (name) => name + line);
}

/** The text with the pins of another, and no others. */
export function withPinsOf(model: string, text: string): string {
  return PIN_KEYS.reduceRight((result, key) => withPinLine(result, key, pinLine(model, key)), text);
}

/**
 * A model pin is a setting, so two changes to it never conflict. The user's edit beats a new default, and a route
 * that they have just set (`repin`) beats their edit.
 */
export function alignPins(sides: Sides, repin: boolean): Sides {
  const { base } = sides;
  let { ours, theirs } = sides;
  for (const key of PIN_KEYS) {
    const [was, mine, upstream] = [pinLine(base, key), pinLine(ours, key), pinLine(theirs, key)];
    if (mine === was || mine === upstream) continue;
    if (repin) ours = withPinLine(ours, key, was);
    else if (upstream !== was) theirs = withPinLine(theirs, key, was);
  }
  return { base, ours, theirs };
}
