// `models init`: asks for whatever its flags leave open.

import * as clack from "@clack/prompts";
import type { ClientId } from "../../clients/index.ts";
import { CLIENTS } from "../../clients/index.ts";
import { modelCatalog } from "../../packs/models.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { isTerminal } from "../../platform/output.ts";
import { type Roster, readRoster, roleNames } from "../../project/roster.ts";
import { atTier, presetChanges } from "../../project/routes/presets.ts";
import type { RouteChange } from "../../project/routes/table.ts";
import { INHERIT, MODEL_ID } from "../../project/routes/table.ts";
import { applyChanges, applyPresets, type ChangeOptions, chosenClients, previewOf } from "./change.ts";
import { currentRoutes, routeTable } from "./show.ts";

interface InitOptions extends ChangeOptions {
  preset?: string[];
  yes?: boolean;
}

const cancelled = (): UserError => new UserError("Cancelled. No route was changed.");

async function answerTo<Answer>(question: Promise<Answer | symbol>): Promise<Answer> {
  const answer = await question;
  if (clack.isCancel(answer)) throw cancelled();
  return answer as Answer;
}

/** `hints` has the choices as its keys. */
function choose(message: string, hints: Record<string, string>, initialValue?: string): Promise<string> {
  const options = Object.entries(hints).map(([value, hint]) => ({ value, hint }));
  return answerTo<string>(clack.select({ message, options, initialValue }));
}

async function askModel(client: ClientId, group: string): Promise<string> {
  const listed = Object.fromEntries((modelCatalog().known[client] ?? []).map((name) => [name, ""]));
  const model = await choose(`Model for ${group}`, { ...listed, [INHERIT]: "the session's", other: "type an id" });
  if (model !== "other") return model;
  const validate = (typed = ""): string | undefined => (MODEL_ID.test(typed) ? undefined : "That is not a model id.");
  return answerTo<string>(clack.text({ message: "The model's id", validate }));
}

async function askCustom(roster: Roster, client: ClientId, tier?: string): Promise<RouteChange[]> {
  const changes: RouteChange[] = [];
  for (const [group, roles] of Object.entries(modelCatalog().groups)) {
    const model = await askModel(client, group);
    const present = roles.filter((role) => roleNames(roster, client).includes(role));
    changes.push(...present.map((role) => ({ client, role, route: { model } })));
  }
  const tiers = Object.fromEntries(Object.keys(modelCatalog().tiers).map((name) => [name, ""]));
  return atTier(changes, tier ?? (await choose("Effort", tiers, "balanced")));
}

async function askRoutes(roster: Roster, client: ClientId, tier?: string): Promise<RouteChange[]> {
  const presets = Object.entries(modelCatalog().presets).filter(([, { routes }]) => routes[client]);
  const choice = await choose(`Routes for ${CLIENTS[client].title}`, {
    ...Object.fromEntries(presets.map(([name, { description }]) => [name, description.replace(/^\w+: /, "")])),
    custom: "a model for each kind of work",
    keep: "leave them as they are",
  });
  if (choice === "custom") return askCustom(roster, client, tier);
  return choice === "keep" ? [] : presetChanges([choice], roster, [client], tier);
}

export async function initRoutes(given: InitOptions): Promise<number> {
  if (given.preset && (given.yes || given.dryRun)) return applyPresets(given.preset, given);
  if (given.json || !(await isTerminal(0)) || !(await isTerminal(1))) {
    const names = Object.keys(modelCatalog().presets).join(", ");
    throw new UserError(
      `The wizard needs a terminal, and prints no JSON. To do without it, pass --yes and --preset (${names}).`,
      Exit.usage,
    );
  }
  const roster = await readRoster();
  clack.intro("domestique models");
  const installed = (await currentRoutes(roster)).filter((row) => row.installed);
  if (installed.length > 0) clack.note(routeTable(installed).join("\n"), "Now");
  const scopes = { project: "this install", user: "yours: guest and global installs, runs and reviews" };
  const user = given.user || roster.project.installs.length === 0 || (await choose("Whose routes?", scopes)) === "user";
  const options = { ...given, user };

  const clients = chosenClients(roster, options);
  const changes = presetChanges(given.preset ?? [], roster, clients, given.tier);
  for (const client of given.preset ? [] : clients) changes.push(...(await askRoutes(roster, client, given.tier)));
  if (changes.length === 0) {
    clack.outro("No route was changed.");
    return Exit.done;
  }
  clack.note(previewOf(changes), user ? "Your new routes" : "The project's new routes");
  if (!given.yes && !(await answerTo(clack.confirm({ message: "Save them?" })))) throw cancelled();
  clack.outro();
  return applyChanges(roster, changes, options);
}
