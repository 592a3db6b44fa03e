// Asks each real client whether it loaded what is installed.

import { basename, relative } from "node:path";
import type { Address } from "../../clients/entry.ts";
import type { ClientId } from "../../clients/index.ts";
import { CLIENTS } from "../../clients/index.ts";
import { globalPolicyFile } from "../../clients/instruction-files.ts";
import { isFile, textOf } from "../../clients/probe/files.ts";
import type { LoadedContext, ProbeScope } from "../../clients/probe/probe.ts";
import { diskView } from "../../installer/disk-view.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import { projectTarget, type Target } from "../../installer/target.ts";
import { Exit, type ExitCode, errorMessage, UserError } from "../../platform/errors.ts";
import { type Palette, palette, print, printable, printJson, warn } from "../../platform/output.ts";
import { findProject } from "../../project/project.ts";
import { decode } from "../../text/bytes.ts";
import { type BlockName, markersOf, scan } from "../../text/markers.ts";
import {
  addressesOf,
  type HealthOptions,
  type Install,
  inspect,
  locate,
  notInstalled,
  type Place,
  rolesOf,
} from "./install.ts";
import { hidingFiles, ownInstructions, policyFromHook } from "./instructions.ts";
import { callPinnedModels } from "./live.ts";
import { inScope, pinsOf } from "./scope.ts";

interface Item {
  kind: "policy" | "project" | "agent" | "command" | "model" | "client";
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

/** Blocks that only lead to other text, or that can be in a repo below the one where the session starts. */
const UNCHECKED_BLOCKS: BlockName[] = ["import", "pointer", "facts"];
const COMMAND_FILE = /\/commands\/([^/]+)\.md$|\/skills\/([^/]+)\/SKILL\.md$/;
const NO_FILE = "the file is missing";

const words = (text: string): string => text.replace(/\s+/g, " ").trim();

function policyItems(addresses: Address[], target: Target, instructions: string): Item[] {
  const view = diskView(target);
  const loaded = words(instructions);
  const items = addresses.flatMap((address): Item[] => {
    const { path } = address;
    const isPolicy = address.kind === "block" ? !UNCHECKED_BLOCKS.includes(address.name) : path.includes("/rules/");
    if (!isPolicy) return [];
    const { bytes = "" } = view.stat(path);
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

/** The policy is loaded once, and so is everything of the project's own that would load without us. */
async function instructionItems(
  client: ClientGoal,
  target: Target,
  scope: ProbeScope,
  loaded: LoadedContext,
): Promise<Pick<ClientResult, "items" | "warnings">> {
  const definition = CLIENTS[client.id];
  const rules = await definition.instructions?.();
  const fromHook = loaded.hooksOff ? "" : await policyFromHook(definition, client.mode, target, scope.start);
  const items = policyItems(addressesOf(client), target, `${loaded.instructions}\n${fromHook}`);
  const warnings: string[] = [];

  // Until its standby hook is approved, nothing can keep a global install's policy out of a project's session.
  const isUnavoidable = scope.root && rules?.isStandbyApproved && globalPolicyFile(definition);
  const copies = loaded.instructions.split(markersOf("policy").begin).length - 1;
  const policy = items.find(({ name, problem }) => name === "policy" && !problem);
  if (policy && copies > (isUnavoidable ? 2 : 1)) policy.problem = `loaded ${copies} times`;
  else if (policy && copies > 1) warnings.push(`${definition.title} loads the global policy as well as the project's.`);

  const shown = (path: string): string => relative(target.root, path);
  const all = words(loaded.instructions);
  const hiding = await hidingFiles(definition, client.mode, scope);
  // We can hide a file, or use up a budget. Otherwise it is the user's own settings that leave it out.
  const mayBeOurDoing = hiding.length > 0 || rules?.budgetAdvice !== undefined;
  for (const path of await ownInstructions(definition, scope)) {
    const problem = all.includes(words(textOf(path))) ? undefined : "not loaded, or cut short";
    if (problem && !mayBeOurDoing)
      warnings.push(
        `${definition.title} does not load ${shown(path)}. No file of ours is in its way, so look at its settings.`,
      );
    else items.push({ kind: "project", name: shown(path), problem });
  }
  for (const path of hiding)
    items.push({ kind: "project", name: shown(path), problem: "it switches off the project's own instruction files" });
  return { items, warnings };
}

function promptItems(client: ClientGoal, target: Target, loaded: LoadedContext): Item[] {
  const addresses = addressesOf(client);
  const item = (kind: "agent" | "command", name: string, path: string): Item => {
    const file = target.absolute(path);
    return { kind, name, path, problem: isFile(file) ? loaded.absence(kind, name, file) : NO_FILE };
  };
  const items = [
    ...rolesOf(client).map(({ role, path }) => item("agent", role, path)),
    ...addresses.flatMap(({ path }) => {
      const [, command, name = command] = COMMAND_FILE.exec(path) ?? [];
      return name ? item("command", name, path) : [];
    }),
  ];
  // A workflow that is both a command and a skill is listed once, unless one of them fails.
  const isRepeat = (one: Item, index: number): boolean =>
    items.slice(0, index).some(({ kind, name }) => kind === one.kind && name === one.name);
  return items.filter((one, index) => one.problem || !isRepeat(one, index));
}

function askClient(install: Install, client: ClientGoal, live: boolean): Promise<ClientResult> {
  const { id } = client;
  return inScope(install, id, async (scope) => {
    const { program, installCommand, probe: loadProbe } = CLIENTS[id];
    const probe = await loadProbe?.();
    if (!scope.runnable || !probe) {
      const skipped = probe ? `\`${program}\` is not on PATH. To install it: ${installCommand}` : "it cannot be asked";
      return { id, skipped, items: [], warnings: [] };
    }
    try {
      const loaded = await probe.load(scope);
      const { items, warnings } = await instructionItems(client, install.target, scope, loaded);
      const calls = live ? await callPinnedModels(id, await pinsOf(client, install.target), scope.start) : [];
      const models = calls.map((call): Item => ({ kind: "model", ...call }));
      return {
        id,
        items: [...items, ...promptItems(client, install.target, loaded), ...models],
        warnings: [...loaded.warnings, ...warnings],
      };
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

/** A guest's files are not in a new worktree, whose sessions get what the client takes from the main checkout. */
function withFiles(place: Place): Place {
  const filesRoot = place.target.global ? undefined : findProject(place.start).installs[0]?.filesRoot;
  return filesRoot && filesRoot !== place.target.root ? { ...place, target: projectTarget(filesRoot) } : place;
}

export async function smoke(
  folder: string | undefined,
  options: HealthOptions & { live?: boolean },
): Promise<ExitCode> {
  const install = await inspect(withFiles(locate(folder, options)));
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
