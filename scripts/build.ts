import { join } from "node:path";
import { compile, PROJECT } from "./compile.ts";

await compile(join(PROJECT, "dist/domestique"));
