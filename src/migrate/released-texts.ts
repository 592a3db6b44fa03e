// The digests of the texts that earlier releases installed. They tell an unedited prompt where a state has no record
// of it, as when a team's ignore rules kept 1.0.0's `base/` out of git. `scripts/released-texts.ts` adds a release.
import type { Bytes } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";

export function wasReleased(text: Bytes): boolean {
  const digests: string = require("./released.json");
  return digests.includes(digest(text));
}
