// Each schedule's time and work per worker, along a sweep of skew.

/** @param {Sweep} sweep */
function sweepView(sweep) {
  const placed = sweep.points.flatMap((point, x) => point.entrants.map((entrant) => ({ x, entrant })));
  const byKernel = [...groupBy(placed, ({ entrant }) => entrant.name)];
  /** @type {(pointOf: (entrant: Entrant) => Omit<Point, "x"> | null) => Series[]} */
  const seriesOf = (pointOf) => byKernel.flatMap(([name, own], index) => {
    const points = own.flatMap(({ x, entrant }) => [pointOf(entrant) ?? []].flat().map((point) => ({ x, ...point })));
    return points.length > 0 ? [{ name, style: "line", colour: index, points }] : [];
  });
  /** @type {Axis} */
  const skew = { title: "row CV", scale: "linear", ticks: sweep.points.map((_, at) => at), format: (at) => sweep.points[at].skew };
  const crossover = sweep.firstOfWins ? { from: sweep.firstOfWins - 1, to: sweep.firstOfWins, name: "crossover" } : undefined;
  const times = seriesOf(({ name, variant, time: [median, low, high] }) =>
    ({ y: median[0], low: low[0], high: high[0], note: `${name}: ${median[1]}${variant ? `, as ${variant}` : ""}` }));
  const work = seriesOf(({ name, spread }) => spread && { y: Math.max(spread[0], 1), note: `${name}: ${spread[1]}` });
  return [
    html("p", {}, sweep.conclusion[0].toUpperCase() + sweep.conclusion.slice(1)),
    ...(sweep.choicesOfAuto ? [html("p", {}, html("b", {}, "auto"), ` ran ${sweep.choicesOfAuto}.`)] : []),
    html("div", { class: "plots" },
      plot("Time against skew", skew, { title: "Median and its interval; lower is better", scale: "log", format: (time) => withPrefix(time, "s") }, times, crossover),
      plot("Work per worker", skew, { title: "The busiest worker's share over the mean; 1 is even", scale: "log", format: figure }, work)),
    plainTable(sweep.subject, sweep.table.heading, sweep.table.rows),
    html("div", { class: "matrices" }, ...sweep.points.map((point) => matrixPicture(point.matrix))),
  ];
}

if (data.sweeps.length === 0) {
  addToSection("balance", aside("This run has no sweep with both a row-based and a merge-path kernel. The balance suite makes one."));
} else {
  addToSection("balance",
    aside("A sweep is a series of matrices that differ only in skew. Row CV measures skew: it is the standard deviation of the row lengths over their mean. "
      + "Under the table are its matrices: the pattern, and beside it the rows by length."),
    adapterChooser("balance.adapter", data.sweeps, (sweeps) =>
      [chooser("balance.sweep", "Sweep", groupBy(sweeps, (sweep) => sweep.subject), (own) => own.flatMap(sweepView))]));
}
