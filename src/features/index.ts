// The registry. A new feature is one folder and one line here.
import type { Pack } from "../packs/pack.ts";
import { UserError } from "../platform/errors.ts";
import type { Feature } from "./feature.ts";
import { fleet } from "./fleet/index.ts";
import { guard } from "./guard/index.ts";
import { journal } from "./journal/index.ts";
import { lead } from "./lead/index.ts";
import { parity } from "./parity/index.ts";
import { releaseGate } from "./release-gate/index.ts";
import { sprint } from "./sprint/index.ts";
import { substitution } from "./substitution/index.ts";

/** Rules run in this order. */
const FEATURES: Record<string, Feature> = {
  substitution,
  guard,
  journal,
  sprint,
  fleet,
  lead,
  parity,
  "release-gate": releaseGate,
};

export const ALL_FEATURES: Feature[] = Object.values(FEATURES);

export function featuresNamed(names: string[]): Feature[] {
  return Object.entries(FEATURES).flatMap(([name, feature]) => (names.includes(name) ? feature : []));
}

export function featuresOf(packs: Pack[]): Feature[] {
  for (const pack of packs) {
    const unknown = pack.features.find((name) => !Object.hasOwn(FEATURES, name));
    if (!unknown) continue;
    const known = Object.keys(FEATURES).join(", ");
    throw new UserError(`The pack.yaml of ${pack.name} names the feature "${unknown}". The features are: ${known}.`);
  }
  return featuresNamed(packs.flatMap(({ features }) => features));
}
