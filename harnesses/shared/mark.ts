/** Holds the mark by which a run's processes are found. A CLI that filters it out must be told. */
export const MARK_VARIABLE = "AGNTN_HARNESSES_RUN";
