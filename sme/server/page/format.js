// Numbers and names as text.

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
  Math.abs(number) < 1e-4 || Math.abs(number) >= 10 ** PLAIN_DIGITS
    ? rounded(number, digits)
    : number
        .toLocaleString("en", {
          minimumSignificantDigits: digits,
          maximumSignificantDigits: digits,
        })
        .replace("-", "−");

/** The value with this logarithm, also past float64. Zero has none. */
export function fromLog(log) {
  if (log === null) return "0";
  const exponent = Math.floor(log / Math.LN10);
  const zeros = log > 0 ? Math.max(0, Math.floor(-Math.log10(log))) : 0; // after the 1 of 1.0004
  if (exponent >= -4 && exponent < VALUE_DIGITS)
    return padded(Math.exp(log), VALUE_DIGITS + (zeros > MAX_ZEROS ? 0 : zeros));
  const rest = Math.exp(log - exponent * Math.LN10);
  const [mantissa, carry] = rest.toExponential(VALUE_DIGITS - 1).split("e");
  return `${mantissa}e${exponent + Number(carry)}`.replace("-", "−");
}

export const rankOf = ({ rank, settled }) => `${settled ? "" : "≈"}${whole(rank)}`;

/** The β or α that a result was computed with. */
export const parameter = (report) =>
  ["beta", "alpha"]
    .filter((name) => typeof report[name] === "number")
    .map((name) => `${symbol(name)} = ${rounded(report[name], 4)}`)
    .join(" · ");

/** A value of a node table. */
export const cell = (value) => String(value ?? "");

export const moment = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });

export const words = (name) => name.replaceAll("_", " ").replace("laplacian", "Laplacian");

export const symbol = (name) => ({ beta: "β", alpha: "α" })[name] ?? words(name);
