// Seeded random episodes: a way of running, a mode and a few turns.
import * as fc from "fast-check";
import { BEHAVIOURS } from "./behaviours.ts";

const MAX_TURNS = 6;

function episodeIn(mode, { calls }) {
  const behaviours = Object.entries(BEHAVIOURS)
    .filter(([, { needs }]) => !needs || mode === "agent" && calls[needs])
    .flatMap(([name, { weight = 1 }]) => Array(weight).fill(name));
  const turn = fc.record({
    behaviour: fc.constantFrom(...behaviours),
    /** How long the user waits before asking, and the model before each reply. */
    gapMs: fc.constantFrom(0, 0, 300, 1000, 1500),
    thinkMs: fc.constantFrom(0, 0, 50, 700),
    /** When a stop that is not tied to the answer comes. */
    stopMs: fc.constantFrom(1, 20, 80, 250, 600, 1500),
  });
  return fc.record({
    mode: fc.constant(mode),
    way: fc.constantFrom(
      "conversation",
      "conversation",
      "conversation",
      "pool",
      "resumed",
      "oneOff",
    ),
    turns: fc.array(turn, { minLength: 2, maxLength: MAX_TURNS, size: "max" }),
  });
}

/** Episodes with `count` turns in all. */
export async function episodesFor({ invocationModes }, rig, count, seed) {
  const modes = ["agent", "agent", "agent", "readOnly", "advisor"].filter((mode) =>
    invocationModes[mode]
  );
  const any = fc.oneof(...modes.map((mode) => episodeIn(mode, rig)));
  const episodes = [];
  let left = count;
  for (const episode of await fc.sample(any, { seed, numRuns: count, unbiased: true })) {
    if (left > 0) episodes.push({ ...episode, turns: episode.turns.slice(0, left) });
    left -= episode.turns.length;
  }
  return episodes;
}

/** The shortest part of a failing episode that `play` still finds fault with. */
export async function shortest(episode, faults, play) {
  for (let at = episode.turns.length - 1; at >= 0 && episode.turns.length > 1; at--) {
    const shorter = { ...episode, turns: episode.turns.toSpliced(at, 1) };
    const found = await play(shorter);
    if (found.length > 0) [episode, faults] = [shorter, found];
  }
  return { episode, faults };
}
