import type { RenderedFile, Role, Route, Workflow } from "./client.ts";

export const PLUGIN_NAME = "domestique";

export interface RoutedRole extends Role {
  route: Route;
}

/** All that differs between the clients' plugins. Paths are relative to the plugin, but for the marketplace's. */
export interface PluginClient {
  marketplacePath: string;
  /** The marketplace, which lists the one plugin at `source`. */
  marketplace(source: string, description: string): object;
  manifestPath: string;
  invocation(workflowName: string): string;
  /** What a prompt that delegates to these roles has to be told, now that they come from a plugin. */
  roleNote(roles: RoutedRole[]): string;
  renderRole(role: RoutedRole): RenderedFile;
  renderWorkflow(workflow: Workflow): RenderedFile[];
  /** What follows `<client> plugin` to install it, once the marketplace is added. */
  installVerb: string;
  /** What only this client's plugin cannot carry. */
  limits?: string[];
}
