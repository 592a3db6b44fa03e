import { compile } from "./compile.ts";
import { BINARY } from "./project.ts";

await compile(BINARY);
