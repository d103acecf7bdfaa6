// A sampler's tests against its law.

/** @param {Test[]} tests */
function howToRead(tests) {
  const levels = [...new Set(tests.map((test) => figure(test.level)))].join(" or ");
  return aside(`A test fails if its p is below ${levels}, its level. A right sampler would stray as far with a chance of at most p, so among `
    + "the hundreds of tests in a run a p of 0.001 is to be expected. The smallest detectable deviation is in each test's own terms.");
}

/** @param {Fit} fit */
function fitView({ of, picture, support, tests }) {
  const draws = picture?.observed_counts.reduce((sum, seen) => sum + seen, 0);
  const verdict = (/** @type {Test} */ test) => (test.hasPassed ? "pass" : "fail");
  return [
    html("p", {}, statusChip(of, of.status), draws ? ` ${count(draws)} draws. ` : " ", of.message),
    ...(picture && of.op === "multinomial" ? [aside("The pictures are of one count: that of the first category whose weight is not zero.")] : []),
    picture ? drawPictures(picture, support) : aside("There is nothing to plot: there are no draws, or some are values that the law cannot give."),
    howToRead(tests),
    table("tests", "tests", sortedBy(tests, (test) => test.p, 1), [
      { title: "Test", value: (test) => test.name },
      { title: "Verdict", value: verdict, cell: (test) => [chip(verdict(test), verdict(test))] },
      { title: "p", value: (test) => test.p, format: figure },
      { title: "Draws", value: (test) => test.draws, format: count },
      { title: "Looks at", value: (test) => data.meanings[test.name], isLong: true },
      { title: "Statistic", value: (test) => test.statistic, format: figure },
      { title: "Smallest detectable", value: (test) => test.detectable, format: figure },
      { title: "Detail", value: (test) => test.detail, isLong: true },
    ], 10),
    replayCommand(of),
  ];
}

function drawSamplers() {
  if (fits.length === 0) return addToSection("samplers", aside("No sampler ran."));
  const ordered = sortedBy(fits, ({ of, picture }) => 2 * urgency(of) + Number((picture?.bin_edges.length ?? 0) < 5), 1);
  const marked = (/** @type {string} */ name, /** @type {Fit[]} */ own) => (own.some((fit) => fit.of.hasFailed) ? `✗ ${name}` : name);
  const byAdapter = (/** @type {Fit[]} */ own) =>
    [chooser("samplers.adapter", "Adapter", groupBy(own, (fit) => fit.of.adapter), ([fit]) => fitView(fit), marked)];
  const byCase = (/** @type {Fit[]} */ own) =>
    [chooser("samplers.case", "Case", groupBy(own, ({ of }) => `${of.kernel}: ${of.input}`), byAdapter, marked)];
  addToSection("samplers", chooser("samplers.law", "Law", groupBy(ordered, (fit) => fit.of.op), byCase, marked));
}

drawSamplers();
