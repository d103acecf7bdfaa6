// Each schedule's time and work per worker, along a sweep of skew.

/** @param {Sweep} sweep */
function sweepView(sweep) {
  const placed = sweep.points.flatMap((point, x) => point.entrants.map((entrant) => ({ x, entrant })));
  const byKernel = [...groupBy(placed, ({ entrant }) => entrant.kernel)];
  /** @type {(pointOf: (entrant: Entrant) => Omit<Point, "x">) => Series[]} */
  const seriesOf = (pointOf) => byKernel.map(([kernel, own], index) => ({
    name: own[0].entrant.schedule === "row_based" ? `${kernel} (row-based)` : kernel,
    style: "line",
    colour: index,
    points: own.map(({ x, entrant }) => ({ x, ...pointOf(entrant) })),
  }));
  /** @type {Axis} */
  const skew = {
    title: "skew: coefficient of variation of the row lengths",
    scale: "linear",
    ticks: sweep.points.map((_, at) => at),
    format: (at) => figure(sweep.points[at].cv),
  };
  const crossover = sweep.firstOfWins ? { from: sweep.firstOfWins - 1, to: sweep.firstOfWins, name: "crossover" } : undefined;
  const times = seriesOf(({ kernel, time: [y, low, high] }) => ({ y, low, high, note: `${kernel}: ${duration(y)}` }));
  const work = seriesOf(({ kernel, spread, workers, idle }) => ({
    y: Math.max(spread, 1), note: `${kernel}: ${count(workers)} workers, ${percent(idle)} of lanes idle`,
  }));
  return [
    html("h3", {}, sweep.title),
    html("p", {}, sweep.conclusion[0].toUpperCase() + sweep.conclusion.slice(1)),
    html("div", { class: "plots" },
      plot("Time against skew", skew, { title: "Median and its interval; lower is better", scale: "log", format: duration }, times, crossover),
      plot("Work per worker", skew, { title: "The busiest worker's share over the mean; 1 is even", scale: "log", format: figure }, work)),
    html("div", { class: "matrices" }, ...sweep.points.map((point) => matrixPicture(point.matrix))),
  ];
}

if (data.sweeps.length === 0) {
  addToSection("balance", aside("This run has no sweep with both a row-based and a merge-path kernel. The balance suite makes one."));
} else {
  addToSection("balance",
    aside("Under each sweep are its matrices: the pattern, and beside it the rows by length."),
    adapterChooser(data.sweeps, (sweeps) => sweeps.flatMap(sweepView)));
}
