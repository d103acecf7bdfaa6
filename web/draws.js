// Pictures of a sampler's draws beside its law. Every draw is in some bar of the histogram.

/** Up to this many bins of whole numbers are drawn and labelled one by one. */
const FEW_VALUES = 24;
/** A quantile with fewer draws than this beyond it scatters widely, even for a right sampler. */
const FEW_DRAWS = 20;

/**
 * @typedef {{ from: number, to: number, observed: number, expected: number, name: string }} Bin
 *   A bin of whole numbers reaches half a unit past its first and last, so that each is under its own bar.
 */

/**
 * @param {Picture} picture
 * @param {Support} support
 * @returns {Bin[]}
 */
function binsOf({ bin_edges: edges, observed_counts: observed, expected_counts: expected }, { isWhole, lowest, highest }) {
  const format = isWhole ? count : precisely(edges);
  return observed.map((seen, at) => {
    const [first, last] = [at === 0 ? lowest : edges[at - 1] + Number(isWhole), edges[at] ?? highest];
    let name = first === last ? format(last) : `${format(first)} to ${format(last)}`;
    if (first !== last && at === 0) name = `≤ ${format(last)}`;
    if (first !== last && at === edges.length) name = `${isWhole ? "≥" : ">"} ${format(first)}`;
    return { from: first - Number(isWhole) / 2, to: last + Number(isWhole) / 2, observed: seen, expected: expected[at], name };
  });
}

/**
 * The draws as bars, and the law as a line over them.
 * @param {Bin[]} bins
 * @param {(bin: Bin) => number} unitOf The count that a height of 1 stands for.
 * @param {Bin[]} openEnded Those that are drawn narrower than they are.
 * @returns {Series[]}
 */
function barsAndLaw(bins, unitOf, openEnded = []) {
  const barOf = (/** @type {Bin} */ bin) => ({
    x: bin.from, until: bin.to, y: bin.observed / unitOf(bin), note: `${bin.name}: ${count(bin.observed)} draws, expected ${expectation(bin)}`,
  });
  /** @type {Series[]} */
  const series = [
    { name: "draws", style: "bars", colour: 0, points: bins.filter((bin) => !openEnded.includes(bin)).map(barOf) },
    { name: "all the draws further out", style: "bars", colour: 3, points: openEnded.map(barOf) },
    { name: "the law", style: "dashes", colour: 1, points: bins.flatMap((bin) => [bin.from, bin.to].map((x) => ({ x, y: bin.expected / unitOf(bin) }))) },
  ];
  return series.filter(({ points }) => points.length > 0);
}

/** @param {Bin} bin */
function expectation({ expected }) {
  return expected < 100 ? figure(expected) : count(Math.round(expected));
}

/** @param {Bin[]} bins */
function sideBySide(bins) {
  return bins.map((bin, at) => ({ ...bin, from: at - 0.5, to: at + 0.5 }));
}

/**
 * @param {Bin[]} bins
 * @param {number} draws
 */
function valuePlot(bins, draws) {
  /** @type {Axis} */
  const values = { title: "value", scale: "linear", ticks: bins.map((_, at) => at), format: (at) => bins[at].name };
  return plot("Histogram", values, { title: "Share of the draws", scale: "linear", format: figure }, barsAndLaw(sideBySide(bins), () => draws));
}

/**
 * An outer bin may have no end. It gets the width at which the law's bar is half as high as its neighbour.
 * @param {Bin[]} bins
 * @param {number} draws
 * @param {boolean} isWhole
 */
function densityPlot(bins, draws, isWhole) {
  const inner = bins.slice(1, -1);
  const [first, last] = [bins[0], bins[bins.length - 1]];
  const reach = (/** @type {Bin} */ outer, /** @type {Bin} */ next) => (2 * (next.to - next.from) * outer.expected) / next.expected;
  const low = { ...first, from: Math.max(first.from, first.to - reach(first, inner[0])) };
  const high = { ...last, to: Math.min(last.to, last.from + reach(last, inner[inner.length - 1])) };
  const openEnded = [...(low.from > first.from ? [low] : []), ...(high.to < last.to ? [high] : [])];
  return plot("Histogram",
    { title: "value", scale: "linear", format: precisely([low.from, high.to]) },
    { title: isWhole ? "Share of the draws at each value" : "Density", scale: "linear", format: figure },
    barsAndLaw([low, ...inner, high], (bin) => draws * (bin.to - bin.from), openEnded));
}

/** @param {Bin[]} bins */
function ratioPlot(bins) {
  const format = precisely(bins.slice(1).map((bin) => bin.from));
  const ticks = bins.slice(1).map((_, at) => at + 0.5);
  return plot("Draws against the law, bin by bin",
    { title: "edges of the bins, which differ in width", scale: "linear", ticks, format: (at) => format(bins[at - 0.5].to) },
    { title: "Draws over the number expected. A right sampler is flat at 1. The law's own shape is too steep to draw.", scale: "linear", format: figure },
    barsAndLaw(sideBySide(bins), (bin) => bin.expected));
}

/**
 * Three digits do not tell apart values that lie close together far from zero.
 * @param {number[]} values
 * @returns {(value: number) => string}
 */
function precisely(values) {
  const isNarrow = largest(values) - smallest(values) < 0.05 * Math.abs(largest(values));
  return isNarrow ? (value) => String(Number(value.toPrecision(8))) : figure;
}

/**
 * @param {Picture} picture
 * @param {number} draws
 * @param {boolean} isSteep
 */
function quantilePlot({ quantile_levels: levels, observed_quantiles: observed, expected_quantiles: expected }, draws, isSteep) {
  const span = (/** @type {number[]} */ values) => largest(values) - smallest(values);
  const middle = span(expected.slice(Math.floor(expected.length / 3), Math.ceil((2 * expected.length) / 3)));
  const scale = isSteep || (middle > 0 && span(expected) > 200 * middle) ? "wide" : "linear";
  const [format, remark] = [precisely(expected.concat(observed)), scale === "wide" ? ", on a logarithmic scale" : ""];
  const pointsWhere = (/** @type {boolean} */ isFirm) =>
    expected.flatMap((x, at) => (Math.min(levels[at], 1 - levels[at]) * draws >= FEW_DRAWS === isFirm ? [{ x, y: observed[at] }] : []));
  /** @type {Series[]} */
  const series = [
    { name: "equal", style: "dashes", colour: 1, points: expected.map((x) => ({ x, y: x })) },
    { name: "draws", style: "dots", colour: 0, points: pointsWhere(true) },
    { name: `rests on under ${FEW_DRAWS} draws, so it scatters`, style: "dots", colour: 3, points: pointsWhere(false) },
  ];
  return plot("Q-Q plot", { title: `the law's quantile${remark}`, scale, format }, { title: `The draws' quantile${remark}`, scale, format },
    series.filter(({ points }) => points.length > 0));
}

/**
 * @param {Picture} picture
 * @param {Support} support
 */
function drawPictures(picture, support) {
  const bins = binsOf(picture, support);
  const draws = bins.reduce((sum, bin) => sum + bin.observed, 0);
  if (bins.length < 2) return aside("There is nothing to plot: the law puts all its mass, or nearly all, on one value.");
  const widths = bins.slice(1, -1).map((bin) => bin.to - bin.from);
  const isFew = support.isWhole && bins.length <= FEW_VALUES && (widths.length < 4 || largest(widths) === 1);
  const isSteep = !isFew && (widths.length < 4 || largest(widths) >= 100 * smallest(widths));
  // A law with few values in f32 may give an end of its support a bin, which has no width and so no density.
  const hasDensity = !isSteep && bins.every((bin) => bin.to > bin.from);
  const histogram = isFew ? valuePlot(bins, draws) : !hasDensity ? ratioPlot(bins) : densityPlot(bins, draws, support.isWhole);
  // Quantiles of a few values fall on top of each other, and the counts say more.
  const beside = isFew
    ? plainTable("draws of each value", ["value", "draws", "expected"], bins.filter((bin) => bin.observed > 0 || bin.expected >= 0.01 || bins.length < 5).map((bin) => [bin.name, count(bin.observed), expectation(bin)]))
    : quantilePlot(picture, draws, isSteep);
  return html("div", { class: "plots" }, histogram, beside);
}
