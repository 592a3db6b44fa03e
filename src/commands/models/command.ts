import { Argument, type Command, Option } from "commander";
import { CLIENTS, DEFAULT_CLIENT } from "../../clients/index.ts";
import { SELECTOR_HELP } from "../../clients/selector.ts";
import { modelCatalog } from "../../packs/models.ts";

const EXAMPLES = `
Examples:
  domestique models set claude.reviewer fable --effort max
  domestique models set codex.planner inherit --user
  domestique models preset no-opus`;

const presetList = (): string =>
  `\nPresets:\n${Object.entries(modelCatalog().presets)
    .map(([name, { description }]) => `  ${name.padEnd(13)}${description}`)
    .join("\n")}`;

function addRouteCommands(program: Command): void {
  const { presets, tiers } = modelCatalog();
  const models = program
    .command("models")
    .description("show or change the model and effort of each role")
    .option("--json", "print one JSON document")
    .addHelpText("after", EXAMPLES)
    .allowExcessArguments()
    .action(async (options) => {
      const names = models.commands.map((command) => command.name()).join(", ");
      if (models.args.length > 0) models.error(`unknown command '${models.args[0]}'. Choose from ${names}.`);
      await (await import("./show.ts")).showRoutes(options);
    });
  const changing = (name: string, description: string): Command =>
    models
      .command(name)
      .description(description)
      .allowExcessArguments(false)
      .option("--user", "change your own routes, not the project's")
      .addOption(new Option("--global", "another name for --user").implies({ user: true }))
      .option("--dry-run", "print the routes and write nothing")
      .option("--json", "print one JSON document");
  const platform = (): Option => new Option("--platform <client>", SELECTOR_HELP);
  const tier = (): Option => new Option("--tier <tier>", "take a tier's efforts instead").choices(Object.keys(tiers));

  changing("set", "route one role, and rewrite its agent")
    .argument("<client.role>", "such as claude.reviewer")
    .argument("<model>", "a model's name or id, or inherit")
    .option("--effort <effort>", "low, medium, high, xhigh, max or inherit (default: as it is)")
    .action(async (role: string, model: string, options) => {
      process.exitCode = await (await import("./change.ts")).setRoute(role, model, options);
    });

  changing("reset", "take stored routes and hand-edited pins away")
    .argument("[client.role]", "one role (default: all)")
    .addOption(platform())
    .action(async (role: string | undefined, options) => {
      process.exitCode = await (await import("./change.ts")).resetRoutes(role, options);
    });

  changing("preset", "route every role at once")
    .addArgument(new Argument("<name...>", "a preset, or one for each client").choices(Object.keys(presets)))
    .addOption(platform())
    .addOption(tier())
    .addHelpText("after", presetList)
    .action(async (names: string[], options) => {
      process.exitCode = await (await import("./change.ts")).applyPresets(names, options);
    });

  changing("init", "choose routes with a wizard")
    .addOption(new Option("--preset <name...>", "as for `models preset`").choices(Object.keys(presets)))
    .option("--yes", "save without asking")
    .addOption(platform())
    .addOption(tier())
    .action(async (options) => {
      process.exitCode = await (await import("./wizard.ts")).initRoutes(options);
    });

  changing("import", "take over agent-harness's routes, the project's and your own")
    .addOption(platform())
    .action(async (options) => {
      process.exitCode = await (await import("./import.ts")).importRoutes(options);
    });
}

function addLaunchers(program: Command): void {
  const client = CLIENTS[DEFAULT_CLIENT];
  for (const [name, model] of Object.entries(modelCatalog().launchers)) {
    program
      .command(name)
      .description(`start ${client.title} on ${model}`)
      .argument("[arguments...]", `passed to ${client.program} as they are`)
      .helpOption(false)
      .allowUnknownOption()
      .action(async () => {
        // Commander would drop a `--`.
        const passed = process.argv.slice(process.argv.indexOf(name, 2) + 1);
        process.exitCode = await (await import("./launchers.ts")).launchClient(client, model, passed);
      });
  }
}

export function addModelCommands(program: Command): void {
  addRouteCommands(program);
  addLaunchers(program);
}
