// The packs and routes as the templates have them, to compare with what a client loads.
import { readFileSync } from "node:fs";
import { loadPacks } from "../../../src/packs/load.ts";
import { PROJECT } from "../../support/sandbox.ts";

export const MODELS = JSON.parse(readFileSync(`${PROJECT}/templates/models.json`, "utf8"));

export const packsIn = (mode) => loadPacks(`${PROJECT}/templates`).filter((pack) => !pack.unavailable[mode]);

export const withAll = (packs) => ["--with", packs.map(({ name }) => name).join()];

const served = (packs, client) => packs.filter(({ clients }) => clients.includes(client));

export const rolesOf = (packs, client) => served(packs, client).flatMap(({ roles }) => roles);

export const workflowsOf = (packs, client) =>
  served(packs, client).flatMap(({ workflows }) => workflows.filter(({ clients }) => clients.includes(client)));

/** The longest line of a prompt that every client and mode gets as it is. */
export function telltale(prompt) {
  const lines = prompt.replace(/<!-- only .*?<!-- \/only -->/gs, "").split("\n");
  return lines.filter((line) => !line.includes("{{")).reduce((a, b) => (b.length > a.length ? b : a));
}

/** The lines that show a client to have the packs' always-loaded text. */
export function standingLines(packs, client) {
  const texts = packs.flatMap(({ name, policy, rules, texts }) => [
    policy,
    client === "claude" && rules,
    name === "conduct" && texts[client],
  ]);
  return texts.filter(Boolean).map(telltale);
}
