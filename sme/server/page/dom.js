// Build elements. Children are nodes or text, so that a label can never become markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, ...rest) => fill(document.createElement(tag), ...rest);

export const svg = (tag, ...rest) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

/** A function among the attributes is a listener: `{click() {…}}`. */
function fill(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const drawn = new Map();

/** Whether a part of the page was last drawn from other values. If not, it can stay as it is. */
export function changed(part, ...values) {
  const before = drawn.get(part);
  drawn.set(part, values);
  return before?.length !== values.length || values.some((value, k) => value !== before[k]);
}

/**
 * Draw in an SVG's own pixels, so that its text has one size on every screen.
 * Returns a function that takes `draw(width, height)`, and calls it now and after each resize.
 */
export function canvas(element) {
  let draw;
  function redraw() {
    const { width, height } = element.getBoundingClientRect();
    element.replaceChildren();
    if (width) draw?.(width, height);
  }
  new ResizeObserver(redraw).observe(element.parentElement);
  return (next) => {
    draw = next;
    redraw();
  };
}
