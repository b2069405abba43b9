// The measures that are one number each, together.

import * as card from "./card.js";
import { byId, changed, html } from "./dom.js";
import { fromLog, parameter, rounded } from "./format.js";
import * as measures from "./measures.js";
import * as state from "./state.js";

const ROUNDING = 1e-7; // a smaller relative error shows in no digit
const MIN_LOG = -700; // below this, float64 soon loses digits

export function show(view) {
  const isAll = view.state.scalars === "all" || measures.isQuick(view.first.graph);
  const offered = measures.all().filter((each) => measures.isNumber(each) && fits(each, view));
  const ask = (measure) => measures.report(measure.title, measure, measures.query(measure, view));
  const found = offered
    .toSorted((a, b) => (b === view.measure) - (a === view.measure))
    .filter((measure) => isAll || measure === view.measure)
    .map((measure) => [measure, ask(measure)]);
  card.mark("scalars", view, true, ...found);
  view.report ??= found.find(([measure]) => measure === view.measure)?.[1].value;
  byId("all-scalars").hidden = isAll;
  const outcomes = found.flatMap(([, { value, error }]) => [value, error]);
  if (changed("scalars", view.measure, offered.length, ...outcomes)) {
    const needs = new Map(found);
    const shown = offered.flatMap((each) => tiles(each, needs.get(each), view));
    byId("numbers").replaceChildren(...shown);
  }
}

const fits = (measure, view) =>
  measure === view.measure ||
  (measure.shape === "scalar" &&
    measures.suits(measure, view) &&
    (measure.name !== "balance" || hasSigns(view)));

/** Balance is about the weights' signs, and takes them unless they were turned off. */
const hasSigns = (view) => view.first.graph.has_weights && measures.weighted(view) !== "false";

/** The trace gets one for each of its functions. */
function tiles(measure, need, view) {
  const report = need?.value;
  if (!Array.isArray(report?.value)) return [tile(measure, need, view)];
  return report.functions.map((name, place) => {
    const own = { ...report, name, value: report.value[place], stderr: report.stderr[place] };
    return tile(measure, { value: own }, view);
  });
}

function tile(measure, need, view) {
  const report = need?.value;
  const missing = need && !need.error ? "…" : "–";
  const details = report
    ? [spread(report), report.name, parameter(report), ownWeights(report, view)]
    : [];
  return html(
    "div",
    { title: measure.summary, "aria-current": measure === view.measure },
    html("dt", {}, measure.title),
    html("dd", {}, report ? value(report) : missing),
    html("dd", {}, details.filter(Boolean).join(" · ")),
  );
}

/** Says so where a measure took the weights although the rest of the page does not. */
const ownWeights = ({ graph }, view) =>
  hasSigns(view) && !measures.weighted(view) && !graph.unused_weights && "weighted";

/** Whether only its logarithm holds the value, which is too large or too small. */
const isPastFloat64 = (report) => report.value === null || report.log_value < MIN_LOG;

const value = (report) =>
  isPastFloat64(report) ? fromLog(report.log_value) : rounded(report.value, 5);

/** The standard error. That of a logarithm is the relative one of a value past float64. */
function spread(report) {
  const { value: number, stderr, log_stderr: relative } = report;
  if (isPastFloat64(report)) return relative > ROUNDING && `± ${rounded(100 * relative, 2)}%`;
  return stderr > ROUNDING * Math.abs(number) && `± ${rounded(stderr, 2)}`;
}

byId("all-scalars").onclick = () => state.change({ scalars: "all" }, { inPlace: true });
