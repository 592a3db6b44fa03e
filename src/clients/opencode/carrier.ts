import type { Carried, Carrier, PublishedPrompt } from "../carrier.ts";
import { isManual, portableCarrier } from "../portable-carrier.ts";

/** opencode offers the model every skill that it finds. */
function notingManual(prompt: PublishedPrompt, carried: Carried): Carried {
  const lost = isManual(prompt) ? ["the rule that only a person may start it"] : [];
  return { ...carried, lost: [...(carried.lost ?? []), ...lost] };
}

export const opencodeCarrier: Carrier = {
  ...portableCarrier,
  skill: (prompt) => notingManual(prompt, portableCarrier.skill(prompt)),
  command: (prompt) => notingManual(prompt, portableCarrier.command(prompt)),
};
