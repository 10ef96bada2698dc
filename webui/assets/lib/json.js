// JSON that keeps numbers as they were written. JSON.parse alone would turn the
// id 9007199254740993 into ...992, and a tool would act on the wrong record.

/** @type {JSON & {rawJSON(text: string): object, isRawJSON(value: unknown): boolean}} */
const json = /** @type {any} */ (JSON);

/**
 * A number that a double would respell becomes a raw value, which
 * JSON.stringify writes back digit for digit.
 * @param {string} text @returns {any}
 */
export function parse(text) {
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === 'number' && context && String(value) !== context.source ? json.rawJSON(context.source) : value;
  return JSON.parse(text, keepDigits);
}

/** Returns undefined for text that is not JSON. @param {string} text */
export function tryParse(text) {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** @param {unknown} value */
export function isNumber(value) {
  return typeof value === 'number' || json.isRawJSON(value);
}

/** The nearest double, or NaN. @param {unknown} value */
export function toNumber(value) {
  return isNumber(value) ? Number(JSON.stringify(value)) : NaN;
}

/** @param {unknown} value @returns {value is Record<string, any>} */
export function isObject(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !json.isRawJSON(value);
}

/** A server may put anything where a string belongs. @param {unknown} value */
export function asText(value) {
  return typeof value === 'string' ? value : JSON.stringify(value ?? undefined) ?? '';
}

/** A server may put anything where a list of objects belongs. @param {unknown} value */
export function objectsIn(value) {
  return Array.isArray(value) ? value.filter(isObject) : [];
}
