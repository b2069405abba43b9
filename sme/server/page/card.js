// What all cards share: one that waits for its result shows nothing of the last, which would now
// be wrong, and one whose measure has failed says why.

import * as advice from "./advice.js";
import { byId } from "./dom.js";
import * as measures from "./measures.js";
import * as problems from "./problems.js";

const NO_ARCS = {
  error: "arcs",
  make: () =>
    advice.notice("hint", "This needs a graph without directions.", advice.dropDirections()),
};

/** Returns `isShown`. */
export function toggle(id, isShown) {
  byId(id).hidden = !isShown;
  return Boolean(isShown);
}

/** `outcomes` are the card's needs, each as `[measure, need]`. Returns `isReady`. */
export function mark(id, view, isReady, ...outcomes) {
  const notices = outcomes.map(([measure, { error }]) =>
    problems.noticeOf(error, ({ fixes }) => advice.forMeasure(fixes, measure, view)),
  );
  const isWaiting = outcomes.some(([, { value, error }]) => !value && !error);
  return set(id, isReady, isWaiting, notices);
}

/** If the measure cannot take the graph's arcs, the card says so. Returns whether it can. */
export function admits(id, view, measure) {
  return measures.suits(measure, view) || set(id, false, false, [NO_ARCS]);
}

function set(id, isReady, isWaiting, notices) {
  const card = byId(id);
  card.classList.toggle("stale", !isReady);
  card.classList.toggle("waiting", isWaiting);
  problems.showIn(card.querySelector(".trouble"), ...notices);
  return Boolean(isReady);
}
