// The spectrogram, or two of them over each other with their distance.

import { byId, html } from "./dom.js";
import { counted, rounded, words } from "./format.js";
import * as histogram from "./histogram.js";

const LEAST_COUNT = 0.5; // where a logarithmic axis starts, so that one eigenvalue shows

let shown;

/** Takes one or two reports, each with its graph's `name`. */
export function show(spectra, distance) {
  shown = spectra;
  const [{ probes, moments }, other] = spectra;
  const method = probes
    ? `From ${counted(probes, "probe")} and ${counted(moments, "moment")}, with standard errors`
    : "Exact counts of the eigenvalues";
  byId("spectrum-caption").textContent = other
    ? "Densities, so that size does not count. The distance is Wasserstein-1."
    : method;
  byId("comparison").hidden = !other;
  byId("distance").value = other ? rounded(distance, 4) : "";
  const entry = ({ name }, k) => html("li", { class: `series-${k}` }, html("bdi", {}, name));
  byId("legend").replaceChildren(...spectra.map(entry));
  draw();
}

function draw() {
  const isAlone = shown.length === 1;
  const series = shown.map(({ edges, counts, stderr, graph }) => {
    const unit = (bin) => (isAlone ? 1 : 1 / graph.nodes / (edges[bin + 1] - edges[bin]));
    const scaled = (values) => values.map((value, bin) => value * unit(bin));
    const floor = Math.min(...scaled(counts.map(() => LEAST_COUNT)));
    return { edges, heights: scaled(counts), errors: scaled(stderr), floor };
  });
  const named = (x) => (each) => `${describe(each, x)} in ${each.name}`;
  histogram.show({
    series,
    isLog: byId("scale").value === "log",
    floor: Math.min(...series.map((each) => each.floor)),
    xLabel: `Eigenvalue of the ${words(shown[0].matrix)} matrix`,
    yLabel: isAlone ? "Eigenvalues" : "Density",
    describe: (x) => (isAlone ? describe(shown[0], x) : shown.map(named(x)).join(" · ")),
  });
}

function describe({ edges, counts, stderr }, x) {
  const bin = edges.findLastIndex((edge) => edge <= x);
  if (!(bin in counts)) return "none";
  const tenths = (number) => rounded(Math.round(10 * number) / 10, 7);
  const count = stderr[bin]
    ? `${tenths(counts[bin])} ± ${tenths(stderr[bin])} eigenvalues`
    : counted(counts[bin], "eigenvalue");
  return `${count} from ${rounded(edges[bin], 4)} to ${rounded(edges[bin + 1], 4)}`;
}

byId("scale").addEventListener("change", draw);
