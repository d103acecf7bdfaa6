// Timings against the peer, against the adapter's copy bandwidth, and against size.

const MOST_RACES = 16;
const MOST_POINTS = 3000;

/** @param {Timing} one Its entry in the menu of operations. */
function operationOf(one) {
  return one.matrix ? `${one.op} ${one.dtype}` : "samplers";
}

/**
 * @param {Race} race
 * @param {string[]} kernels
 */
function raceCard({ example: { brief, matrix, fitsInCache }, entrants, verdict }, kernels) {
  const quickest = smallest(entrants.map((one) => one.cost.low));
  const lines = entrants.flatMap((one) => {
    const facts = [(one.drawRate ?? one.median).text, one.bandwidthShare && `${one.bandwidthShare.text} of copy rate`, one.versus?.text, one.otherFormat?.text];
    const costs = [
      one.total && `total ${one.total.text}`, one.analysis.value > 0 && `analysis ${one.analysis.text}`,
      one.extraMemory && `${one.extraMemory.text} extra`, one.ahead && `ahead ${one.ahead.text}`,
    ];
    return [
      html("span", {}, one.label, ...(one.isAuto && one.variant ? [html("span", { class: "aside" }, ` ran ${one.variant}`)] : [])),
      bar(quickest / one.cost.median, colour(kernels.indexOf(one.kernel)), [quickest / one.cost.high, quickest / one.cost.low]),
      html("span", { class: "facts" }, facts.filter(Boolean).join(" · "), html("br"), html("span", { class: "aside" }, costs.filter(Boolean).join(" · "))),
    ];
  });
  return html("article", {},
    html("h3", {}, ...brief.split(/(?<=[,+])/).flatMap((part) => [part, html("wbr")])),
    ...(entrants.length > 1 ? [html("p", {}, "Fastest: ", html("b", {}, verdict))] : []),
    ...(fitsInCache ? [aside(fitsInCache === "yes" ? "It fits in the cache." : "It does not fit in the cache.")] : []),
    html("div", { class: "race" }, ...lines),
    ...(matrix ? [html("div", { class: "matrices" }, matrixPicture(matrix))] : []));
}

/**
 * @param {Race[]} own
 * @param {string[]} kernels
 */
function sizePlot(own, kernels) {
  const sized = own.flatMap((race) => race.entrants).filter((one) => one.bytes > 0).slice(0, MOST_POINTS);
  if (sized.length === 0) return [];
  /** @type {Series[]} */
  const series = [...groupBy(sized, (one) => one.kernel)].map(([name, alike]) => ({
    name, style: "dots", colour: kernels.indexOf(name),
    points: alike.map(({ bytes, median, low, high, brief }) => ({
      x: bytes, y: bytes / median.value, low: bytes / high.value, high: bytes / low.value, note: `${name}, ${brief}: ${median.text}`,
    })),
  }));
  const [copyRate, sizes] = [adapterOf(own[0].adapter)?.copyRate, sized.map((one) => one.bytes)];
  if (copyRate) {
    const points = [smallest(sizes) / 1.1, largest(sizes) * 1.1].map((x) => ({ x, y: copyRate[0] }));
    series.push({ name: "measured copy rate", style: "dashes", colour: 6, points });
  }
  return [plot("Against size",
    { title: "bytes in the operands and the result", scale: "log", format: (bytes) => withPrefix(bytes, "B") },
    { title: "Bytes per second, with the median's interval", scale: "log", format: (rate) => withPrefix(rate, "B/s") },
    series)];
}

/** @param {Timing} example The rows are those of its adapter and operation. */
function standingsTable(example) {
  const { title, basis, heading, rows } = data.standings;
  const isAlike = (/** @type {Timing} */ one) => one.adapter === example.adapter && operationOf(one) === operationOf(example);
  const own = rows.filter((_, at) => isAlike(timings[data.standingExamples[at]]));
  // The menu above names the device, which is the first column.
  return own.length > 0 ? [html("h3", {}, title), aside(basis), plainTable(title, heading.slice(1), own.map((row) => row.slice(1)))] : [];
}

/** @param {Race[]} own One operation's, on one adapter. */
function operationView(own) {
  const kernels = [...new Set(own.flatMap((race) => race.entrants.map((one) => one.kernel)))].sort();
  const cards = sortedBy(own, (race) => Number(race.example.isInSweep), 1).slice(0, MOST_RACES).map((race) => raceCard(race, kernels));
  return [
    ...standingsTable(own[0].example),
    html("h3", {}, "Each input"),
    aside("A longer bar is faster. The thin line across its end is the median's interval. Kernels tie unless their intervals are more than 3% apart."),
    html("div", { class: "contests" }, ...cards, ...sizePlot(own, kernels)),
    ...(own.length > MOST_RACES ? [aside(`${count(own.length - MOST_RACES)} more inputs are in the table.`)] : []),
  ];
}

function drawThroughput() {
  if (timings.length === 0) return addToSection("throughput", aside("Nothing was timed in this run."));
  const byOperation = (/** @type {Race[]} */ own) => {
    const groups = groupBy(sortedBy(own, (race) => rankOf(race.example.op), 1), (race) => operationOf(race.example));
    return [chooser("throughput.operation", "Operation", groups, operationView)];
  };
  const passes = (/** @type {Timing} */ one) => (one.passes ? [disclosure("timings.passes", one.index, "Show", one.passes)] : []);
  addToSection("throughput", adapterChooser("throughput.adapter", races, byOperation), html("h3", {}, "Every timing"), table("timings", "timings", timings, [
    { title: "Kernel", value: (one) => one.key },
    { title: "Input", value: (one) => one.brief, isLong: true },
    { title: "Adapter", value: (one) => adapterLabel(one.adapter) },
    { title: "Variant", value: (one) => one.variant },
    figureColumn("Median", (one) => one.median),
    figureColumn("Interval", ({ low, high }) => ({ value: high.value / low.value, text: `${low.text} to ${high.text}` })),
    figureColumn("Analysis", (one) => one.analysis),
    figureColumn("Total", (one) => one.total),
    figureColumn("Extra memory", (one) => one.extraMemory),
    { title: "Fits in cache", value: (one) => one.fitsInCache },
    figureColumn("Of copy rate", (one) => one.bandwidthShare),
    figureColumn("Over peer", (one) => one.versus),
    figureColumn("Ahead of peer", (one) => one.ahead),
    figureColumn("Over other formats", (one) => one.otherFormat),
    figureColumn("Of cuRAND's uniform rate", (one) => one.uniformShare),
    { title: "Passes", value: (one) => one.passes, text: () => "", cell: passes },
  ], 10));
}

drawThroughput();
