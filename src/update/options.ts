export interface UpdateOptions {
  source?: string;
  keepBinary?: boolean;
  platform?: "claude" | "codex" | "both";
  guest?: boolean;
  force?: boolean;
  dryRun?: boolean;
  quiet?: boolean;
}
