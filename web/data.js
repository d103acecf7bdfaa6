// The run's data, as src/report/page_data.rs writes it, and the units that it is shown in.

/**
 * @typedef {[number, number, number]} Interval The median, and the low and high ends.
 * @typedef {{ id: string, name: string, driver: string, kind: string, limits: string,
 *   unusable: string | null, features: string[], loopCap: number | null, copyRate: number | null }} Adapter
 * @typedef {{ rows: number, cols: number, nnz: number, max_row_len: number, row_len_cv: number,
 *   row_len_histogram: number[], thumbnail: string[] }} Matrix
 * @typedef {{ kernel: string, schedule: string, workers: number, time: Interval, spread: number,
 *   idle: number }} Entrant
 * @typedef {{ adapter: string, title: string, conclusion: string, firstOfWins: number | null,
 *   points: { cv: number, matrix: string, entrants: Entrant[] }[] }} Sweep
 * @typedef {{ bin_edges: number[], observed_counts: number[], expected_counts: number[],
 *   observed_quantiles: number[], expected_quantiles: number[] }} Picture
 * @typedef {[number, boolean, [number, number, number], number]} Test
 *   Its name, whether it passed, its statistic, p-value and reach, and its detail.
 *
 * @typedef {object} PageData A number that stands for a text is its index in `texts`.
 * @property {string[]} texts
 * @property {Adapter[]} adapters
 * @property {[number[], number[] | null, number | null, number | null, number][]} records
 * @property {[number, number, Interval, number, string | null, [number, number] | null,
 *   (number | null)[], [number, number][]][]} timed
 * @property {Sweep[]} sweeps
 * @property {[number, Picture | null, Test[]][]} fits
 * @property {Record<string, Matrix>} matrices
 */

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const cases = data.records.map(([names, accuracy, reproducible, output, peer]) => {
  const [key, adapter, input, status, message, flags] = names.map((index) => data.texts[index]);
  const [op, kernel, dtype] = key.split("/");
  return {
    key, op, kernel, dtype, adapter, input, status, message, flags,
    isPeer: peer === 1,
    hasFailed: !["pass", "skip", "known"].includes(status),
    accuracy: accuracy && { overBound: accuracy[0], ulps: accuracy[1], unchecked: accuracy[2], elements: accuracy[3] },
    reproducible,
    /** Adapters that gave the same bits for a case have the same number. */
    output,
  };
});
/** @typedef {(typeof cases)[number]} Case */

const timings = data.timed.map(([index, brief, time, bytes, matrix, versus, rates, passes]) => ({
  ...cases[index],
  brief: data.texts[brief],
  time, bytes, matrix,
  versus: versus && { peer: data.texts[versus[0]], ratio: versus[1] },
  bandwidthShare: rates[0],
  drawRate: rates[1],
  uniformShare: rates[2],
  passes: passes.map(([name, seconds]) => `${data.texts[name]} ${duration(seconds)}`).join(", "),
}));
/** @typedef {(typeof timings)[number]} Timing */

/** @param {string} op The sparse operations come first, in the manual's order. */
function rankOf(op) {
  const rank = ["spmv", "spmm", "dsmm", "spgemm", "spgeam"].indexOf(op);
  return rank < 0 ? 9 : rank;
}

/** @param {string} id */
function adapterOf(id) {
  return data.adapters.find((adapter) => adapter.id === id);
}

/** @param {string} id */
function adapterLabel(id) {
  return adapterOf(id)?.kind === "software" ? `${id} (software)` : id;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @returns {Map<string, T[]>} In the order that each key was first met.
 */
function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** @param {number[]} values Unlike `Math.max`, this takes any number of them. */
function largest(values) {
  return values.reduce((most, value) => Math.max(most, value), -Infinity);
}

/** @param {number[]} values */
function smallest(values) {
  return -largest(values.map((value) => -value));
}

/** @param {number} value Results hold an infinite error as a huge one. */
function figure(value) {
  const size = Math.abs(value);
  if (size >= 1e300) return "∞";
  if (size !== 0 && (size < 1e-3 || size >= 1e6)) return value.toExponential(1).replace(".0e", "e").replace("e+", "e");
  return String(Number(value.toPrecision(3)));
}

/** @param {number} value */
function count(value) {
  return value.toLocaleString("en");
}

/** @param {number} share */
function percent(share) {
  return `${figure(Number((100 * share).toPrecision(2)))}%`;
}

/**
 * @param {number} value
 * @param {string} unit
 */
function withPrefix(value, unit) {
  const power = value > 0 ? Math.max(-3, Math.min(4, Math.floor(Math.log10(value) / 3 + 1e-9))) : 0;
  return `${figure(value / 1000 ** power)} ${["n", "µ", "m", "", "k", "M", "G", "T"][power + 3]}${unit}`;
}

/** @param {number} seconds */
function duration(seconds) {
  return withPrefix(seconds, "s");
}
