// The spectrogram, or two of them over each other with their distance.

import * as card from "./card.js";
import { byId, changed, html } from "./dom.js";
import * as download from "./download.js";
import { counted, rounded, words } from "./format.js";
import * as histogram from "./histogram.js";
import { fullName } from "./library.js";
import * as measures from "./measures.js";
import * as options from "./options.js";
import * as state from "./state.js";

const LEAST_COUNT = 0.5; // where a logarithmic axis starts, so that one eigenvalue shows
const IN_THE_CARD = ["matrix", "bins"];

export function show(view) {
  const { first, second } = view;
  const [spectrogram, compare] = ["spectrogram", "compare"].map(measures.find);
  showToolbar(spectrogram, view);
  if (!card.admits("spectrum", view, spectrogram)) return;

  const sources = second?.graph ? [first, second] : [first];
  const asked = sources.map((source) => measures.query(spectrogram, view, [source]));
  const found = sources.map(({ name }, k) => [
    spectrogram,
    measures.report(`Finding the spectrum of ${name}`, spectrogram, asked[k]),
  ]);
  const between = { ...measures.query(compare, view, sources), matrix: asked[0].matrix };
  if (second?.graph)
    found.push([compare, measures.report("Measuring the distance", compare, between)]);
  const reports = found.map(([, { value }]) => value);
  if (!card.mark("spectrum", view, reports.every(Boolean), ...found)) return;

  download.offer(byId("spectrum-csv"), spectrogram, asked[0], [first]);
  download.offer(byId("distance-csv"), compare, between, sources);
  const names = sources.map((source) => fullName(source, sources));
  if (!changed("spectrum", view.state.scale, ...names, ...reports)) return;
  const spectra = names.map((name, k) => ({ ...reports[k], name }));
  showCaptions(spectra, reports[2]?.distances[0][1]);
  draw(spectra, view.state.scale !== "linear");
}

/** These fields apply at once. */
function showToolbar(measure, view) {
  const isNew = changed("toolbar", measure);
  if (isNew) byId("spectrum-options").replaceChildren();
  for (const name of IN_THE_CARD) {
    const option = measure.options.find((each) => each.name === name);
    const key = measures.key(measure, name, view);
    if (isNew) {
      const { input, element } = options.field(option, key);
      input.onchange = () => state.change({ [key]: input.value.trim() || undefined });
      byId("spectrum-options").append(element);
    }
    if (changed(key, view.state[key])) options.write(byId(`option-${key}`), view.state[key] ?? "");
  }
  options.write(byId("scale"), view.state.scale ?? "");
}

function showCaptions(spectra, distance) {
  const [{ probes, moments, matrix }, other] = spectra;
  const method = probes
    ? `From ${counted(probes, "probe")} and ${counted(moments, "moment")}, with standard errors`
    : "Exact counts of the eigenvalues";
  byId("spectrum-caption").textContent = other
    ? "Densities, so that size does not count. The distance is Wasserstein-1."
    : method;
  byId("spectrum-axis").textContent = `Eigenvalue of the ${words(matrix)} matrix`;
  byId("comparison").hidden = !other;
  byId("distance").value = other ? rounded(distance, 4) : "";
  const entry = ({ name }, k) => html("li", { class: `series-${k}` }, html("bdi", {}, name));
  byId("legend").replaceChildren(...spectra.map(entry));
}

function draw(shown, isLog) {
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
    isLog,
    floor: Math.min(...series.map((each) => each.floor)),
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

byId("scale").onchange = ({ target }) =>
  state.change({ scale: target.value || undefined }, { inPlace: true });
