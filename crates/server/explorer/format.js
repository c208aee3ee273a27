const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
/** Two decimals alone would show 0.004 as 0. */
const NUMBERS = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 4,
  roundingPriority: "morePrecision",
});

/** @param {number} value */
export const formatNumber = (value) => NUMBERS.format(value);

/** @param {number} bytes */
export function formatSize(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`;
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${formatNumber(count)} ${count === 1 ? noun : plural}`;

/**
 * Escapes characters, such as U+202E, that could make one name look like another.
 * @param {string} name
 */
export function plainName(name) {
  const spell = (/** @type {string} */ found) => `\\u{${found.charCodeAt(0).toString(16)}}`;
  return name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, spell);
}
