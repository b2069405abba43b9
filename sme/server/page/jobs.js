// The jobs that are running on the server, whoever started them: to look at, or to cancel.

import * as api from "./api.js";
import { byId, changed, html } from "./dom.js";
import { words } from "./format.js";
import * as library from "./library.js";
import * as measures from "./measures.js";
import * as problems from "./problems.js";
import * as state from "./state.js";

const POLL_MILLISECONDS = 2000;

let timer, earlier; // the ids of the jobs at the last look

/** Keep the list up to date from now on, while the tab is in sight. */
export function watch() {
  if (timer) return;
  timer = setInterval(() => document.hidden || refresh(), POLL_MILLISECONDS);
  refresh();
}

async function refresh() {
  const all = await api.peek("v1/jobs", { finished: false });
  if (!all) return;
  const jobs = all.filter(({ id }) => earlier?.has(id) ?? true); // quick ones would only flicker
  earlier = new Set(all.map(({ id }) => id));
  const list = byId("jobs");
  byId("running").hidden = !jobs.length;
  if (changed("jobs", ...jobs.flatMap(({ id, graphs }) => [id, graphs.length])))
    list.replaceChildren(...jobs.map(item));
  jobs.forEach(({ phase, progress }, place) => {
    const share = progress ? `, ${Math.round(100 * progress)}%` : "";
    list.children[place].querySelector(".phase").textContent = `${phase}${share}`;
  });
  const uploads = all.filter(({ kind }) => kind === "upload");
  if (changed("uploads", uploads.length)) library.refresh();
}

function item(job) {
  const { id, kind, names, graphs, options } = job;
  const measure = measures.find(kind);
  const title = measure?.title ?? "Reading";
  const settings = Object.entries(options).map(([name, value]) => `${words(name)}=${value}`);
  const canOpen = measure && names.length === 1 && graphs.length === 1;
  const label = `Cancel ${title} of ${names[0]}`;
  const cancel = () => api.remove(`v1/jobs/${id}`).then(refresh, problems.tell);
  return html(
    "li",
    {},
    html(
      "button",
      canOpen ? { click: () => open(job, measure) } : { "aria-disabled": true },
      html("span", {}, title),
      html("small", {}, [names[0], ...settings].join(" · ")),
      html("small", { class: "phase" }),
    ),
    html("button", { class: "delete", "aria-label": label, title: label, click: cancel }, "×"),
  );
}

function open({ graphs: [graph], options }, measure) {
  const given = Object.entries(options)
    .filter(([name]) => !measures.isForReading(name))
    .map(([name, value]) => [measures.key(measure, name, { measure }), String(value)]);
  state.set({ graph, measure: measure.name, weighted: "false", ...Object.fromEntries(given) });
}
