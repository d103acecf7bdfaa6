// The kernel × adapter grid, the cases behind each cell, and the adapters themselves.

const STATUSES = ["fail", "crash", "timeout", "error", "unexpected_pass", "pass", "known", "skip"];

/** @param {Case} one */
function replayCommand(one) {
  return command(`Run this case again on ${one.adapter}`, one.command.join(""));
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

/** @param {Case[]} shown */
function caseTable(shown) {
  const outcome = (/** @type {Case} */ one) => [one.message, disclosure("open.commands", one.index, "Replay command", replayCommand(one))];
  return table("open", "cases", sortedBy(shown, urgency, 1), [
    { title: "Case", value: (one) => `${one.key}/${one.input}`, isLong: true },
    { title: "Status", value: (one) => one.status, cell: (one) => [statusChip(one, one.status)] },
    { title: "Adapter", value: (one) => one.adapter },
    { title: "Outcome", value: (one) => one.message || " ", cell: outcome, isLong: true },
    { title: "Error / bound", value: (one) => one.accuracy?.overBound, format: figure },
    { title: "Unchecked", value: (one) => uncheckedIn(one) || null, format: count },
  ], 25);
}

/**
 * @param {string} kernel
 * @param {string} adapter
 */
function findingsOn(kernel, adapter) {
  const own = [...document.querySelectorAll("template")].filter(({ dataset }) => dataset.kernel === kernel && dataset.adapter === adapter);
  return own.map((template) => template.content.cloneNode(true));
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
  const [title, text] = [`${kernel} on ${own[0].adapter}`, chips.map((one) => one.textContent).join(", ")];
  dialogs.set(title, () => [...findingsOn(kernel, own[0].adapter), caseTable(own)]);
  const opener = dialogOpener(title, ...chips);
  opener.setAttribute("aria-label", `${title}: ${text}`);
  return { opener, text, urgency: smallest(own.map(urgency)) };
}

function drawGrid() {
  const rows = [...groupBy(cases, (one) => `${one.op}/${one.kernel}`)].map(([kernel, own]) => ({
    kernel,
    op: own[0].op,
    isPeer: own[0].isPeer,
    hasFailed: own.some((one) => one.hasFailed),
    cells: new Map([...groupBy(own, (one) => one.adapter)].map(([id, alike]) => [id, gridCell(kernel, alike)])),
  }));
  /** @type {Column<(typeof rows)[number]>[]} */
  const columns = data.adapters.map(({ id }) => ({
    title: adapterLabel(id),
    value: (row) => row.cells.get(id)?.urgency,
    text: (row) => row.cells.get(id)?.text ?? "",
    cell: (row) => [row.cells.get(id)?.opener ?? ""],
  }));
  const ordered = sortedBy(sortedBy(rows, (row) => rankOf(row.op), 1), (row) => 2 * Number(!row.hasFailed) + Number(row.isPeer), 1);
  dialogs.set("All cases", () => [caseTable(cases)]);
  addToSection("cases",
    table("cases", "kernels by adapter", ordered, [{ title: "Kernel", value: (row) => row.kernel + (row.isPeer ? " (peer)" : "") }, ...columns], 25),
    html("p", {}, dialogOpener("All cases", `All ${count(cases.length)} cases`)));
}

drawGrid();
addToSection("run", table("adapters", "adapters", data.adapters, [
  { title: "Adapter", value: (adapter) => adapterLabel(adapter.id) },
  { title: "Name", value: (adapter) => (adapter.unusable ? `Unusable: ${adapter.unusable}` : adapter.name), isLong: true },
  { title: "Driver", value: (adapter) => adapter.driver },
  { title: "Limits", value: (adapter) => adapter.limits },
  { title: "Features", value: (adapter) => adapter.features.join(", ") },
  { title: "Loop cap", value: (adapter) => adapter.loopCap, format: count },
  figureColumn("Copy rate", ({ copyRate }) => copyRate && figureOf(copyRate)),
]));
