export const PLANS_FOLDER = "docs/plans";
export const PLAN_EXTENSION = /\.(?:md|markdown)$/i;
