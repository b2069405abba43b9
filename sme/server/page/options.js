// The sidebar's menu of measures and their options. The registry describes them all.

import { byId, changed, html } from "./dom.js";
import { symbol, words } from "./format.js";
import * as measures from "./measures.js";
import { isForReading } from "./measures.js";

const OPERANDS = ["function", "node", "pairs", "vectors", "kinds", "times"];
const MAIN = [
  ...OPERANDS,
  "beta",
  "alpha",
  "direction",
  "rtol",
  "weighted",
  "directed",
  "undirected",
];
const COLUMNS = ["source", "target", "weight"];
const ELSEWHERE = ["among", "spectrogram.matrix", "spectrogram.bins"]; // their cards offer these
const SHAPES = { nodes: "Nodes", pairs: "Edges", scalar: "The whole graph", curve: "Curves" };

let fields = new Map(); // by the state's name, each with its `input` and the value `shown` in it

export function show(view) {
  const { state, first, measure } = view;
  showMenu(view);
  if (changed("fields", measure)) build(view);
  const values = { ...state, ...first?.reading, weighted: measures.weighted(view) };
  for (const [name, each] of fields) {
    const value = values[name] ?? "";
    if (value !== each.shown) write(each.input, (each.shown = value)); // an edit stays otherwise
    if (isForReading(name)) each.input.placeholder = first?.copy?.columns[name] ?? each.usual;
  }
  if (changed("columns", first?.columns))
    byId("columns").replaceChildren(...(first?.columns ?? []).map((name) => new Option(name)));
  byId("compute").disabled = !first;
}

/** The changes of the state that the fields ask for. They then show the state again. */
export function takeEdits() {
  const edits = {};
  for (const [name, each] of fields) {
    const value = read(each.input, each.shown);
    // An empty reading option is a change too: the file may have been read with a value.
    if (value !== each.shown) edits[name] = value || (isForReading(name) ? "" : undefined);
    each.shown = undefined;
  }
  if (edits.weight) edits.weighted ??= "true";
  if (edits.directed === "true") edits.undirected = undefined;
  else if (edits.undirected === "true") edits.directed = undefined;
  return edits;
}

/** A labelled field for an option of the registry. */
export function field(option, id) {
  const input = control(option);
  const about = html("small", { id: `about-${id}` }, option.description ?? "");
  input.id = `option-${id}`;
  input.setAttribute("aria-describedby", about.id);
  const label = html("label", { for: input.id }, symbol(option.name));
  return { input, element: html("div", { class: "field" }, label, input, about) };
}

export function write(input, value) {
  if (input.type === "checkbox") input.checked = value === "true";
  else input.value = value;
  if (input.selectedIndex < 0) input.value = ""; // the default, by its name
  if (value) input.closest("details")?.setAttribute("open", "");
}

/** As text. Empty stands for the default, but unticking `weighted` is a choice of its own. */
function read(input, shown) {
  if (input.type !== "checkbox") return input.value.trim();
  if (input.checked) return "true";
  return shown && input.id === "option-weighted" ? "false" : "";
}

/** Those that cannot take the graph's arcs come last. */
function showMenu(view) {
  const menu = byId("measure");
  if (changed("menu", measures.all(), measures.hasArcs(view.state, view.first))) {
    const offered = measures.all().filter(({ name }) => name !== "compare"); // the spectrum's card
    const groups = Object.groupBy(offered, (measure) => SHAPES[measure.shape] ?? "More");
    const option = ({ name, title }) => new Option(title, name);
    const suits = (measure) => measures.suits(measure, view);
    const listed = [
      ...Object.entries(groups).map(([label, members]) => [label, members.filter(suits)]),
      ["Only without directions", offered.filter((measure) => !suits(measure))],
    ];
    menu.replaceChildren(
      ...listed
        .filter(([, members]) => members.length)
        .map(([label, members]) => html("optgroup", { label }, ...members.map(option))),
    );
  }
  menu.value = view.measure.name;
  byId("about-measure").textContent = view.measure.summary;
}

function build(view) {
  const places = { main: [], reading: [], computing: [] };
  fields = new Map();
  const order = ({ name }) => MAIN.indexOf(name);
  for (const option of view.measure.options.toSorted((a, b) => order(a) - order(b))) {
    const name = measures.key(view.measure, option.name, view);
    if (ELSEWHERE.includes(name)) continue;
    const { input, element } = field(option, name);
    if (COLUMNS.includes(name)) input.setAttribute("list", "columns");
    fields.set(name, { input, usual: input.placeholder ?? "" });
    const isMain = MAIN.includes(option.name) || option.required;
    const isOfFile = ["file", "graph"].includes(option.group);
    places[isMain ? "main" : isOfFile ? "reading" : "computing"].push(element);
  }
  for (const [place, elements] of Object.entries(places))
    byId(`${place}-options`).replaceChildren(...elements);
}

/** Numbers are typed as text: a number field would turn a typing error into the default. */
function control({ name, type, choices, list, default: given, required }) {
  const isSwitch = type === "boolean" && (given === false || name === "weighted");
  if (isSwitch) return html("input", { type: "checkbox" });
  const usual = required ? "" : String(given ?? "auto");
  const offered = type === "boolean" ? ["true", "false"] : type === "text" && !list ? choices : [];
  if (!offered?.length) {
    const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: false };
    return html("input", { type: "text", placeholder: usual, ...plain });
  }
  const option = (value) => html("option", { value }, words(value || usual));
  return html("select", {}, ...["", ...offered.filter((each) => each !== usual)].map(option));
}
