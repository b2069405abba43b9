// The requests, which follow from the view.
//
// While the view is drawn, it names all that it needs from the server, the most urgent first. A
// need that it has named before goes on, or keeps its answer. One that it no longer names is
// dropped, and its job with it. Each answer draws the view again.

export const CANCELLED = new Error("Cancelled.");

let known = new Map();
let named = new Map();
let view;

/** `draw()` names the needs, and `report()` is called whenever one has made progress. */
export function start(draw, report) {
  view = { draw, report };
  update();
}

/**
 * A need has a `value` or an `error` once `fetch(task)` has ended, and `key` tells it from others.
 * The task has a `signal`, and takes the progress through `report(phase, share)`.
 */
export function need(title, key, fetch) {
  const id = JSON.stringify(key);
  if (!named.has(id)) named.set(id, known.get(id) ?? { title, fetch });
  return named.get(id);
}

export function update() {
  named = new Map();
  view.draw();
  for (const [id, each] of known) if (!named.has(id)) each.controller?.abort();
  known = named;
  const [next] = pending();
  if (next && !next.controller) run(next);
  view.report();
}

export const pending = () => [...named.values()].filter((each) => !each.value && !each.error);

export const errors = () => [...named.values()].flatMap((each) => each.error ?? []);

export function cancel() {
  for (const each of pending()) {
    each.controller?.abort();
    each.error = CANCELLED;
  }
  update();
}

/** Ask again for what has failed, or only for what has failed in this way. */
export function retry(isChosen = () => true) {
  for (const [id, { error }] of known) if (error && isChosen(error)) known.delete(id);
  update();
}

async function run(each) {
  const { signal } = (each.controller = new AbortController());
  function report(phase, share) {
    Object.assign(each, { phase, share });
    view.report();
  }
  const outcome = await each.fetch({ signal, report }).then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
  if (signal.aborted) return;
  Object.assign(each, outcome);
  update();
}
