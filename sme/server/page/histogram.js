// A chart of one histogram as bars, or of two as outlines, with a readout of the bin at hand.

import { byId, canvas, svg } from "./dom.js";
import { rounded } from "./format.js";

const MARGIN = { left: 58, right: 10, top: 24, bottom: 42 }; // pixels, for the axes' labels
const TICK_PIXELS = { x: 80, y: 50 };
const FEW_DECADES = 100; // over a smaller ratio, powers of ten alone are too few ticks
const FINE_TICKS = [2, 5, 10, 20, 50, 100, 200, 500];
const HINT = "Point at a bin, or use the arrow keys, to read it.";

const picture = byId("histogram");
const paint = canvas(picture);

/**
 * Each of the `series` has `edges`, and for each bin a value in `heights` and one in `errors`.
 * A logarithmic axis starts at `floor`. `describe(x)` is the readout at an eigenvalue.
 */
export function show(chart) {
  paint((width, height) => draw(chart, width, height));
}

function draw({ series, isLog, floor, xLabel, yLabel, describe }, width, height) {
  const { left, top } = MARGIN;
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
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

  const text = (kind, at, content) => svg("text", { class: kind, x: at[0], y: at[1] }, content);
  const rules = y.ticks.map((tick) => `M${left} ${y.at(tick)}H${right}`);
  const marks = x.ticks.map((tick) => `M${x.at(tick)} ${bottom}v4`);
  const cursor = svg("rect", { class: "cursor", y: top, height: bottom - top });
  picture.append(
    svg("path", { class: "grid", d: rules.join("") }),
    cursor,
    ...(series.length === 1
      ? bars(series[0], x, y)
      : series.map((each, k) => steps(each, k, x, y))),
    svg("path", { class: "axis", d: `M${left} ${bottom}H${right}${marks.join("")}` }),
    ...x.ticks.map((tick) => text("middle", [x.at(tick), bottom + 14], rounded(tick, 6))),
    ...y.ticks.map((tick) => text("end", [left - 8, y.at(tick)], rounded(tick))),
    text("middle", [(left + right) / 2, height - 8], xLabel),
    text("start", [0, 8], yLabel),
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

/** An axis is `at(value)`, in pixels, and round `ticks` that lie at least `spacing` apart. */
function linearAxis(low, high, start, end, spacing, leastStep = 0) {
  const rough = Math.max(leastStep, ((high - low) * spacing) / Math.abs(end - start));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return {
    at: (value) => start + ((Math.max(value, low) - low) / (high - low)) * (end - start),
    ticks: Array.from({ length }, (_, index) => (first + index) * step),
  };
}

function logAxis(low, high, start, end, spacing) {
  const { at, ticks } = linearAxis(Math.log10(low), Math.log10(high), start, end, spacing / 2, 1);
  const decade = 10 ** Math.floor(Math.log10(low));
  const values =
    high / low < FEW_DECADES
      ? FINE_TICKS.map((tick) => tick * decade)
      : ticks.map((tick) => 10 ** tick);
  return {
    at: (value) => at(Math.log10(Math.max(value, low))),
    ticks: values.filter((value) => value > low && value <= high),
  };
}
