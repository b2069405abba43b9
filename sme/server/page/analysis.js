// Bring the cards up to date with the chosen graphs and options.

import { buttons, notice } from "./advice.js";
import * as api from "./api.js";
import { byId } from "./dom.js";
import { offerCsv } from "./download.js";
import * as options from "./options.js";
import * as ranking from "./ranking.js";
import * as spectrum from "./spectrum.js";
import * as subgraph from "./subgraph.js";

const CARDS = ["ranking", "subgraph", "spectrum"];

const showing = {}; // for each card, the request that its content answers

export function clear() {
  for (const card of CARDS) {
    byId(card).hidden = true;
    delete showing[card];
  }
  ranking.stop();
  byId("notes").replaceChildren();
}

/**
 * False if a card already answers this request. If not, its content is hidden, as it would now be
 * wrong, until the function that is returned is called.
 */
function outdated(card, ...request) {
  const key = JSON.stringify(request);
  const isStale = showing[card] !== key;
  if (isStale) delete showing[card];
  byId(card).classList.toggle("stale", isStale);
  byId(card).hidden = false;
  const done = () => {
    showing[card] = key;
    byId(card).classList.remove("stale");
  };
  return isStale && done;
}

/** `apply(changes)` is for the advice in the result's notes. */
export async function update({ first, second, chosen }, task, apply) {
  const query = (route, ...sources) => ({
    graph: sources.map((source) => source.graph.id),
    ...options.query(route, chosen),
  });
  const compute = (route, ...sources) => api.compute(route, query(route, ...sources), task);
  const ranked = query("centrality", first);
  const drawn = { ...ranked, top: 1, subgraph: byId("drawn").value };
  const binned = query("spectrogram", first);
  const rankingDone = outdated("ranking", ranked);
  const subgraphDone = outdated("subgraph", drawn);
  const spectrumDone = outdated("spectrum", binned, second?.name, second?.graph?.id);

  if (rankingDone) {
    task.step("Ranking the nodes");
    ranking.stop();
    byId("notes").replaceChildren();
    const report = await api.compute("centrality", { ...ranked, top: ranking.PAGE_ROWS }, task);
    ranking.show(report, ranked, first.name);
    byId("notes").append(
      ...report.notes.map((note) => notice("hint", note, ...buttons(note, apply))),
    );
    rankingDone();
  }
  if (subgraphDone) {
    task.step("Drawing the top nodes");
    subgraph.show((await api.compute("centrality", drawn, task)).subgraph);
    subgraphDone();
  }
  if (spectrumDone) {
    const spectra = [];
    for (const source of second ? [first, second] : [first]) {
      task.step(`Finding the spectrum of ${source.name}`);
      spectra.push({ ...(await compute("spectrogram", source)), name: source.name });
    }
    if (second) task.step("Measuring the distance");
    spectrum.show(spectra, second && (await compute("compare", first, second)).distances[0][1]);
    offerCsv(byId("spectrum-csv"), "spectrogram", binned, first.name);
    if (second)
      offerCsv(byId("distance-csv"), "compare", query("compare", first, second), first.name);
    spectrumDone();
  }
}
