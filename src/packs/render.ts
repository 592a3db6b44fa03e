import {
  CLIENT_IDS,
  type Client,
  MODES,
  type Mode,
  type RenderedFile,
  type Role,
  type Route,
} from "../clients/client.ts";
import type { Pack } from "./pack.ts";
import { fillTemplate } from "./template.ts";

/** The words that a prompt may use after `only`. `shared` is any mode but guest. */
export const PROMPT_WORDS: readonly string[] = [...CLIENT_IDS, ...MODES, "shared"];

export const PROMPT_VALUES: readonly string[] = ["arguments", "delegate"];

/** Fills a prompt for one client and mode. `with-PACK` holds for each of the `installed` packs. */
export function fill(template: string, client: Client, mode: Mode, installed: string[] = []): string {
  const words = [client.id, mode, ...(mode === "guest" ? [] : ["shared"]), ...installed.map((pack) => `with-${pack}`)];
  const phrases: Record<string, string> = { arguments: client.argumentsPhrase, delegate: client.delegationPhrase };
  return fillTemplate(template, {
    holds: (word) => words.includes(word),
    value: (name, workflow) => (workflow ? client.invocation(workflow, mode) : phrases[name]),
  });
}

/** The whole files that a pack gives one client. */
export function renderPack(pack: Pack, client: Client, mode: Mode, routeOf: (role: Role) => Route): RenderedFile[] {
  if (!pack.clients.includes(client.id)) return [];
  const filled = <Prompt extends { body: string }>(prompt: Prompt): Prompt => ({
    ...prompt,
    body: fill(prompt.body, client, mode, pack.installedWith),
  });
  const rulesPath = client.rulesPath?.(pack.name);
  return [
    ...pack.roles.map((role) => ({
      path: client.agentPath(role.name),
      text: client.renderAgent(filled(role), routeOf(role)),
    })),
    ...pack.workflows
      .filter((workflow) => workflow.clients.includes(client.id))
      .flatMap((workflow) => client.renderWorkflow(filled(workflow), mode)),
    ...(pack.rules && rulesPath ? [{ path: rulesPath, text: fill(pack.rules, client, mode, pack.installedWith) }] : []),
    ...(mode === "global" ? [] : Object.entries(pack.files).map(([path, text]) => ({ path, text }))),
  ];
}
