// deno task storm [ids] [turns] [seed]
import { installable, installClis } from "./clis.ts";
import { isolated } from "./isolate.ts";

const [list = "all", turns = "60", seed = "1"] = Deno.args;
const all = installable();
const ids = list === "all" ? all.map(({ id }) => id) : list.split(",");
const chosen = all.filter(({ id }) => ids.includes(id));
if (chosen.length !== ids.length || !/^[1-9]\d*$/.test(turns) || !/^\d+$/.test(seed)) {
  const known = all.map(({ id }) => id).join(", ");
  console.error(`error: give "all" or ids among ${known}, then whole numbers for turns and seed`);
  Deno.exit(2);
}

await installClis(chosen);
Deno.exit(await isolated(["run", "-A", "tests/storm/main.ts", ids.join(), turns, seed]) ? 0 : 1);
