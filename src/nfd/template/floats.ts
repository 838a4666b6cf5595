// Prints floats as Go's strconv does. Each function takes a finite number that is not negative.

/** JavaScript rounds an exact half up, and Go rounds it to the even digit. */
function halfToEven(print: (places: number) => string, places: number): string {
  const [digits = '', exponent] = print(100).split('e');
  const cut = digits.indexOf('.') + 1 + places;
  const kept = digits.slice(0, cut).replace(/\.$/, '');
  if (!/^50*$/.test(digits.slice(cut)) || /[13579]$/.test(kept)) return print(places);
  return exponent ? `${kept}e${exponent}` : kept;
}

const withTwoDigitExponent = (text: string) => text.replace(/(e[+-])(\d)$/, '$10$2');

export function fixed(size: number, places: number): string {
  if (size < 1e21) return halfToEven((count) => size.toFixed(count), places);
  return `${BigInt(size)}${(0).toFixed(places).slice(1)}`;
}

export function exponential(size: number, places: number): string {
  return withTwoDigitExponent(halfToEven((count) => size.toExponential(count), places));
}

/** The verb %g. With no precision it gives the fewest digits that name the number. */
export function general(size: number, precision?: number): string {
  const digits = precision === undefined ? undefined : Math.max(precision, 1);
  const rounded = digits === undefined ? size : Number(exponential(size, digits - 1));
  const exponent = Number(rounded.toExponential().split('e')[1]);
  return exponent < -4 || exponent >= (digits ?? 6)
    ? withTwoDigitExponent(rounded.toExponential())
    : String(rounded);
}
