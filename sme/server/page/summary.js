// What was read.

import { byId, html } from "./dom.js";
import { whole } from "./format.js";

/** Only the name, until there is a `graph`. */
export function show({ name, credit = "" }, graph, weighted) {
  document.title = `${name} · sme`;
  byId("name").textContent = name;
  byId("credit").textContent = credit;
  const facts = graph && {
    Nodes: whole(graph.nodes),
    Edges: whole(graph.edges),
    Loops: whole(graph.loops),
    "Merged repeats": whole(graph.merged_repeats),
    Weights: graph.has_weights ? (weighted ? "used" : "not used") : "none",
  };
  const fact = ([term, value]) => html("div", {}, html("dt", {}, term), html("dd", {}, value));
  byId("facts").replaceChildren(...Object.entries(facts ?? {}).map(fact));
  byId("summary").hidden = false;
  byId("welcome").hidden = true;
}

/** The keyboard goes on from here, to the progress and the results. */
export function focus() {
  byId("name").focus({ preventScroll: true });
  byId("summary").scrollIntoView();
}

export function clear() {
  document.title = "sme";
  byId("summary").hidden = true;
  byId("welcome").hidden = false;
}
