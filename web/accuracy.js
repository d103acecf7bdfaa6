// Error against its bound, reproducibility, and which adapters give the same bits.

function accuracyTable() {
  const judged = cases.filter((one) => one.status !== "known" && one.status !== "skip");
  const rows = [...groupBy(judged, (one) => `${one.key} ${one.adapter}`).values()].map((own) => {
    const found = own.flatMap((one) => one.accuracy ?? []);
    const worst = (/** @type {"overBound" | "ulps"} */ name) => (found.length > 0 ? largest(found.map((one) => one[name])) : null);
    return {
      ...own[0],
      cases: own.length,
      overBound: worst("overBound"),
      ulps: worst("ulps"),
      unchecked: own.reduce((sum, one) => sum + uncheckedIn(one), 0),
      varying: own.filter((one) => one.reproducible === 0).length,
    };
  });
  const overBound = (/** @type {number | null} */ ratio) =>
    ratio === null ? [] : [figure(ratio), bar(ratio, ratio > 1 ? "color: var(--bad)" : colour(0))];
  return table("accuracy", sortedBy(rows, (row) => row.overBound, -1), [
    { title: "Kernel", value: (row) => row.key },
    { title: "Adapter", value: (row) => row.adapter },
    { title: "Cases", value: (row) => row.cases, format: count },
    { title: "Worst error / bound", value: (row) => row.overBound, format: figure, cell: (row) => overBound(row.overBound) },
    { title: "Worst ULPs", value: (row) => row.ulps, format: figure },
    { title: "Unchecked elements", value: (row) => row.unchecked, format: count },
    { title: "Same bits each run", value: (row) => (row.varying > 0 ? `no, in ${count(row.varying)}` : "yes") },
  ]);
}

/** A row per kernel and pair of adapters that ran a case of it in common. */
function agreements() {
  const judged = cases.filter((one) => one.status !== "skip");
  // A native kernel may share a name with a WGSL one, and nothing else.
  const pairs = [...groupBy(judged, (one) => `${adapterOf(one.adapter)?.kind === "cpu"} ${one.key}/${one.input}`).values()]
    .flatMap((alike) => alike.flatMap((left, at) => alike.slice(at + 1).map((right) => [left, right])));
  return [...groupBy(pairs, ([left, right]) => `${left.key} ${left.adapter} ${right.adapter}`).values()].map((shared) => {
    const [[first, second]] = shared;
    const byVerdict = shared.filter(([left, right]) => left.status !== right.status);
    const byBits = shared.filter(([left, right]) => left.output !== null && right.output !== null && left.output !== right.output);
    return { key: first.key, adapters: `${first.adapter} and ${second.adapter}`, shared: shared.length, byVerdict, byBits };
  });
}

function drawAccuracy() {
  if (cases.length === 0) return addToSection("accuracy", aside("No case has finished."));
  addToSection("accuracy",
    aside("An error over bound of at most 1 passes. ULPs are of the true value, so cancellation makes them large in a correct kernel."),
    accuracyTable(),
    html("h3", {}, "Where adapters disagree"));
  const compared = agreements();
  const rows = compared.filter((row) => row.byVerdict.length + row.byBits.length > 0);
  if (rows.length === 0) {
    return addToSection("accuracy", aside(compared.length > 0 ? "Nowhere: every case has the same verdict and the same bits on every adapter." : "No case ran on two adapters."));
  }
  const opener = (/** @type {string} */ key, /** @type {Case[][]} */ differing) =>
    differing.length > 0 ? [button(() => openCases(key, differing.flat()), chip("unchecked", `${count(differing.length)} differ`))] : ["none"];
  addToSection("accuracy",
    aside("Two results may differ in their bits and both be within the bound."),
    table("disagreements", sortedBy(rows, (row) => row.byVerdict.length * 1e6 + row.byBits.length, -1), [
      { title: "Kernel", value: (row) => row.key },
      { title: "Adapters", value: (row) => row.adapters },
      { title: "Cases in common", value: (row) => row.shared, format: count },
      { title: "Verdicts", value: (row) => row.byVerdict.length, cell: (row) => opener(row.key, row.byVerdict) },
      { title: "Bits", value: (row) => row.byBits.length, cell: (row) => opener(row.key, row.byBits) },
    ], 10));
}

drawAccuracy();
