// What was read, and how.

import * as advice from "./advice.js";
import { byId, changed, html } from "./dom.js";
import { whole } from "./format.js";
import * as measures from "./measures.js";

export function show(view) {
  const { state, first } = view;
  byId("welcome").hidden = Boolean(state.graph);
  byId("summary").hidden = !first;
  byId("table-pick").hidden = !first;
  document.title = first ? `${first.name} · sme` : "sme";
  byId("name").textContent = first?.name ?? "";
  byId("credit").textContent = first?.graph ? (first.credit ?? howItWasRead(first)) : "";
  if (changed("summary", Boolean(first)) && first) focus(); // on a phone, it is far below

  const facts = first?.graph ? factsOf(view) : {};
  if (changed("facts", JSON.stringify(facts))) {
    const fact = ([term, value]) => html("div", {}, html("dt", {}, term), html("dd", {}, value));
    byId("facts").replaceChildren(...Object.entries(facts).map(fact));
  }
  const hasArcs = Boolean(first?.graph) && measures.hasArcs(state, first);
  if (changed("arcs", hasArcs)) {
    const message =
      "The graph is directed. The menu of measures begins with those that follow arcs.";
    byId("arcs").replaceChildren(
      ...(hasArcs ? [advice.notice("hint", message, advice.dropDirections())] : []),
    );
  }
}

/** The keyboard goes on from here, to the progress and the results. */
export function focus() {
  requestAnimationFrame(() => {
    byId("name").focus({ preventScroll: true });
    byId("summary").scrollIntoView();
  });
}

function howItWasRead({ copy }) {
  const { source, target, weight } = copy?.columns ?? {};
  const others = Object.entries(copy?.options ?? {}).filter(([name]) => !copy.columns[name]);
  return [
    source && `Edges from the columns ${source} and ${target}`,
    weight && `weights in ${weight}`,
    copy?.node_table && `nodes from ${copy.node_table}`,
    ...others.map(([name, value]) => `${name}=${value}`),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** A result tells how its measure took the graph, as arcs or as edges. */
function factsOf(view) {
  const { has_weights: hasWeights } = view.first.graph;
  const {
    nodes,
    edges,
    directed,
    loops,
    merged_repeats: repeats,
  } = view.report?.graph ?? view.first.graph;
  return {
    Nodes: whole(nodes),
    [directed ? "Arcs" : "Edges"]: whole(edges),
    Loops: whole(loops),
    "Merged repeats": whole(repeats),
    Weights: hasWeights ? (measures.weighted(view) === "true" ? "used" : "not used") : "none",
  };
}
