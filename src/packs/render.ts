import type { Client, Mode, RenderedFile, Role, Route } from "../clients/client.ts";
import type { Pack } from "./pack.ts";

const SECTION = /^<!-- only ([a-z ]+) -->\n+(.*?)^<!-- \/only -->\n*/gms;
const PLACEHOLDER = /\{\{(?:arguments|invoke ([a-z0-9-]+))\}\}/g;

/**
 * Fills a template for one client and mode. A section between `<!-- only WORD… -->` and `<!-- /only -->` stays if
 * each word is the client, the mode, or `shared` (any mode but guest).
 */
export function fill(template: string, client: Client, mode: Mode): string {
  const holds = (word: string): boolean =>
    word === client.id || word === mode || (word === "shared" && mode !== "guest");
  const filled = template
    .replace(SECTION, (_, words: string, text: string) => (words.split(" ").every(holds) ? text : ""))
    .replace(PLACEHOLDER, (_, workflow?: string) =>
      workflow ? client.invocation(workflow, mode) : client.argumentsPhrase,
    );
  return `${filled.trimEnd()}\n`;
}

/** The whole files that a pack gives one client. */
export function renderPack(pack: Pack, client: Client, mode: Mode, routeOf: (role: Role) => Route): RenderedFile[] {
  if (!pack.clients.includes(client.id)) return [];
  const filled = <Prompt extends { body: string }>(prompt: Prompt): Prompt => ({
    ...prompt,
    body: fill(prompt.body, client, mode),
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
    ...(pack.rules && rulesPath ? [{ path: rulesPath, text: fill(pack.rules, client, mode) }] : []),
    ...(mode === "global" ? [] : Object.entries(pack.files).map(([path, text]) => ({ path, text }))),
  ];
}
