import type { Carried, Carrier, PublishedPrompt } from "../carrier.ts";
import { isManual, portableCarrier } from "../portable-carrier.ts";
import { opencode } from "./layout.ts";

const portable = portableCarrier(opencode);

/** opencode offers the model every skill that it finds. */
function notingManual(prompt: PublishedPrompt, carried: Carried): Carried {
  const lost = isManual(prompt) ? ["the rule that only a person may start it"] : [];
  return { ...carried, lost: [...(carried.lost ?? []), ...lost] };
}

export const opencodeCarrier: Carrier = {
  ...portable,
  skill: (prompt) => notingManual(prompt, portable.skill(prompt)),
  command: (prompt) => notingManual(prompt, portable.command(prompt)),
};
