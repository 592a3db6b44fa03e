import type { Carrier } from "../carrier.ts";
import { portableCarrier } from "../portable-carrier.ts";

export const copilotCarrier: Carrier = {
  ...portableCarrier,
  instructions: ({ name, original }) => ({
    files: [{ path: `.github/instructions/${name}.instructions.md`, text: original }],
  }),
};
