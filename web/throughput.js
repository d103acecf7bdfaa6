// Timings against the peer, against the adapter's copy bandwidth, and against size.

const MOST_CONTESTS = 16;
const MOST_POINTS = 3000;

/**
 * One adapter's timings, with those of the peers on other backends that they were measured against.
 * @param {Timing[]} own
 */
function withPeers(own) {
  const wanted = new Set(own.flatMap((one) => (one.versus ? [`${one.op}/${one.versus.peer}/${one.dtype}/${one.input}`] : [])));
  const twin = own[0].adapter.split("#")[1];
  const isRival = (/** @type {Timing} */ one) => one.adapter !== own[0].adapter && one.adapter.split("#")[1] === twin;
  return own.concat(timings.filter((one) => one.isPeer && isRival(one) && wanted.has(`${one.key}/${one.input}`)));
}

/**
 * @param {Timing[]} entrants On one input.
 * @param {string[]} kernels
 */
function contest(entrants, kernels) {
  const quickest = smallest(entrants.map((one) => one.time[1]));
  const lines = sortedBy(entrants, (one) => one.time[0], 1).flatMap((one) => {
    const [median, low, high] = one.time;
    const facts = [
      one.drawRate ? withPrefix(one.drawRate, "/s") : duration(median),
      one.bandwidthShare === null ? "" : `${percent(one.bandwidthShare)} of copy rate`,
      one.versus ? `${figure(one.versus.ratio)}× peer` : "",
    ];
    return [
      html("span", {}, one.kernel + (one.isPeer ? " (peer)" : "")),
      bar(quickest / median, colour(kernels.indexOf(one.kernel)), [quickest / high, quickest / low]),
      html("span", {}, facts.filter(Boolean).join(" · ")),
    ];
  });
  const { brief, matrix } = entrants[0];
  return html("article", {}, html("h3", {}, ...brief.split(/(?<=[,+])/).flatMap((part) => [part, html("wbr")])), html("div", { class: "race" }, ...lines),
    ...(matrix ? [html("div", { class: "matrices" }, matrixPicture(matrix))] : []));
}

/**
 * @param {Timing[]} shown
 * @param {string[]} kernels
 */
function sizePlot(shown, kernels) {
  const sized = shown.filter((one) => one.bytes > 0).slice(0, MOST_POINTS);
  if (sized.length === 0) return [];
  /** @type {Series[]} */
  const series = [...groupBy(sized, (one) => one.kernel)].map(([name, own]) => ({
    name, style: "dots", colour: kernels.indexOf(name),
    points: own.map(({ bytes, time, brief }) => ({
      x: bytes, y: bytes / time[0], low: bytes / time[2], high: bytes / time[1], note: `${name}, ${brief}: ${duration(time[0])}`,
    })),
  }));
  const [copyRate, sizes] = [adapterOf(shown[0].adapter)?.copyRate, sized.map((one) => one.bytes)];
  if (copyRate) {
    const points = [smallest(sizes) / 1.1, largest(sizes) * 1.1].map((x) => ({ x, y: copyRate }));
    series.push({ name: "measured copy rate", style: "dashes", colour: 6, points });
  }
  return [plot("Against size",
    { title: "bytes in the operands and the result", scale: "log", format: (bytes) => withPrefix(bytes, "B") },
    { title: "Bytes per second, with the median's interval", scale: "log", format: (rate) => withPrefix(rate, "B/s") },
    series)];
}

/** @param {Timing[]} own One operation's, on one adapter. */
function operationView(own) {
  const shown = withPeers(own);
  const kernels = [...new Set(shown.map((one) => one.kernel))];
  const swept = new Set(data.sweeps.flatMap((sweep) => sweep.points.map((point) => point.matrix)));
  const contests = sortedBy([...groupBy(shown, (one) => one.input).values()], ([first]) => Number(swept.has(first.matrix ?? "")), 1);
  const omitted = contests.length - MOST_CONTESTS;
  return [
    aside("A longer bar is faster. The thin line across its end is the median's interval."),
    html("div", { class: "contests" }, ...contests.slice(0, MOST_CONTESTS).map((entrants) => contest(entrants, kernels)), ...sizePlot(shown, kernels)),
    ...(omitted > 0 ? [aside(`${count(omitted)} more inputs are in the table.`)] : []),
  ];
}

function drawThroughput() {
  if (timings.length === 0) return addToSection("throughput", aside("Nothing was timed in this run."));
  const byOperation = (/** @type {Timing[]} */ own) => {
    const groups = groupBy(own, (one) => (one.matrix ? `${one.op} ${one.dtype}` : "samplers"));
    return [chooser("Operation", sortedBy([...groups], ([, [first]]) => rankOf(first.op), 1), operationView)];
  };
  addToSection("throughput", adapterChooser(timings, byOperation), html("h3", {}, "Every timing"), table("timings", timings, [
    { title: "Kernel", value: (one) => one.key },
    { title: "Input", value: (one) => one.brief, isLong: true },
    { title: "Adapter", value: (one) => adapterLabel(one.adapter) },
    { title: "Median", value: (one) => one.time[0], format: duration },
    { title: "Interval", value: (one) => one.time[2] / one.time[1], format: figure, cell: (one) => [`${duration(one.time[1])} to ${duration(one.time[2])}`] },
    { title: "Of copy rate", value: (one) => one.bandwidthShare, format: percent },
    { title: "Over peer", value: (one) => one.versus?.ratio, format: (ratio) => `${figure(ratio)}×` },
    { title: "Of cuRAND's uniforms", value: (one) => one.uniformShare, format: percent },
    { title: "Passes", value: (one) => one.passes, cell: (one) => (one.passes ? [html("details", {}, html("summary", {}, "Show"), one.passes)] : []) },
  ], 10));
}

drawThroughput();
