/** The same as in deno.json, which a packed copy of the package does not hold. */
export const VERSION = "0.1.0";
