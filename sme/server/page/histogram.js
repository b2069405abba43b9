// A chart of one histogram as bars, or of two as outlines, with a readout of the bin at hand.

import { frame, linearAxis, logAxis, plotArea, TICK_PIXELS } from "./axes.js";
import { byId, canvas, svg } from "./dom.js";

const HINT = "Point at a bin, or use the arrow keys, to read it.";

const picture = byId("histogram");
const paint = canvas(picture);

/**
 * Each of the `series` has `edges`, and for each bin a value in `heights` and one in `errors`.
 * A logarithmic axis starts at `floor`. `describe(x)` is the readout at an eigenvalue.
 */
export function show(chart) {
  paint((width, height) => draw(chart, plotArea(width, height)));
}

function draw({ series, isLog, floor, yLabel, describe }, area) {
  const { left, right, top, bottom } = area;
  const edges = series.flatMap((each) => each.edges);
  const peak = Math.max(2 * floor, ...series.flatMap((each) => each.heights));
  const x = linearAxis(Math.min(...edges), Math.max(...edges), left, right, TICK_PIXELS.x);
  const y = (isLog ? logAxis : linearAxis)(
    isLog ? floor : 0,
    1.05 * peak,
    bottom,
    top,
    TICK_PIXELS.y,
  );

  const cursor = svg("rect", { class: "cursor", y: top, height: bottom - top });
  picture.append(
    ...frame(area, x, y, yLabel),
    cursor,
    ...(series.length === 1
      ? bars(series[0], x, y)
      : series.map((each, k) => steps(each, k, x, y))),
  );
  follow(
    [...new Set(edges)].sort((a, b) => a - b),
    x,
    cursor,
    describe,
  );
}

function bars({ edges, heights, errors }, x, y) {
  const [boxes, whiskers] = [[], []];
  heights.forEach((height, bin) => {
    const [from, to] = [x.at(edges[bin]), x.at(edges[bin + 1])];
    const gap = Math.min(1, (to - from) / 8);
    boxes.push(`M${from + gap} ${y.at(0)}V${y.at(height)}H${to - gap}V${y.at(0)}`);
    whiskers.push(
      `M${(from + to) / 2} ${y.at(height - errors[bin])}V${y.at(height + errors[bin])}`,
    );
  });
  return [
    svg("path", { class: "bars", d: boxes.join("") }),
    svg("path", { class: "whiskers", d: whiskers.join("") }),
  ];
}

function steps({ edges, heights }, number, x, y) {
  const tops = heights.map((height, bin) => `V${y.at(height)}H${x.at(edges[bin + 1])}`);
  const d = `M${x.at(edges[0])} ${y.at(0)}${tops.join("")}V${y.at(0)}`;
  return svg("path", { class: `steps series-${number}`, d });
}

/** Let the pointer and the arrow keys choose among the intervals between `edges`. */
function follow(edges, x, cursor, describe) {
  let chosen;
  function choose(bin) {
    chosen = bin;
    const [from, to] = [edges[bin], edges[bin + 1]];
    const isInside = from < to;
    cursor.setAttribute("x", isInside ? x.at(from) : 0);
    cursor.setAttribute("width", isInside ? x.at(to) - x.at(from) : 0);
    byId("bin-readout").textContent = isInside ? describe((from + to) / 2) : HINT;
  }
  picture.onpointermove = picture.onpointerdown = ({ clientX }) => {
    const pixel = clientX - picture.getBoundingClientRect().left;
    choose(edges.findLastIndex((edge) => x.at(edge) <= pixel));
  };
  picture.onmouseleave = picture.onblur = () => choose(-1);
  picture.onkeydown = (event) => {
    const last = edges.length - 2;
    const bin = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: last }[event.key];
    if (bin === undefined) return;
    event.preventDefault();
    choose(Math.max(0, Math.min(last, bin)));
  };
  choose(-1);
}
