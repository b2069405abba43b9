// The ranking of nodes or edges. The server pages and searches it, so its size does not matter.

import * as advice from "./advice.js";
import * as card from "./card.js";
import { byId, changed, html } from "./dom.js";
import * as download from "./download.js";
import { counted, parameter, rounded, whole } from "./format.js";
import * as measures from "./measures.js";
import * as rows from "./rows.js";
import * as state from "./state.js";
import * as subgraph from "./subgraph.js";

const PAGE_ROWS = 12; // as tall as the drawing beside them
const ROUNDING = 1e-7; // a smaller error shows in no digit of the table
const TYPING_MILLISECONDS = 40; // keys that come closer together make one search

let shownRun, typing;

export function show(view) {
  const { state: given, measure, first } = view;
  const isRanking = card.toggle("ranking", ["nodes", "pairs"].includes(measure.shape));
  byId("ranking-title").textContent = measure.title;
  const ranked =
    isRanking && card.admits("ranking", view, measure) && measures.ranking(measure, view);
  const report = ranked?.run?.value;
  showNotes(report, view);
  if (changed("search", given.search)) byId("search").value = given.search ?? "";
  showTypes(report, view);
  if (ranked) {
    const offset = Math.max(0, Number.parseInt(given.offset) || 0);
    const page = ranked.part({ top: PAGE_ROWS, offset, search: given.search?.trim() || undefined });
    if (page.value) shownRun = ranked.run;
    // While a page is on its way, the last one of the same ranking stays.
    const isReady = report && shownRun === ranked.run && !page.error;
    card.mark("ranking", view, isReady, [measure, page]);
    byId("rows").ariaBusy = page.value ? null : true;
    if (page.value && changed("page", page.value)) showPage(page.value, offset, report);
    rows.select(byId("rows"), given.node);
    download.offer(byId("ranking-csv"), measure, ranked.asked, [first]);
    view.report = report;
  }
  subgraph.show(view, ranked);
}

function showNotes(report, view) {
  if (!changed("notes", report)) return;
  const notes = report?.notes ?? [];
  const ways = advice.forMeasure(report?.fixes, view.measure, view);
  byId("notes").replaceChildren(
    ...(notes.length ? [advice.notice("hint", notes.join(" "), ...ways)] : []),
  );
}

/** The menu that ranks within one value of a node table's column. It outlasts each computation. */
function showTypes(report, { state: given, first, measure }) {
  const menu = byId("among");
  if (changed("types of", first.graph.id)) menu.replaceChildren(new Option("All nodes", ""));
  if (report && changed("types", first.graph.id, JSON.stringify(report.columns))) {
    const option = (column) => (value) => new Option(`${column}: ${value}`, `${column}=${value}`);
    const groups = Object.entries(report.columns ?? {})
      .filter(([, values]) => values?.length > 1 && values.length < first.graph.nodes)
      .map(([label, values]) => html("optgroup", { label }, ...values.map(option(label))));
    menu.replaceChildren(new Option("All nodes", ""), ...groups);
  }
  if (given.among && ![...menu.options].some(({ value }) => value === given.among))
    menu.append(new Option(given.among, given.among));
  menu.value = given.among ?? "";
  menu.hidden = menu.length === 1 || !measure.options.some(({ name }) => name === "among");
}

function showPage({ ranking, matches, count, columns }, offset, report) {
  const total = matches ?? count;
  const end = offset + ranking.length;
  byId("accuracy").replaceChildren(...accuracy(report));
  rows.fill(byId("rows"), ranking, report.ranking[0], Object.keys(columns ?? {}));
  const position = `${whole(offset + 1)}–${whole(end)} of ${whole(total)}${matches ? " found" : ""}`;
  const unsettled = ranking.every(({ settled }) => settled) ? "" : " · ≈ is not settled";
  byId("position").textContent = ranking.length ? position + unsettled : "Nothing found";
  pageButton(byId("previous"), offset > 0, Math.min(offset, total) - PAGE_ROWS);
  pageButton(byId("next"), end < total, end);
}

function accuracy(report) {
  const { error, probes, certain_top: settled, device } = report;
  const isExact = !probes && error < ROUNDING;
  const claim = isExact ? "Exact, to rounding" : `95% within ${rounded(100 * error, 2)}%`;
  const title = probes ? `${counted(probes, "probe")} on ${device}` : `Computed on ${device}`;
  const rest = [`${counted(settled, "rank")} settled`, parameter(report)].filter(Boolean);
  return [html("strong", { title }, claim), ...rest.map((each) => ` · ${each}`)];
}

/** Not `disabled`, which would drop the keyboard's focus at the last page. */
function pageButton(button, isPossible, offset) {
  const turn = () => state.change({ offset: offset > 0 ? offset : undefined }, { inPlace: true });
  button.ariaDisabled = !isPossible;
  button.onclick = isPossible ? turn : null;
}

byId("among").onchange = ({ target }) =>
  state.change({ among: target.value || undefined, offset: undefined });

byId("search").oninput = ({ target }) => {
  const search = () =>
    state.change({ search: target.value || undefined, offset: undefined }, { inPlace: true });
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MILLISECONDS);
};
