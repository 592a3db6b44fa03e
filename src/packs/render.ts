import { type Client, MODES, type Mode, type RenderedFile, type Role, type Route } from "../clients/client.ts";
import { CLIENT_IDS } from "../clients/index.ts";
import type { Pack } from "./pack.ts";
import type { PartName } from "./parts.ts";
import { fillTemplate } from "./template.ts";

/** The words that a prompt may use after `only`. `shared` is any mode but guest. */
export const PROMPT_WORDS: readonly string[] = [...CLIENT_IDS, ...MODES, "shared", "with-tracker"];

export const PROMPT_VALUES: readonly string[] = ["arguments", "delegate"];

/** Fills a prompt for one client and mode. `with-PACK` holds for each of the `installed` packs, and for "tracker" among them. */
export function fill(template: string, client: Client, mode: Mode, installed: string[] = []): string {
  const words = [client.id, mode, ...(mode === "guest" ? [] : ["shared"]), ...installed.map((pack) => `with-${pack}`)];
  // These prompts serve every project, whatever its tracker.
  if (mode === "global") words.push("with-tracker");
  const phrases: Record<string, string> = { arguments: client.argumentsPhrase, delegate: client.delegationPhrase };
  return fillTemplate(template, {
    holds: (word) => words.includes(word),
    value(name, argument) {
      if (argument === undefined) return phrases[name];
      if (name === "role") return (mode === "global" ? "~/" : "") + client.agentPath(argument);
      return client.invocation(argument, mode);
    },
  });
}

export interface RenderedPart extends PartName {
  files: RenderedFile[];
}

/** The whole files that each of a pack's prompts gives one client. */
export function renderParts(pack: Pack, client: Client, mode: Mode, routeOf: (role: Role) => Route): RenderedPart[] {
  if (!pack.clients.includes(client.id)) return [];
  const filled = (text: string): string => fill(text, client, mode, pack.installedWith);
  const rulesPath = client.rulesPath?.(pack.name);
  return [
    ...pack.roles.map((role) => {
      const text = client.renderAgent({ ...role, body: filled(role.body) }, routeOf(role));
      return { kind: "roles", name: role.name, files: [{ path: client.agentPath(role.name), text }] };
    }),
    ...pack.workflows
      .filter((workflow) => workflow.clients.includes(client.id))
      .map((workflow) => {
        const files = client.renderWorkflow({ ...workflow, body: filled(workflow.body) }, mode);
        return { kind: "workflows", name: workflow.name, files };
      }),
    ...(pack.rules && rulesPath
      ? [{ kind: "rules", name: "rules", files: [{ path: rulesPath, text: filled(pack.rules) }] }]
      : []),
    ...Object.entries(mode === "global" ? {} : pack.files).map(([path, text]) => ({
      kind: "files",
      name: path,
      files: [{ path, text }],
    })),
  ];
}

export function renderPack(pack: Pack, client: Client, mode: Mode, routeOf: (role: Role) => Route): RenderedFile[] {
  return renderParts(pack, client, mode, routeOf).flatMap(({ files }) => files);
}
