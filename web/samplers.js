// A sampler's draws against its law.

/**
 * Bins hold about equal shares of the law, so their widths can differ by orders of magnitude. Where
 * they do, a density would show nothing, and the bins are drawn side by side instead.
 * @param {Picture} picture
 */
function histogram({ bin_edges: edges, observed_counts: observed, expected_counts: expected }) {
  const widths = edges.slice(1).map((edge, at) => edge - edges[at]);
  const isDensity = widths.length >= 4 && largest(widths) < 100 * smallest(widths);
  const draws = observed.reduce((sum, one) => sum + one, 0);
  const bins = observed.flatMap((seen, at) => {
    const note = `${count(seen)} draws, expected ${figure(expected[at])}`;
    if (!isDensity) return [{ x: at, until: at + 1, mass: draws, at, note }];
    return at > 0 && at < edges.length ? [{ x: edges[at - 1], until: edges[at], mass: draws * widths[at - 1], at, note }] : [];
  });
  /** @type {Axis} */
  const values = isDensity
    ? { title: "value, without the two open-ended bins", scale: "linear", format: precisely(edges) }
    : { title: "each bin's upper edge", scale: "linear", ticks: edges.map((_, at) => at + 1), format: (at) => precisely(edges)(edges[at - 1]) };
  return plot("Histogram", values, { title: isDensity ? "Density" : "Share of the draws", scale: "linear", format: figure }, [
    { name: "draws", style: "bars", colour: 0, points: bins.map((bin) => ({ ...bin, y: observed[bin.at] / bin.mass })) },
    { name: "the law", style: "dashes", colour: 1, points: bins.flatMap((bin) => [bin.x, bin.until].map((x) => ({ x, y: expected[bin.at] / bin.mass }))) },
  ]);
}

/**
 * Three digits do not tell apart values that lie close together far from zero.
 * @param {number[]} values
 * @returns {(value: number) => string}
 */
function precisely(values) {
  const isNarrow = largest(values) - smallest(values) < 0.05 * Math.abs(largest(values));
  return isNarrow ? (value) => String(Number(value.toPrecision(7))) : figure;
}

/** @param {Picture} picture */
function quantilePlot({ observed_quantiles: observed, expected_quantiles: expected }) {
  const span = (/** @type {number[]} */ values) => largest(values) - smallest(values);
  const middle = span(expected.slice(Math.floor(expected.length / 3), Math.ceil((2 * expected.length) / 3)));
  const scale = middle > 0 && span(expected) > 200 * middle ? "wide" : "linear";
  const format = precisely(expected.concat(observed));
  return plot("Q-Q plot", { title: "the law's quantile", scale, format }, { title: "The draws' quantile", scale, format }, [
    { name: "equal", style: "dashes", colour: 1, points: expected.map((x) => ({ x, y: x })) },
    { name: "draws", style: "dots", colour: 0, points: expected.map((x, at) => ({ x, y: observed[at] })) },
  ]);
}

/** @param {PageData["fits"][number]} fit */
function fitView([index, picture, tests]) {
  const one = cases[index];
  const pictures = picture && picture.bin_edges.length > 0
    ? html("div", { class: "plots" }, histogram(picture), quantilePlot(picture))
    : aside("There is nothing to plot: the draws are all one value, or some are outside the support.");
  const verdict = (/** @type {Test} */ test) => (test[1] ? "pass" : "fail");
  return [
    html("p", {}, statusChip(one, one.status), ` ${one.message}`),
    pictures,
    table("tests", sortedBy(tests, (test) => test[2][1], 1), [
      { title: "Test", value: (test) => data.texts[test[0]] },
      { title: "Verdict", value: verdict, cell: (test) => [chip(verdict(test), verdict(test))] },
      { title: "Statistic", value: (test) => test[2][0], format: figure },
      { title: "p", value: (test) => test[2][1], format: figure },
      { title: "Smallest detectable", value: (test) => test[2][2], format: figure },
      { title: "Detail", value: (test) => data.texts[test[3]], isLong: true },
    ], 10),
  ];
}

function drawSamplers() {
  if (data.fits.length === 0) return addToSection("samplers", aside("No sampler ran."));
  const fits = sortedBy(data.fits, ([index, picture]) => 2 * Number(urgency(cases[index]) > 0) + Number((picture?.bin_edges.length ?? 0) < 5), 1);
  const name = (/** @type {Case} */ one) => `${one.hasFailed ? "✗ " : ""}${one.input.split("@")[0]}, ${one.kernel} on ${one.adapter}`;
  const laws = [...groupBy(fits, ([index]) => cases[index].op)];
  addToSection("samplers", chooser("Law", laws, (own) => [chooser("Case", own.map((fit) => [name(cases[fit[0]]), fit]), fitView)]));
}

drawSamplers();
