// The rows of a ranking, as a table.

import { html } from "./dom.js";
import { cell, fromLog, padded, rankOf } from "./format.js";
import * as state from "./state.js";
import { highlight } from "./subgraph.js";

/** Bars are drawn against the row that is `best`. `columns` are those of the node table. */
export function fill(body, ranking, best, columns = []) {
  const last = columns.length ? columns : ["Log value"];
  const heading = (text, kind) => html("th", { scope: "col", class: kind }, text);
  body.previousElementSibling.replaceChildren(
    html(
      "tr",
      {},
      ...["Rank", best && "source" in best ? "Edge" : "Node", "Value"].map((text) => heading(text)),
      ...last.map((text) => heading(text, columns.length ? "attribute" : "log")),
    ),
  );
  body.replaceChildren(...ranking.map((each) => row(each, best, columns)));
}

export function select(body, node) {
  for (const each of body.rows) each.ariaCurrent = node !== undefined && each.dataset.node === node;
}

function row(given, best, columns) {
  const { node, source, target, log_value: log, settled } = given;
  const labels = node === undefined ? [link(source), " – ", link(target)] : [link(node)];
  const name = html("th", { scope: "row" }, ...labels);
  name.style.setProperty("--share", log === null ? 0 : share(log, best));
  const last = columns.length
    ? columns.map((column) => html("td", { class: "attribute" }, ofEnds(given, column)))
    : [html("td", { class: "log" }, log === null ? "−∞" : padded(log, 7))];
  return html(
    "tr",
    { "data-node": node, pointerenter: () => highlight(node), pointerleave: () => highlight() },
    html("td", settled ? {} : { title: "Not settled" }, rankOf(given)),
    name,
    html("td", {}, fromLog(log)),
    ...last,
  );
}

/** A node's value in a column of the node table, or those of an edge's two ends. */
function ofEnds({ node, attributes }, column) {
  const names = node === undefined ? [`source ${column}`, `target ${column}`] : [column];
  return names.map((name) => cell(attributes?.[name])).join(" – ");
}

/** Of the best row's value, without overflow. Centralities start at 1, and so do their bars. */
function share(log, { log_value: top, node }) {
  const ratio = Math.exp(log - top);
  return node !== undefined && top > 0 ? (ratio * Math.expm1(-log)) / Math.expm1(-top) : ratio;
}

const link = (node) =>
  html("button", { class: "link", click: () => state.change({ node }) }, html("bdi", {}, node));
