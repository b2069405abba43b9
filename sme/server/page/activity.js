// The progress of what the page is waiting for.

import { byId } from "./dom.js";
import * as needs from "./needs.js";

export function show() {
  const [first] = needs.pending();
  byId("activity").hidden = !first;
  if (!first) return;
  if (byId("step").textContent !== first.title) byId("step").textContent = first.title;
  byId("phase").textContent = first.phase ?? "";
  if (first.share > 0) byId("progress").value = first.share;
  else byId("progress").removeAttribute("value");
}

byId("cancel").onclick = needs.cancel;
