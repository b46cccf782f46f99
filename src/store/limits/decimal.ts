/** A number in decimal digits, so that 0.1 and 0.2 add up to 0.3. `String(number)` is one. */
export type Decimal = string;

const SMALL_INTEGER = /^-?\d{1,15}$/;

export function plus(a: Decimal, b: Decimal): Decimal {
  return add(a, b, 1);
}

export function minus(a: Decimal, b: Decimal): Decimal {
  return add(a, b, -1);
}

export function exceeds(a: Decimal, b: Decimal): boolean {
  return minus(b, a).startsWith("-");
}

function add(a: Decimal, b: Decimal, sign: 1 | -1): Decimal {
  if (SMALL_INTEGER.test(a) && SMALL_INTEGER.test(b)) return String(Number(a) + sign * Number(b));
  const [x, y] = [split(a), split(b)];
  const places = Math.max(x.places, y.places, 0);
  const units = x.units * 10n ** BigInt(places - x.places) + BigInt(sign) * y.units * 10n ** BigInt(places - y.places);
  const digits = String(units < 0n ? -units : units).padStart(places + 1, "0");
  const point = digits.length - places;
  const fraction = digits.slice(point).replace(/0+$/, "");
  return `${units < 0n ? "-" : ""}${digits.slice(0, point)}${fraction && `.${fraction}`}`;
}

function split(decimal: Decimal): { units: bigint; places: number } {
  const [mantissa = "", exponent = "0"] = decimal.split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return { units: BigInt(whole + fraction), places: fraction.length - Number(exponent) };
}
