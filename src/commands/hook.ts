export { addFleetCommand } from "./fleet/command.ts";
export { addHookCommand } from "./hook/command.ts";
