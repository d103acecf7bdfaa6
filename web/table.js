// Tables that sort and filter. Only a page of rows is in the document at a time.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} value What it sorts and filters by.
 * @property {(value: number) => string} [format] For a column of numbers.
 * @property {(row: Row) => Content[]} [cell] What it shows, if not the value.
 * @property {boolean} [isLong] Its text may break anywhere.
 */

/**
 * @template Row
 * @param {string} name
 * @param {Row[]} rows
 * @param {Column<Row>[]} allColumns Those with no value in any row are left out.
 * @param {number} pageLength
 */
function table(name, rows, allColumns, pageLength = 15) {
  const columns = allColumns.filter((column) => rows.some((row) => (column.value(row) ?? "") !== ""));
  let [sorted, kept, shown] = [rows, rows, pageLength];
  /** @type {Map<Row, string>} */
  const searched = new Map();
  const [body, tally] = [html("tbody"), html("span", { class: "aside", role: "status" })];
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${name}` });
  const more = button(() => draw((shown += 100)), "Show more");

  /** @param {number} length */
  function draw(length) {
    const line = (/** @type {Row} */ row) => html("tr", {}, ...columns.map((column) => tableCell(column, row)));
    body.replaceChildren(...kept.slice(0, length).map(line));
    tally.textContent = `${count(Math.min(length, kept.length))} of ${count(kept.length)} rows`;
    more.hidden = kept.length <= length;
  }

  function refilter() {
    const words = filter.value.toLowerCase().split(" ").filter(Boolean);
    const textual = columns.filter((column) => !column.format);
    const matches = (/** @type {Row} */ row) => {
      const text = searched.get(row) ?? textual.map((column) => column.value(row)).join(" ").toLowerCase();
      searched.set(row, text);
      return words.every((word) => text.includes(word));
    };
    kept = words.length > 0 ? sorted.filter(matches) : sorted;
    draw((shown = pageLength));
  }

  const headings = columns.map((column) => {
    const heading = html("th", { scope: "col", class: column.format ? "number" : "" });
    const sort = () => {
      const order = heading.getAttribute("aria-sort");
      const descends = order ? order === "ascending" : Boolean(column.format);
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
      sorted = sortedBy(rows, column.value, descends ? -1 : 1);
      refilter();
    };
    heading.append(button(sort, column.title));
    return heading;
  });
  filter.addEventListener("input", refilter);
  draw(shown);
  const grid = html("table", {}, html("thead", {}, html("tr", {}, ...headings)), body);
  return html("div", { class: "table" },
    html("div", { class: "controls" }, filter, tally, more),
    html("div", { class: "scroller", role: "region", "aria-label": name, tabindex: "0" }, grid));
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function tableCell(column, row) {
  const value = column.value(row) ?? "";
  const text = typeof value === "number" && column.format ? column.format(value) : String(value);
  const kind = column.isLong ? "long" : column.format ? "number" : "";
  return html("td", { class: kind }, ...(column.cell?.(row) ?? [text]));
}

/**
 * Rows with no value come last either way.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>["value"]} valueOf
 * @param {number} direction
 */
function sortedBy(rows, valueOf, direction) {
  const keyed = rows.map((row) => ({ row, key: valueOf(row) ?? "" }));
  keyed.sort((left, right) => {
    if (left.key === right.key) return 0;
    if (left.key === "" || right.key === "") return left.key === "" ? 1 : -1;
    return left.key < right.key ? -direction : direction;
  });
  return keyed.map(({ row }) => row);
}
