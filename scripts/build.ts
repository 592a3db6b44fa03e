import { bundleForNode, compile } from "./compile.ts";
import { BINARY, BYTECODE_BINARY, NODE_BUNDLE } from "./project.ts";
import { HOST } from "./targets.ts";

if (process.argv.includes("--bytecode")) await compile(BYTECODE_BINARY, { target: HOST }, "bytecode");
else {
  await bundleForNode(NODE_BUNDLE);
  if (!process.argv.includes("--npm-only")) await compile(BINARY, { target: HOST });
}
