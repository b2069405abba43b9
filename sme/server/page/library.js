// The graphs to choose from: the examples and the stored ones, as lists and as a second graph.

import { complain } from "./activity.js";
import * as api from "./api.js";
import { byId, html } from "./dom.js";
import { counted } from "./format.js";
import { Source } from "./source.js";

let examples = [];
let stored = [];
let chosen = {};
let handlers;

/** Takes the handlers `open(source)`, `compare(source)` and `deleted(id)`. */
export async function start(given) {
  handlers = given;
  examples = (await api.get("page/examples")).map((example) => new Source(example));
  byId("examples").replaceChildren(...examples.map((each) => item(each, each.credit)));
  byId("try").onclick = () => handlers.open(examples[0]);
  await refresh();
}

export async function refresh() {
  const graphs = await api.get("v1/graphs", { kept: true });
  const known = (graph) =>
    stored.find((each) => each.graph.id === graph.id && each.name === graph.name);
  stored = graphs.map((graph) => known(graph) ?? new Source({ name: graph.name, graph }));
  byId("stored").replaceChildren(...stored.map(storedItem));
  mark(chosen);
}

/** Show which graphs are open: `{first, second}`. */
export function mark(sources) {
  const { first, second } = (chosen = sources);
  const isOpen = (each) => each === first || (!each.path && each.graph.id === first?.graph?.id);
  for (const each of [...examples, ...stored]) each.button.ariaCurrent = isOpen(each);

  const offered = [undefined];
  function option(source) {
    const value = offered.push(source) - 1;
    return new Option(source.name, value, false, source === second);
  }
  const unlisted = second && ![...examples, ...stored].includes(second) ? [second] : [];
  const groups = Object.entries({ File: unlisted, Stored: stored, Examples: examples })
    .filter(([, members]) => members.length)
    .map(([label, members]) => html("optgroup", { label }, ...members.map(option)));
  byId("other").replaceChildren(new Option("nothing", 0, false, !second), ...groups);
  byId("other").onchange = ({ target }) => handlers.compare(offered[target.value]);
}

function item(source, detail, ...actions) {
  const lines = [html("bdi", {}, source.name), " ", html("small", {}, detail)];
  source.button = html("button", { click: () => handlers.open(source) }, ...lines);
  return html("li", {}, source.button, ...actions);
}

function storedItem(source) {
  const { id, name, nodes, edges } = source.graph;
  async function remove() {
    if (!confirm(`Delete ${name} and its results from the server?`)) return;
    handlers.deleted(id);
    await api.remove(`v1/graphs/${id}`).finally(refresh);
    byId("stored-title").focus();
  }
  const label = `Delete ${name}`;
  const attributes = { class: "delete", "aria-label": label, title: label };
  const button = html("button", { ...attributes, click: () => remove().catch(complain) }, "×");
  return item(source, `${counted(nodes, "node")}, ${counted(edges, "edge")}`, button);
}
