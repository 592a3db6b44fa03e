import { bundleForNode, compile } from "./compile.ts";
import { BINARY, NODE_BUNDLE } from "./project.ts";

await bundleForNode(NODE_BUNDLE);
if (!process.argv.includes("--npm-only")) await compile(BINARY);
