// The axes of a chart. The title of the horizontal one is text below the picture, and can wrap.

import { svg } from "./dom.js";
import { rounded } from "./format.js";

export const TICK_PIXELS = { x: 80, y: 50 };

const MARGIN = { left: 58, right: 16, top: 24, bottom: 24 }; // pixels, for the labels
const FEW_DECADES = 100; // over a smaller ratio, powers of ten alone are too few ticks
const FINE_TICKS = [2, 5, 10, 20, 50, 100, 200, 500];

export const plotArea = (width, height) => ({
  left: MARGIN.left,
  right: width - MARGIN.right,
  top: MARGIN.top,
  bottom: height - MARGIN.bottom,
});

/** The grid, the ticks and their labels. */
export function frame({ left, right, bottom }, x, y, yLabel) {
  const text = (kind, at, content) => svg("text", { class: kind, x: at[0], y: at[1] }, content);
  const rules = y.ticks.map((tick) => `M${left} ${y.at(tick)}H${right}`);
  const marks = x.ticks.map((tick) => `M${x.at(tick)} ${bottom}v4`);
  return [
    svg("path", { class: "grid", d: rules.join("") }),
    svg("path", { class: "axis", d: `M${left} ${bottom}H${right}${marks.join("")}` }),
    ...x.ticks.map((tick) => text("middle", [x.at(tick), bottom + 14], rounded(tick, 6))),
    ...y.ticks.map((tick) => text("end", [left - 8, y.at(tick)], rounded(tick))),
    text("start", [0, 8], yLabel),
  ];
}

/** An axis is `at(value)`, in pixels, and round `ticks` that lie at least `spacing` apart. */
export function linearAxis(low, high, start, end, spacing, leastStep = 0) {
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

export function logAxis(low, high, start, end, spacing) {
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
