// The options' fields. They come from the OpenAPI schema, so a new option needs no change here.

import * as api from "./api.js";
import { byId, html } from "./dom.js";
import { words } from "./format.js";

const MAIN = ["beta", "rtol", "weighted", "undirected"];
const OF_SPECTRUM = ["matrix", "bins"];
const OF_REQUEST = ["graph", "keep", "name", "wait"]; // the page sets these itself
const OF_WEIGHTS = ["weighted", "duplicates"]; // they suit one graph, as the reading options do
const TITLES = { beta: "β" };

const fields = new Map();
const taken = {}; // for each route, the names of its parameters

export async function build() {
  const { paths } = await api.get("openapi.json");
  const parameters = (route, method = "post") =>
    paths[`/v1/${route}`][method].parameters.filter(({ name }) => !OF_REQUEST.includes(name));
  const names = (...route) => parameters(...route).map(({ name }) => name);
  for (const route of ["graphs", "centrality", "spectrogram", "compare"])
    taken[route] = names(route);

  function add(place, route, chosen) {
    for (const name of chosen.filter((each) => !fields.has(each))) {
      const { schema } = parameters(route).find((each) => each.name === name);
      byId(place).append(field(name, schema));
    }
  }
  const ofView = names("jobs/{id}/result", "get");
  add("main-options", "centrality", MAIN);
  add("reading-options", "graphs", taken.graphs);
  add(
    "computing-options",
    "centrality",
    taken.centrality.filter((name) => !ofView.includes(name)),
  );
  add("spectrum-options", "spectrogram", OF_SPECTRUM);
}

function field(name, schema) {
  const input = control(schema);
  const about = html("small", { id: `about-${name}` }, schema.description ?? "");
  input.id = `option-${name}`;
  input.setAttribute("aria-describedby", about.id);
  fields.set(name, input);
  const title = TITLES[name] ?? words(name);
  return html("div", { class: "field" }, html("label", { for: input.id }, title), input, about);
}

/** Numbers are typed as text: a number field would turn a typing error into the default. */
function control(schema) {
  if (schema.type === "boolean") return html("input", { type: "checkbox" });
  const kinds = schema.anyOf ?? [schema];
  const choices = kinds.flatMap(
    (kind) => kind.enum ?? (kind.type === "boolean" ? [true, false] : []),
  );
  const usual = String(schema.default ?? "auto");
  if (!choices.length) {
    const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: false };
    return html("input", { type: "text", placeholder: usual, ...plain });
  }
  const others = choices.filter((choice) => choice !== usual);
  const option = (value) => html("option", { value }, words(String(value) || usual));
  return html("select", {}, ...["", ...others].map(option));
}

export const has = (name) => fields.has(name);

export const isForReading = (name) => taken.graphs.includes(name);

/** As text. Empty stands for the default. */
function get(name) {
  const input = fields.get(name);
  return input.type === "checkbox" ? (input.checked ? "true" : "") : input.value.trim();
}

export function set(name, value) {
  const input = fields.get(name);
  if (input.type === "checkbox") input.checked = value === "true";
  else input.value = value;
  if (input.selectedIndex < 0) input.value = ""; // the default, by its name
  if (value) unfold(input);
}

export function focus(name) {
  unfold(fields.get(name));
  fields.get(name).focus();
}

const unfold = (input) => input.closest("details")?.setAttribute("open", "");

const values = (names) =>
  Object.fromEntries(names.map((name) => [name, get(name)]).filter(([, value]) => value));

/** What the sidebar's fields say. Those of the spectrum apply at once, and are read by `query`. */
export function read() {
  if (get("weight")) set("weighted", "true"); // naming the weights is a request for them
  return values([...fields.keys()].filter((name) => !OF_SPECTRUM.includes(name)));
}

/** Clear what was set for the last graph, but keep what has been typed since for the next one. */
export function forget(used) {
  for (const [name, value] of Object.entries(used)) {
    if ((isForReading(name) || OF_WEIGHTS.includes(name)) && get(name) === value) set(name, "");
  }
}

/** Those of the `chosen` options that a route takes. */
export function query(route, chosen) {
  const applies = ([name]) =>
    taken[route].includes(name) &&
    isForReading(name) === (route === "graphs") &&
    (name !== "rtol" || route === "centrality"); // a spectrum's rtol measures something else
  return Object.fromEntries(Object.entries({ ...chosen, ...values(OF_SPECTRUM) }).filter(applies));
}
