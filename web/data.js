// The run's data, as src/report/page_data.rs writes it, and the units that it is shown in.

/**
 * @typedef {[number, string]} Printed A figure, and its text as every report prints it.
 * @typedef {[Printed, Printed, Printed]} Interval The median, and the low and high ends.
 * @typedef {{ title: string, basis: string, heading: string[], rows: string[][] }} Section
 * @typedef {{ id: string, name: string, driver: string, kind: string, limits: string,
 *   unusable: string | null, features: string[], loopCap: number | null, copyRate: Printed | null }} Adapter
 * @typedef {{ rows: number, cols: number, nnz: number, max_row_len: number, skew: string,
 *   row_len_histogram: number[], thumbnail: string[] }} Matrix
 * @typedef {{ record: number, label: string, brief: string, variant: string | null, isAuto: boolean,
 *   isInSweep: boolean, time: Interval, bytes: number, matrix: string | null, versus: Printed | null,
 *   bandwidthShare: Printed | null, drawRate: Printed | null, uniformShare: Printed | null, passes: string,
 *   cost: [number, number, number], total: Printed | null, analysis: Printed, extraMemory: Printed | null,
 *   ahead: Printed | null, otherFormat: Printed | null, fitsInCache: "yes" | "no" | null }} Timed
 * @typedef {{ name: string, variant: string | null, time: Interval, spread: Printed | null }} Entrant
 * @typedef {{ adapter: string, subject: string, conclusion: string, choicesOfAuto: string | null, table: Section,
 *   firstOfWins: number | null, points: { skew: string, matrix: string, entrants: Entrant[] }[] }} Sweep
 * @typedef {{ bin_edges: number[], observed_counts: number[], expected_counts: number[],
 *   quantile_levels: number[], observed_quantiles: number[], expected_quantiles: number[] }} Picture
 * @typedef {{ isWhole: boolean, lowest: number, highest: number }} Support
 *
 * @typedef {object} PageData In `records` and `fits`, a number that stands for a text is its index in `texts`.
 * @property {string[]} texts
 * @property {Adapter[]} adapters
 * @property {[number[], number[] | null, number | null, [number, number] | null, number][]} records
 * @property {Timed[]} timed
 * @property {{ example: number, entrants: number[], verdict: string }[]} races Its numbers are indices in `timed`.
 * @property {Section} standings
 * @property {number[]} standingExamples
 * @property {Sweep[]} sweeps
 * @property {Record<string, Matrix>} matrices
 * @property {[number, Picture | null, Support, [number, boolean, number[], number, number][]][]} fits
 * @property {Record<string, string>} meanings
 */

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const cases = data.records.map(([names, accuracy, reproducible, hashes, peer], index) => {
  const [key, adapter, input, status, message, ...command] = names.map((name) => data.texts[name]);
  const [op, kernel, dtype] = key.split("/");
  return {
    index, key, op, kernel, dtype, adapter, input, status, message, command,
    isPeer: peer === 1,
    hasFailed: !["pass", "skip", "known"].includes(status),
    accuracy: accuracy && { overBound: accuracy[0], ulps: accuracy[1], unchecked: accuracy[2] },
    /** Null if it did not run twice. */
    reproducible,
    /** Equal bits have equal numbers. Null if it gave no result. */
    bits: hashes && { input: hashes[0], output: hashes[1] },
  };
});
/** @typedef {(typeof cases)[number]} Case */

/** @typedef {{ value: number, text: string }} Figure */
const figureOf = (/** @type {Printed} */ [value, text]) => ({ value, text });

const timings = data.timed.map(({ record, time, versus, bandwidthShare, drawRate, uniformShare, cost, total, analysis, extraMemory, ahead, otherFormat, ...rest }) => ({
  ...cases[record], ...rest,
  median: figureOf(time[0]), low: figureOf(time[1]), high: figureOf(time[2]),
  /** What it is ranked by: one call, or the total. */
  cost: { median: cost[0], low: cost[1], high: cost[2] },
  total: total && figureOf(total),
  analysis: figureOf(analysis),
  extraMemory: extraMemory && figureOf(extraMemory),
  ahead: ahead && figureOf(ahead),
  otherFormat: otherFormat && figureOf(otherFormat),
  versus: versus && figureOf(versus),
  bandwidthShare: bandwidthShare && figureOf(bandwidthShare),
  drawRate: drawRate && figureOf(drawRate),
  uniformShare: uniformShare && figureOf(uniformShare),
}));
/** @typedef {(typeof timings)[number]} Timing */

const races = data.races.map(({ example, entrants, verdict }) => ({
  adapter: timings[example].adapter, example: timings[example], entrants: entrants.map((index) => timings[index]), verdict,
}));
/** @typedef {(typeof races)[number]} Race */

const fits = data.fits.map(([index, picture, support, tests]) => ({
  of: cases[index], picture, support,
  tests: tests.map(([name, hasPassed, [statistic, p, level, detectable], draws, detail]) =>
    ({ name: data.texts[name], hasPassed, statistic, p, level, detectable, draws, detail: data.texts[detail] })),
}));
/** @typedef {(typeof fits)[number]} Fit */
/** @typedef {Fit["tests"][number]} Test */

/** @param {string} op The sparse operations come first, in the manual's order. */
function rankOf(op) {
  const rank = ["spmv", "spmm", "dsmm", "spgemm", "spgeam", "spmv_t", "spmm_t", "sddmm", "csr_transpose"].indexOf(op);
  return rank < 0 ? 99 : rank;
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

/**
 * Three digits or a whole count, which is how a record's errors and tests arrive.
 * @param {number} value Results hold an infinite error as a huge one.
 */
function figure(value) {
  const size = Math.abs(value);
  if (size >= 1e300) return "∞";
  if (size !== 0 && (size < 1e-3 || size >= 1e6)) return value.toExponential(2).replace(/\.?0*e\+?/, "e");
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(3)));
}

const WITH_COMMAS = new Intl.NumberFormat("en");

/** @param {number} value */
function count(value) {
  return WITH_COMMAS.format(value);
}

/**
 * For the ticks of an axis.
 * @param {number} value
 * @param {string} unit
 */
function withPrefix(value, unit) {
  const power = value > 0 ? Math.max(-3, Math.min(4, Math.floor(Math.log10(value) / 3 + 1e-9))) : 0;
  return `${figure(value / 1000 ** power)} ${["n", "µ", "m", "", "k", "M", "G", "T"][power + 3]}${unit}`;
}
