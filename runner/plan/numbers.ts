// JSON's numbers are decimals of any length, and JavaScript's are not.
import { isObject } from "../../harnesses/shared/json.ts";

/** `digits` times ten to the `exponent`, with no sign, and no zero at either end of `digits`. */
interface Decimal {
  digits: string;
  exponent: number;
}

/** Every decimal of this many digits survives being parsed and printed. */
const EXACT_DIGITS = 15;
/** From here on, JavaScript and most writers of JSON use an exponent. */
const SCIENTIFIC = 1e21;
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

function decimalOf(number: string | number): Decimal {
  const [mantissa, power = "0"] = String(number).replace(/^-/, "").split(/e/i);
  const [whole, fraction = ""] = mantissa.split(".");
  const padded = (whole + fraction).replace(/^0+/, "");
  const digits = padded.replace(/(?<!0)0+$/, "");
  const exponent = Number(power) - fraction.length + padded.length - digits.length;
  return { digits, exponent: digits ? exponent : 0 };
}

/** Divides the numbers as they are written, so that 19.99 is a multiple of 0.01. */
export function isMultiple(value: number, step: number): boolean {
  const [a, b] = [decimalOf(value), decimalOf(step)];
  const least = Math.min(a.exponent, b.exponent);
  const scaled = ({ digits, exponent }: Decimal) =>
    BigInt(digits) * 10n ** BigInt(exponent - least);
  return scaled(a) % scaled(b) === 0n;
}

/** A fraction may lose its farthest digits, as it does in every reader of JSON. Nothing else may. */
function survives(literal: string): boolean {
  if (literal.length <= EXACT_DIGITS && !/e/i.test(literal)) return true;
  const value = Number(literal);
  if (!Number.isInteger(value)) return Number.isFinite(value);
  const [written, kept] = [decimalOf(literal), decimalOf(value)];
  return written.digits === kept.digits && written.exponent === kept.exponent;
}

/** The first number in a JSON text that parsing would change. */
export function changedNumber(json: string): string | undefined {
  let quoted = false;
  for (const [token] of json.matchAll(ESCAPE_QUOTE_OR_NUMBER)) {
    if (token === '"') quoted = !quoted;
    else if (!quoted && !survives(token)) return token;
  }
}

function mayHaveChanged(value: number): boolean {
  const size = Math.abs(value);
  if (size <= Number.MAX_SAFE_INTEGER) return false;
  return size < SCIENTIFIC || size === Infinity || decimalOf(size).digits.length > EXACT_DIGITS;
}

/** A number in a parsed value that may have been changed, now that its digits are gone. */
export function doubtfulNumber(value: unknown): number | undefined {
  const pending = [value];
  for (const item of pending) {
    if (typeof item === "number" && mayHaveChanged(item)) return item;
    if (!isObject(item) && !Array.isArray(item)) continue;
    for (const part of Object.values(item)) pending.push(part);
  }
}
