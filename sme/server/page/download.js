// Save a result as the server writes it, under a name that tells its settings.

import * as api from "./api.js";
import * as card from "./card.js";
import { byId, html } from "./dom.js";
import * as measures from "./measures.js";
import * as problems from "./problems.js";

const KEEP_MILLISECONDS = 60_000; // a browser reads the file some time after the click
const FORMATS = {
  csv: { accept: "text/csv", query: { download: true } }, // with the mark that Excel looks for
  npz: { accept: "application/x-npz" },
};

/** Let a button save a measure's result for these sources. */
export function offer(button, measure, asked, sources, suffix = "csv") {
  const { accept, query } = FORMATS[suffix];
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = true;
    try {
      const file = await api.computeFile(measure.name, { ...asked, ...query }, accept);
      const href = URL.createObjectURL(file);
      html("a", { href, download: `${stem(measure, asked, sources)}.${suffix}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_MILLISECONDS);
    } catch (error) {
      problems.tell(error);
    } finally {
      button.ariaBusy = null;
    }
  };
}

/** The card of a measure whose result is no picture but a file of arrays. */
export function show(view) {
  const { measure, first } = view;
  if (!card.toggle("arrays", measure.shape === "other" && !measures.isNumber(measure))) return;
  byId("arrays-title").textContent = measure.title;
  if (!card.admits("arrays", view, measure)) return;
  card.mark("arrays", view, true);
  offer(byId("arrays-npz"), measure, measures.query(measure, view), [first], "npz");
}

/** Such as `lesmis_katz-centrality_alpha=0.1_weighted`. */
function stem(measure, { graph, ...options }, sources) {
  const names = sources.map(({ name }) => name.replace(/(\.[a-z]\w*){1,2}$/i, ""));
  const settings = Object.entries({ ...sources[0].reading, ...options }).map(([name, value]) =>
    value === "true" ? name : `${name}=${value}`,
  );
  return [...names, measure.name, ...settings].join("_");
}
