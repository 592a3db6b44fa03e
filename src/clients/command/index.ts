import type { Launchable } from "../client.ts";

/** The user's own shell command, in place of a client. Nothing is installed for it. */
export const command: Launchable = {
  title: "The command",
  headless: async () => (await import("./headless.ts")).commandHeadless,
};
