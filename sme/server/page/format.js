// Numbers as text.

const PLAIN_DIGITS = 7; // a longer number is easier to read with an exponent
const VALUE_DIGITS = 5; // the top of a ranking is exact to 1e-4
const MAX_ZEROS = 8; // more would not fit the column

export const whole = (number) => Math.round(number).toLocaleString("en");

export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

export function rounded(number, digits = 3) {
  const size = Math.abs(number);
  const isPlain = size === 0 || (size >= 1e-4 && size < 10 ** PLAIN_DIGITS);
  const notation = isPlain ? "standard" : "scientific";
  return number
    .toLocaleString("en", { maximumSignificantDigits: digits, notation })
    .replace("E", "e")
    .replaceAll("-", "−");
}

/** With its trailing zeros, for a column. */
export const padded = (number, digits) =>
  number < 1e-4
    ? rounded(number, digits)
    : number.toLocaleString("en", {
        minimumSignificantDigits: digits,
        maximumSignificantDigits: digits,
      });

/** The centrality with this logarithm, also past float64. */
export function fromLog(log) {
  const exponent = Math.floor(log / Math.LN10);
  const zeros = Math.max(0, Math.floor(-Math.log10(log || 1))); // after the 1 of 1.0004
  if (exponent < VALUE_DIGITS)
    return padded(Math.exp(log), VALUE_DIGITS + Math.min(zeros, MAX_ZEROS));
  const rest = Math.exp(log - exponent * Math.LN10);
  const [mantissa, carry] = rest.toExponential(VALUE_DIGITS - 1).split("e");
  return `${mantissa}e${exponent + Number(carry)}`;
}

export const words = (name) => name.replaceAll("_", " ").replace("laplacian", "Laplacian");
