// Save a result as the server writes it, with its labels made safe for spreadsheets.

import { complain } from "./activity.js";
import * as api from "./api.js";
import { html } from "./dom.js";

const KEEP_MILLISECONDS = 60_000; // a browser reads the file some time after the click

export function offerCsv(button, route, query, graphName) {
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = true;
    try {
      const href = URL.createObjectURL(await api.computeCsv(route, query));
      const stem = graphName.replace(/(\.[a-z]\w*){1,2}$/i, "");
      html("a", { href, download: `${stem}-${route}.csv` }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_MILLISECONDS);
    } catch (error) {
      complain(error);
    } finally {
      button.ariaBusy = null;
    }
  };
}
