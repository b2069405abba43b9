// The heat trace, on logarithmic axes.

import { frame, logAxis, plotArea, TICK_PIXELS } from "./axes.js";
import * as card from "./card.js";
import { byId, canvas, changed, svg } from "./dom.js";
import * as download from "./download.js";
import { counted, rounded } from "./format.js";
import * as measures from "./measures.js";

const MARGIN = 1.1; // as a factor, around the points
const HINT = "Point at the curve to read it.";

const picture = byId("curve-chart");
const paint = canvas(picture);

export function show(view) {
  const { measure, first } = view;
  if (!card.toggle("curve", measure.name === "heat-trace")) return;
  if (!card.admits("curve", view, measure)) return;
  const asked = measures.query(measure, view);
  const found = measures.report(measure.title, measure, asked);
  if (!card.mark("curve", view, found.value, [measure, found])) return;
  download.offer(byId("curve-csv"), measure, asked, [first]);
  if (!changed("curve", found.value)) return;
  const { times, values, stderr, probes } = found.value;
  byId("curve-caption").textContent = probes ? `From ${counted(probes, "probe")}` : "Exact";
  const points = times
    .map((time, place) => ({ time, value: values[place], error: stderr[place] }))
    .filter(({ time, value }) => time > 0 && value > 0)
    .sort((a, b) => a.time - b.time);
  paint((width, height) => points.length && draw(points, plotArea(width, height)));
}

function draw(points, area) {
  function axis(key, start, end, spacing) {
    const numbers = points.map((point) => point[key]);
    return logAxis(
      Math.min(...numbers) / MARGIN,
      Math.max(...numbers) * MARGIN,
      start,
      end,
      spacing,
    );
  }
  const x = axis("time", area.left, area.right, 2 * TICK_PIXELS.x);
  const y = axis("value", area.bottom, area.top, TICK_PIXELS.y);
  const line = points.map(({ time, value }) => `${x.at(time)} ${y.at(value)}`);
  const dot = svg("circle", { r: 4 });
  picture.append(
    ...frame(area, x, y, "Trace"),
    svg("path", { class: "line", d: `M${line.join("L")}` }),
    dot,
  );

  function choose({ time, value, error }, text) {
    dot.setAttribute("cx", x.at(time));
    dot.setAttribute("cy", y.at(value));
    const spread = error ? ` ± ${rounded(error, 2)}` : "";
    byId("curve-readout").textContent =
      text ?? `${rounded(value, 5)}${spread} at t = ${rounded(time)}`;
  }
  picture.onpointermove = picture.onpointerdown = ({ clientX }) => {
    const distance = ({ time }) =>
      Math.abs(x.at(time) - clientX + picture.getBoundingClientRect().left);
    choose(points.reduce((best, point) => (distance(point) < distance(best) ? point : best)));
  };
  choose(points[0], points.length > 1 ? HINT : undefined);
}
