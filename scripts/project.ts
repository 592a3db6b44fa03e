import { join } from "node:path";

export const PROJECT: string = join(import.meta.dirname, "..");
export const BINARY: string = join(PROJECT, "dist/domestique");
