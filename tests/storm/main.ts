// Seeded random conversations on real CLIs. Start it with `deno task storm`, which isolates it.
import { getHarness } from "../../mod.ts";
import { rigOf } from "../real/support.ts";
import { tempDir } from "../support/stand_in.ts";
import { episodesFor, shortest } from "./episodes.ts";
import { playEpisode } from "./play.ts";

/** Episodes spend most of their time waiting. */
const AT_ONCE = 5;
const [ids, turns, seed] = [Deno.args[0].split(","), Number(Deno.args[1]), Number(Deno.args[2])];

using cache = tempDir();
const jobs = [];
for (const id of ids) {
  Deno.mkdirSync(cache.at(id));
  const subject = { harness: getHarness(id), rig: await rigOf(id), cache: cache.at(id) };
  const episodes = await episodesFor(subject.harness, subject.rig, turns, seed);
  jobs.push(...episodes.map((episode) => ({ id, subject, episode })));
}

const failed = [];
const queue = jobs.values();
await Promise.all(Array.from({ length: AT_ONCE }, async () => {
  for (const { id, subject, episode } of queue) {
    const play = (episode) => playEpisode(subject, episode);
    const faults = await play(episode);
    if (faults.length === 0) continue;
    failed.push(id);
    const least = await shortest(episode, faults, play);
    const { way, mode, turns: script } = least.episode;
    const lines = [...script.map((turn) => JSON.stringify(turn)), ...least.faults];
    console.log(`FAIL ${id}, seed ${seed}: ${way}, ${mode}\n  ${lines.join("\n  ")}`);
  }
}));

for (const id of ids) {
  const count = (list) => list.filter((other) => other === id).length;
  const episodes = count(jobs.map((job) => job.id));
  console.log(`${id}: ${turns} turns in ${episodes} episodes, of which ${count(failed)} failed`);
}
console.log(`storm: ${jobs.length - failed.length} passed, ${failed.length} failed`);
Deno.exitCode = failed.length > 0 ? 1 : 0;
