// Asks each real client whether it loaded what is installed.

import { basename } from "node:path";
import type { ClientId } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { PROBES } from "../../clients/probe.ts";
import type { Loaded } from "../../clients/probe-client.ts";
import { isFile } from "../../clients/probe-files.ts";
import { diskView } from "../../installer/disk-view.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import type { Target } from "../../installer/target.ts";
import { Exit, type ExitCode, errorMessage, UserError } from "../../platform/errors.ts";
import { type Palette, palette, print, printable, printJson, warn } from "../../platform/output.ts";
import type { Address } from "../../state/entry.ts";
import { decode } from "../../text/bytes.ts";
import { markersOf, scan } from "../../text/markers.ts";
import { addressesOf, type HealthOptions, type Install, inspect, locate, notInstalled, rolesOf } from "./install.ts";
import { callPinnedModels } from "./live.ts";
import { inScope, pinsOf } from "./scope.ts";

interface Item {
  kind: "policy" | "agent" | "command" | "model" | "client";
  name: string;
  path?: string;
  /** Why it failed. */
  problem?: string;
}

interface ClientResult {
  id: ClientId;
  /** Why the client was not asked. */
  skipped?: string;
  items: Item[];
  warnings: string[];
}

const POLICY_BLOCKS = ["policy", "conduct", "contract"];
const COMMAND_FILE = /\/commands\/([^/]+)\.md$|\/skills\/([^/]+)\/SKILL\.md$/;
const NO_FILE = "the file is missing";

function policyItems(addresses: Address[], target: Target, { instructions }: Loaded): Item[] {
  const view = diskView(target);
  const words = (text: string): string => text.replace(/\s+/g, " ").trim();
  const loaded = words(instructions);
  const items = addresses.flatMap((address): Item[] => {
    const { path } = address;
    const isPolicy = address.kind === "block" ? POLICY_BLOCKS.includes(address.name) : path.includes("/rules/");
    if (!isPolicy) return [];
    const { bytes = "" } = view.look(path);
    const text = words(
      decode(address.kind === "block" ? (scan(bytes, markersOf(address.name)).block?.body ?? "") : bytes),
    );
    const problem = text ? (loaded.includes(text) ? undefined : "not loaded, or cut short") : "its text is missing";
    return [{ kind: "policy", name: address.kind === "block" ? address.name : basename(path, ".md"), path, problem }];
  });
  // Twin files hold the same block, and a client needs only one of them.
  const best = (name: string): Item | undefined =>
    items.find((item) => item.name === name && !item.problem) ?? items.find((item) => item.name === name);
  return items.filter((item) => item === best(item.name));
}

function loadedItems(client: ClientGoal, target: Target, loaded: Loaded): Item[] {
  const addresses = addressesOf(client);
  const item = (kind: "agent" | "command", name: string, path: string): Item => {
    const file = target.absolute(path);
    return { kind, name, path, problem: isFile(file) ? loaded.absence(kind, name, file) : NO_FILE };
  };
  return [
    ...policyItems(addresses, target, loaded),
    ...rolesOf(client).map(({ role, path }) => item("agent", role, path)),
    ...addresses.flatMap(({ path }) => {
      const [, command, name = command] = COMMAND_FILE.exec(path) ?? [];
      return name ? item("command", name, path) : [];
    }),
  ];
}

function askClient(install: Install, client: ClientGoal, live: boolean): Promise<ClientResult> {
  const { id } = client;
  return inScope(install, id, async (scope) => {
    if (!scope.runnable) {
      return {
        id,
        skipped: `\`${id}\` is not on PATH. To install it: ${PROBES[id].installCommand}`,
        items: [],
        warnings: [],
      };
    }
    try {
      const loaded = await PROBES[id].load(scope);
      const calls = live ? await callPinnedModels(id, pinsOf(client, install.target)) : [];
      const models = calls.map((call): Item => ({ kind: "model", ...call }));
      return { id, items: [...loadedItems(client, install.target, loaded), ...models], warnings: loaded.warnings };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { id, items: [{ kind: "client", name: id, problem: errorMessage(error) }], warnings: [] };
    }
  });
}

function resultLines({ id, skipped, items }: ClientResult, colours: Palette): string[] {
  const line = ({ kind, name, path, problem }: Item): string => {
    const text = printable(`${kind.padEnd(7)} ${name}${problem ? `: ${problem}${path ? ` (${path})` : ""}` : ""}`);
    return `  ${problem ? colours.red("FAIL") : colours.green("ok  ")}  ${text}`;
  };
  return [colours.bold(CLIENTS[id].title), ...(skipped ? [`  skipped: ${skipped}`] : items.map(line)), ""];
}

export async function smoke(
  folder: string | undefined,
  options: HealthOptions & { live?: boolean },
): Promise<ExitCode> {
  const install = await inspect(locate(folder, options));
  const results = await Promise.all(install.clients.map((client) => askClient(install, client, options.live === true)));
  const failed = results.flatMap(({ items }) => items).filter(({ problem }) => problem).length;
  const problem =
    results.length === 0
      ? notInstalled(install)
      : results.every(({ skipped }) => skipped)
        ? "No client could be asked."
        : failed > 0
          ? `${failed} failed. \`domestique doctor\` looks for the cause.`
          : undefined;
  if (options.json) {
    const clients = results.map((result) => ({
      ...result,
      items: result.items.map((item) => ({ ...item, ok: !item.problem })),
    }));
    printJson({ ok: !problem, problem, root: install.target.root, clients });
  } else {
    const colours = await palette();
    print([...results.flatMap((result) => resultLines(result, colours)), problem ?? "Passed."].join("\n"));
    for (const warning of results.flatMap(({ warnings }) => warnings)) warn(warning);
  }
  return problem ? Exit.failed : Exit.done;
}
