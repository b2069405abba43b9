// One node: its columns, its rank by each measure, and the nodes that are most related to it.

import * as card from "./card.js";
import { byId, changed, html } from "./dom.js";
import { cell, fromLog, parameter, rankOf, whole } from "./format.js";
import * as measures from "./measures.js";
import * as rows from "./rows.js";
import * as state from "./state.js";

const RELATED_ROWS = 8;

export function show(view) {
  const { node, ranks } = view.state;
  const isShown = card.toggle("node", node !== undefined);
  const isNew = changed("node", node);
  if (!isShown) return;
  byId("node-name").textContent = node;

  const related = measures.find("related-nodes");
  const offered = measures.ofShape("nodes").filter((each) => each !== related && fits(each, view));
  const isAll = ranks === "all" || measures.isQuick(view.first.graph);
  const lookUp = (measure) => [measure, measures.ranking(measure, view).part({ lookup: node })];
  const own = offered.filter((each) => each === view.measure).map(lookUp);
  const near = measures.suits(related, view)
    ? measures.ranking(related, view).part({ top: RELATED_ROWS + 1 })
    : undefined;
  const found = [...own, ...offered.filter((each) => isAll && each !== view.measure).map(lookUp)];

  card.mark("node", view, true, ...(near ? [[related, near]] : []), ...found);
  byId("all-ranks").hidden = isAll;
  const reports = found.map(([, { value }]) => value);
  if (changed("ranks", node, ...reports, ...found.map(([, { error }]) => error))) {
    byId("ranks").replaceChildren(...found.map((each) => rankRow(each, view)));
    showColumns(reports.find((report) => report?.ranking.length)?.ranking[0].attributes);
  }
  if (changed("related", near?.value, near?.error, Boolean(near))) showRelated(near, node);
  if (isNew) byId("node").scrollIntoView({ block: "nearest" });
}

/** Hubs and authorities would take any list of edges as arcs. */
const fits = (measure, view) =>
  measure === view.measure ||
  (measures.suits(measure, view) &&
    (measure.arcs !== "always" || measures.hasArcs(view.state, view.first)));

function rankRow([measure, { value: report, error }], view) {
  const setting = [parameter(report ?? {}), measures.query(measure, view).among];
  const row = report?.ranking[0];
  const missing = report ? "not ranked" : error ? "no result" : "…";
  return html(
    "tr",
    {},
    html(
      "th",
      { scope: "row" },
      measure.title,
      " ",
      html("small", {}, setting.filter(Boolean).join(" · ")),
    ),
    html("td", {}, row ? `${rankOf(row)} of ${whole(report.count)}` : missing),
    html("td", {}, row ? fromLog(row.log_value) : ""),
  );
}

function showColumns(attributes = {}) {
  const fact = ([column, value]) =>
    html("div", {}, html("dt", {}, column), html("dd", {}, cell(value)));
  byId("node-columns").replaceChildren(...Object.entries(attributes).map(fact));
}

function showRelated(near, node) {
  const report = near?.value;
  const others = (report?.ranking ?? [])
    .filter((row) => row.node !== node && row.log_value !== null)
    .slice(0, RELATED_ROWS);
  const waiting = near?.error ? "No result" : "…";
  const known = others.length ? parameter(report) : "No walk leads to another node";
  byId("related-caption").textContent = near
    ? report
      ? known
      : waiting
    : "Only without directions";
  byId("related").parentElement.hidden = !others.length;
  rows.fill(byId("related"), others, others[0]);
}

byId("node-close").onclick = () => state.change({ node: undefined });
byId("all-ranks").onclick = () => state.change({ ranks: "all" }, { inPlace: true });
