// Drives a real connection and turn from bytes, with no process behind them.
import { Connection } from "../../runner/connection/connection.ts";
import { modeOptions } from "../../runner/plan/options.ts";
import { Turn } from "../../runner/turn/turn.ts";

/** A connection, the listener that its process would call, and what it wrote to that. */
export function connectionFor(plan) {
  const connection = new Connection(plan);
  const written = [];
  let pipes;
  connection.spawn((listener) => {
    pipes = listener;
    const nothing = () => {};
    const write = (text) => written.push(text);
    return {
      write,
      closeStdin: nothing,
      hold: nothing,
      moment: nothing,
      release: nothing,
      stop: () => [],
    };
  });
  const say = (...events) =>
    pipes.stdout(Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join("")));
  return { connection, pipes, written, say };
}

/** Begins a turn on a connection. */
export function turnOn(connection, options = {}) {
  const { definition, request, live } = connection.plan;
  const events = [];
  const onEvent = (event) => events.push(event);
  const turn = new Turn(definition, { ...modeOptions(request.mode), ...options, onEvent });
  turn.begin(connection.plan);
  const over = connection.play(turn, live ? { prompt: "x", images: [] } : undefined);
  return { turn, events, over };
}

/** Plays a one-off run whose process prints what `print` hands to its pipes. */
export async function playBytes(plan, print) {
  const { connection, pipes } = connectionFor(plan);
  const { turn, events } = turnOn(connection);
  connection.start();
  print(pipes);
  await connection.close();
  return { result: await turn.result(), events };
}
