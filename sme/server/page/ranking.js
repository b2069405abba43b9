// The ranking. The server pages and searches it, so the browser holds one page at any size.

import { complain } from "./activity.js";
import * as api from "./api.js";
import { byId, html } from "./dom.js";
import { offerCsv } from "./download.js";
import { counted, fromLog, padded, rounded, whole } from "./format.js";
import { highlight } from "./subgraph.js";

export const PAGE_ROWS = 12; // as tall as the drawing beside them
const ROUNDING = 1e-7; // a smaller error shows in no digit of the table
const TYPING_MILLISECONDS = 150; // a pause this long starts a search

let query, topLog, turning, typing;

/** Takes the first page. */
export function show(report, given, graphName) {
  query = given;
  topLog = report.ranking[0]?.log_value;
  byId("search").value = "";
  byId("accuracy").replaceChildren(...accuracy(report));
  offerCsv(byId("ranking-csv"), "centrality", query, graphName);
  showPage(report, 0);
}

/** Drop the page that is on its way. */
export function stop() {
  clearTimeout(typing);
  turning?.abort();
  byId("rows").ariaBusy = null;
}

function accuracy({ beta, error, probes, certain_top: settled, device }) {
  const isExact = !probes && error < ROUNDING;
  const claim = isExact ? "Exact, to rounding" : `95% of nodes within ${rounded(100 * error, 2)}%`;
  const method = probes ? `${counted(probes, "probe")} on ${device}` : `Computed on ${device}`;
  const title = `${method}. The error is relative to value − 1.`;
  const rest = ` · ${counted(settled, "rank")} settled · β = ${rounded(beta, 6)}`;
  return [html("strong", { title }, claim), rest];
}

async function turnTo(offset) {
  stop();
  const { signal } = (turning = new AbortController());
  const view = { top: PAGE_ROWS, offset, search: byId("search").value.trim() };
  byId("rows").ariaBusy = true;
  try {
    showPage(await api.compute("centrality", { ...query, ...view }, { signal }), offset);
  } catch (error) {
    if (!signal.aborted) complain(error);
  }
  if (!signal.aborted) byId("rows").ariaBusy = null;
}

function showPage({ ranking, matches, graph, certain_top: settled }, offset) {
  const total = matches ?? graph.nodes;
  const end = offset + ranking.length;
  byId("rows").replaceChildren(...ranking.map((each) => row(each, each.rank <= settled)));
  byId("position").textContent = total
    ? `${whole(offset + 1)}–${whole(end)} of ${whole(total)}${matches ? " found" : ""}`
    : "No node found";
  pageButton(byId("previous"), offset > 0, offset - PAGE_ROWS);
  pageButton(byId("next"), end < total, end);
}

/** Not `disabled`, which would drop the keyboard's focus at the last page. */
function pageButton(button, isPossible, offset) {
  button.ariaDisabled = !isPossible;
  button.onclick = isPossible ? () => turnTo(offset) : null;
}

function row({ rank, node, log_value: log }, isSettled) {
  const name = html("th", { scope: "row", title: node }, html("bdi", {}, node));
  name.style.setProperty("--share", excessShare(log));
  return html(
    "tr",
    { pointerenter: () => highlight(rank - 1), pointerleave: () => highlight() },
    html("td", isSettled ? {} : { title: "Not settled" }, `${isSettled ? "" : "≈"}${whole(rank)}`),
    name,
    html("td", {}, fromLog(log)),
    html("td", {}, padded(log, 7)),
  );
}

/** (value − 1) over that of the first node, without overflow. */
const excessShare = (log) => (Math.exp(log - topLog) * Math.expm1(-log)) / Math.expm1(-topLog) || 0;

byId("search").addEventListener("input", () => {
  stop();
  typing = setTimeout(() => turnTo(0), TYPING_MILLISECONDS);
});
