// The measures that are one number each, together.

import * as card from "./card.js";
import { byId, changed, html } from "./dom.js";
import { fromLog, parameter, rounded } from "./format.js";
import * as measures from "./measures.js";
import * as state from "./state.js";

const ROUNDING = 1e-7; // a smaller relative error shows in no digit

export function show(view) {
  const isAll = view.state.scalars === "all" || measures.isQuick(view.first.graph);
  const offered = measures.all().filter((each) => measures.isNumber(each) && fits(each, view));
  const ask = (measure) => measures.report(measure.title, measure, measures.query(measure, view));
  const found = offered
    .toSorted((a, b) => (b === view.measure) - (a === view.measure))
    .filter((measure) => isAll || measure === view.measure)
    .map((measure) => [measure, ask(measure)]);
  card.mark("scalars", view, true, ...found);
  byId("all-scalars").hidden = isAll;
  const outcomes = found.flatMap(([, { value, error }]) => [value, error]);
  if (changed("scalars", view.measure, offered.length, ...outcomes)) {
    const needs = new Map(found);
    byId("numbers").replaceChildren(...offered.map((each) => tile(each, needs.get(each), view)));
  }
}

/** Balance is about the weights' signs. */
const fits = (measure, view) =>
  measure === view.measure ||
  (measure.shape === "scalar" &&
    measures.suits(measure, view) &&
    (measure.name !== "balance" || view.first.graph.has_weights));

function tile(measure, need, view) {
  const report = need?.value;
  const missing = need && !need.error ? "…" : "–";
  return html(
    "div",
    { title: measure.summary, "aria-current": measure === view.measure },
    html("dt", {}, measure.title),
    html("dd", {}, report ? value(report) : missing),
    html("dd", {}, report ? [spread(report), parameter(report)].filter(Boolean).join(" · ") : ""),
  );
}

const value = (report) =>
  report.value === null ? fromLog(report.log_value) : rounded(report.value, 5);

/** The standard error. That of a logarithm is the relative one of a value past float64. */
function spread({ value: number, stderr, log_stderr: relative }) {
  if (number === null) return relative > ROUNDING && `± ${rounded(100 * relative, 2)}%`;
  return stderr > ROUNDING * Math.abs(number) && `± ${rounded(stderr, 2)}`;
}

byId("all-scalars").onclick = () => state.change({ scalars: "all" }, { inPlace: true });
