// The graphs to choose from: the examples and the stored ones, as lists and as a second graph.

import * as actions from "./actions.js";
import * as api from "./api.js";
import { byId, changed, html } from "./dom.js";
import { counted, moment } from "./format.js";
import * as needs from "./needs.js";
import * as problems from "./problems.js";
import { referenceTo } from "./sources.js";
import * as state from "./state.js";

let stored = []; // a graph's copies are listed one by one
let asked = 0;

export async function refresh() {
  const turn = ++asked;
  const graphs = await api.peek("v1/graphs", { kept: true });
  if (!graphs || turn !== asked) return;
  const copies = graphs
    .flatMap((graph) => graph.copies.map((copy) => entry(graph, copy)))
    .sort((a, b) => b.created - a.created);
  if (JSON.stringify(copies) === JSON.stringify(stored)) return;
  stored = copies;
  needs.update();
}

/** A name, and what tells it from others of that name. */
export function fullName({ name, copy }, others) {
  const weight = copy?.columns.weight ?? copy?.options.weight;
  const isAmbiguous = others.filter((other) => other.name === name).length > 1;
  const details = [weight, isAmbiguous && copy && moment(copy.created)].filter(Boolean);
  return details.length ? `${name} (${details.join(", ")})` : name;
}

export function show(view, given = []) {
  const { first, second, measure } = view;
  const examples = given.map(({ key, name, credit }) => ({
    reference: `example.${key}`,
    name,
    details: [credit],
  }));
  if (changed("examples", given.length)) byId("examples").replaceChildren(...examples.map(item));
  if (changed("stored", stored)) byId("stored").replaceChildren(...stored.map(item));
  if (changed("opened", Boolean(measure), first?.copy, second?.copy) && measure) refresh();
  for (const button of document.querySelectorAll("[data-graph]"))
    button.ariaCurrent = button.dataset.graph === first?.reference;

  if (changed("others", stored, given.length, second?.reference, second?.name)) {
    const isListed = [...stored, ...examples].some((each) => each.reference === second?.reference);
    const groups = {
      File: second && !isListed ? [second] : [],
      Stored: stored,
      Examples: examples,
    };
    const option = (each) => new Option(fullName(each, stored), each.reference);
    byId("other").replaceChildren(
      new Option("nothing", ""),
      ...Object.entries(groups)
        .filter(([, members]) => members.length)
        .map(([label, members]) => html("optgroup", { label }, ...members.map(option))),
    );
    byId("other").value = second?.reference ?? "";
  }
  byId("other").onchange = ({ target }) => actions.compare(target.value || undefined, view);
}

function entry(graph, copy) {
  const weight = copy.columns.weight ?? copy.options.weight;
  const edges = counted(graph.edges, graph.directed ? "arc" : "edge");
  const how = [moment(copy.created), weight && `weights in ${weight}`, copy.node_table];
  return {
    reference: referenceTo(graph, copy),
    path: `v1/graphs/${graph.id}/copies/${copy.id}`,
    name: copy.name,
    copy,
    created: Date.parse(copy.created),
    isLast: graph.copies.length === 1,
    details: [`${counted(graph.nodes, "node")}, ${edges}`, how.filter(Boolean).join(" · ")],
  };
}

function item(graph) {
  const { reference, name, details, path } = graph;
  const lines = details.flatMap((detail) => [" ", html("small", {}, detail)]);
  const attributes = { "data-graph": reference, click: () => actions.open(reference) };
  const open = html("button", attributes, html("bdi", {}, name), ...lines);
  if (!path) return html("li", {}, open);
  const label = `Delete ${name}`;
  const click = () => remove(graph).catch(problems.tell);
  return html(
    "li",
    {},
    open,
    html("button", { class: "delete", "aria-label": label, title: label, click }, "×"),
  );
}

async function remove({ reference, name, path, isLast }) {
  if (!confirm(`Delete ${name}${isLast ? " and its results" : ""} from the server?`)) return;
  await api.remove(path).catch((error) => {
    if (error.status !== api.NOT_FOUND) throw error; // somebody else was quicker
  });
  const { graph, other } = state.current();
  if (graph === reference) state.set({});
  else if (other === reference) actions.compare(undefined, {});
  await refresh();
  byId("stored-title").focus();
}

byId("try").onclick = () => actions.open("example.les-miserables");
