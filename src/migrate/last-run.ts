/** 1.0.0 kept the record of one run, under this name. It is the oldest entry of the history. */
export const OLD_LAST_RUN = "last-run.json";
