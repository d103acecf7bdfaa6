// The kernel × adapter grid, the cases behind each cell, and the adapters themselves.

const STATUSES = ["fail", "crash", "timeout", "error", "unexpected_pass", "pass", "known", "skip"];

/** @param {Case} one */
function replayCommand(one) {
  return `kernel-assay replay '${`${one.key}/${one.input}`.replaceAll("'", "'\\''")}' ${one.flags}`;
}

/** @param {Case} one */
function uncheckedIn(one) {
  return one.status === "pass" ? (one.accuracy?.unchecked ?? 0) : 0;
}

/** @param {Case} one Lower for what a reader should see sooner. */
function urgency(one) {
  if (one.hasFailed) return one.isPeer ? 1 : 0;
  return one.status !== "pass" ? 2 : uncheckedIn(one) > 0 ? 3 : 4;
}

/**
 * @param {Case} one
 * @param {string} text
 */
function statusChip(one, text) {
  return chip(one.hasFailed && one.isPeer && one.status !== "error" ? "excused" : one.status, text);
}

/**
 * @param {string} title
 * @param {Case[]} shown
 * @param {string} [kernel] Whose findings to repeat.
 */
function openCases(title, shown, kernel) {
  const findings = [...document.querySelectorAll("#findings .finding")]
    .filter((finding) => finding.getAttribute("data-kernel") === kernel && shown.some((one) => one.hasFailed))
    .map((finding) => html("article", { class: finding.className }, ...finding.cloneNode(true).childNodes));
  const outcome = (/** @type {Case} */ one) => [one.message, html("details", {}, html("summary", {}, "Replay"), html("pre", {}, replayCommand(one)))];
  const dialog = html("dialog", { "aria-label": title });
  dialog.append(
    html("div", { class: "controls" }, html("h2", {}, title), button(() => dialog.close(), "Close")),
    ...findings,
    table("cases", sortedBy(shown, urgency, 1), [
      { title: "Status", value: (one) => one.status, cell: (one) => [statusChip(one, one.status)] },
      { title: "Case", value: (one) => `${one.key}/${one.input}`, isLong: true },
      { title: "Adapter", value: (one) => one.adapter },
      { title: "Outcome", value: (one) => one.message || " ", cell: outcome, isLong: true },
      { title: "Error / bound", value: (one) => one.accuracy?.overBound, format: figure },
      { title: "Unchecked", value: (one) => uncheckedIn(one) || null, format: count },
    ], 25));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} kernel
 * @param {Case[]} own Its cases on one adapter.
 */
function gridCell(kernel, own) {
  const byStatus = groupBy(own, (one) => one.status);
  const chips = STATUSES.flatMap((status) => {
    const alike = byStatus.get(status);
    return alike ? [statusChip(alike[0], `${count(alike.length)} ${status}`)] : [];
  });
  const unchecked = own.reduce((sum, one) => sum + uncheckedIn(one), 0);
  if (unchecked > 0) chips.push(chip("unchecked", `${count(unchecked)} unchecked`));
  const title = `${kernel} on ${own[0].adapter}`;
  const opener = button(() => openCases(title, own, kernel), ...chips);
  opener.setAttribute("aria-label", `${title}: ${chips.map((one) => one.textContent).join(", ")}`);
  return opener;
}

function drawGrid() {
  const rows = [...groupBy(cases, (one) => `${one.op}/${one.kernel}`)].map(([kernel, own]) => ({
    kernel,
    op: own[0].op,
    isPeer: own[0].isPeer,
    hasFailed: own.some((one) => one.hasFailed),
    byAdapter: groupBy(own, (one) => one.adapter),
  }));
  /** @type {Column<(typeof rows)[number]>[]} */
  const columns = data.adapters.map(({ id }) => ({
    title: adapterLabel(id),
    value: (row) => row.byAdapter.get(id)?.reduce((least, one) => Math.min(least, urgency(one)), 9),
    cell: (row) => {
      const own = row.byAdapter.get(id);
      return own ? [gridCell(row.kernel, own)] : [];
    },
  }));
  const ordered = sortedBy(sortedBy(rows, (row) => rankOf(row.op), 1), (row) => 2 * Number(!row.hasFailed) + Number(row.isPeer), 1);
  addToSection("cases",
    table("kernels by adapter", ordered, [{ title: "Kernel", value: (row) => row.kernel + (row.isPeer ? " (peer)" : "") }, ...columns], 25),
    html("p", {}, button(() => openCases("All cases", cases), `All ${count(cases.length)} cases`)));
}

drawGrid();
addToSection("run", table("adapters", data.adapters, [
  { title: "Adapter", value: (adapter) => adapterLabel(adapter.id) },
  { title: "Name", value: (adapter) => (adapter.unusable ? `Unusable: ${adapter.unusable}` : adapter.name), isLong: true },
  { title: "Driver", value: (adapter) => adapter.driver },
  { title: "Limits", value: (adapter) => adapter.limits },
  { title: "Features", value: (adapter) => adapter.features.join(", ") },
  { title: "Loop cap", value: (adapter) => adapter.loopCap, format: count },
  { title: "Copy rate", value: (adapter) => adapter.copyRate, format: (rate) => withPrefix(rate, "B/s") },
]));
