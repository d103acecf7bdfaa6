// Error against its bound, reproducibility, and which adapters give the same bits.

/** @param {Case[]} own A case that is wrong on its first run has no second run to compare. */
function sameness(own) {
  const [varying, same] = [0, 1].map((answer) => own.filter((one) => one.reproducible === answer).length);
  if (same === own.length) return "yes";
  if (varying + same === 0) return "not compared";
  const uncompared = own.length - varying - same;
  return (varying > 0 ? `no, in ${count(varying)}` : `same in ${count(same)}`) + (uncompared > 0 ? `; ${count(uncompared)} not compared` : "");
}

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
      sameness: sameness(own),
    };
  });
  const overBound = (/** @type {number | null} */ ratio) =>
    ratio === null ? [] : [figure(ratio), bar(ratio, ratio > 1 ? "color: var(--bad)" : colour(0))];
  return table("accuracy", "accuracy", sortedBy(rows, (row) => row.overBound, -1), [
    { title: "Kernel", value: (row) => row.key },
    { title: "Adapter", value: (row) => row.adapter },
    { title: "Cases", value: (row) => row.cases, format: count },
    { title: "Worst error / bound", value: (row) => row.overBound, format: figure, cell: (row) => overBound(row.overBound) },
    { title: "Worst ULPs", value: (row) => row.ulps, format: figure },
    { title: "Unchecked elements", value: (row) => row.unchecked, format: count },
    { title: "Same bits each run", value: (row) => row.sameness },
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
    const [key, adapters] = [first.key, `${first.adapter} and ${second.adapter}`];
    /** @type {(what: string, some: Case[][]) => Subset} */
    const subset = (what, some) => {
      const title = `${key} on ${adapters}: ${what}`;
      if (some.length > 0) dialogs.set(title, () => [caseTable(some.flat())]);
      return { title, size: some.length };
    };
    // Bits say nothing unless both gave a result, and for the same operands.
    const isComparable = (/** @type {Case[]} */ [left, right]) => left.bits !== null && left.bits.input === right.bits?.input;
    return {
      key, adapters, shared: shared.length,
      byVerdict: subset("verdicts that differ", shared.filter(([left, right]) => left.status !== right.status)),
      byBits: subset("bits that differ", shared.filter(isComparable).filter(([left, right]) => left.bits?.output !== right.bits?.output)),
      uncompared: subset("bits not compared", shared.filter((pair) => !isComparable(pair))),
    };
  });
}

/** @typedef {{ title: string, size: number }} Subset Some pairs of cases, and the dialog that lists them. */
/** @typedef {ReturnType<typeof agreements>[number]} Agreement */

/**
 * @param {string} title
 * @param {(row: Agreement) => Subset} subsetOf
 * @returns {Column<Agreement>}
 */
function subsetColumn(title, subsetOf) {
  const text = (/** @type {Agreement} */ row) => `${count(subsetOf(row).size)} of ${count(row.shared)}`;
  return {
    title, text,
    value: (row) => subsetOf(row).size,
    cell: (row) => [subsetOf(row).size > 0 ? dialogOpener(subsetOf(row).title, chip("unchecked", text(row))) : text(row)],
  };
}

function drawAccuracy() {
  if (cases.length === 0) return addToSection("accuracy", aside("No case has finished."));
  addToSection("accuracy",
    aside("An error over bound of at most 1 passes. ULPs are of the true value, so cancellation makes them large in a correct kernel. "
      + "A case that is wrong on its first run is not run again, so its runs are not compared."),
    accuracyTable(),
    html("h3", {}, "Where adapters disagree"));
  const compared = agreements();
  if (compared.length === 0) return addToSection("accuracy", aside("Not compared: no kernel ran a case on two adapters."));
  const rows = compared.filter((row) => row.byVerdict.size + row.byBits.size + row.uncompared.size > 0);
  if (rows.length === 0) {
    return addToSection("accuracy", aside("Nowhere: each case that one kernel ran on two adapters gave the same verdict and the same bits on both."));
  }
  addToSection("accuracy",
    aside("Two results may differ in their bits and both be within the bound. Bits are compared for wrong results too, but not where an adapter gave no result."),
    table("disagreements", "disagreements", sortedBy(rows, (row) => row.byVerdict.size * 1e6 + row.byBits.size, -1), [
      { title: "Kernel", value: (row) => row.key },
      { title: "Adapters", value: (row) => row.adapters },
      subsetColumn("Verdicts differ", (row) => row.byVerdict),
      subsetColumn("Bits differ", (row) => row.byBits),
      subsetColumn("Bits not compared", (row) => row.uncompared),
    ], 10));
}

drawAccuracy();
