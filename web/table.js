// Tables that sort and filter. Only a page of rows is in the document at a time.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} value What it sorts by.
 * @property {(value: number) => string} [format] For a column of numbers.
 * @property {(row: Row) => string} [text] What it reads as, if not the value. The filter matches this.
 * @property {(row: Row) => Content[]} [cell] What it shows, if more than its text.
 * @property {boolean} [isLong] Its text may break anywhere.
 */

/**
 * @template Row
 * @param {string} key What its settings begin with in the address.
 * @param {string} name
 * @param {Row[]} rows
 * @param {Column<Row>[]} allColumns Those with no value in any row are left out.
 * @param {number} pageLength
 */
function table(key, name, rows, allColumns, pageLength = 15) {
  const columns = allColumns.filter((column) => rows.some((row) => (column.value(row) ?? "") !== ""));
  const [filterKey, sortKey, lengthKey] = ["filter", "sort", "rows"].map((part) => `${key}.${part}`);
  const length = () => Math.max(pageLength, Number(setting(lengthKey)) || 0);
  const [body, tally] = [html("tbody"), html("span", { class: "aside", role: "status" })];
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${name}` });
  filter.addEventListener("input", () => changeView(filter, { [filterKey]: filter.value, [lengthKey]: "" }));
  const more = button(() => changeView(more, { [lengthKey]: String(length() + 100) }), "Show more");

  const headings = columns.map((column) => {
    const heading = html("th", { scope: "col", class: column.format ? "number" : "" });
    heading.append(button(() => {
      const order = heading.getAttribute("aria-sort");
      const descends = order ? order === "ascending" : Boolean(column.format);
      changeView(heading, { [sortKey]: `${descends ? "-" : ""}${column.title}`, [lengthKey]: "" });
    }, column.title));
    return heading;
  });

  let sorted = rows;
  follow(body, [sortKey], () => {
    const descends = setting(sortKey).startsWith("-");
    const at = columns.findIndex((column) => column.title === setting(sortKey).slice(Number(descends)));
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[at]?.setAttribute("aria-sort", descends ? "descending" : "ascending");
    sorted = at < 0 ? rows : sortedBy(rows, columns[at].value, descends ? -1 : 1);
  });

  /** @type {Map<Row, string>} */
  const searched = new Map();
  follow(body, [sortKey, filterKey, lengthKey], () => {
    if (filter.value !== setting(filterKey)) filter.value = setting(filterKey);
    // Some cells show a name's underscores as spaces, and either spelling should find them.
    const plain = (/** @type {string} */ text) => text.toLowerCase().replaceAll("_", " ");
    const words = filter.value.split(" ").filter(Boolean).map(plain);
    const matches = (/** @type {Row} */ row) => {
      const text = searched.get(row) ?? plain(columns.map((column) => cellText(column, row)).join("\n"));
      searched.set(row, text);
      return words.every((word) => text.includes(word));
    };
    const kept = words.length > 0 ? sorted.filter(matches) : sorted;
    const line = (/** @type {Row} */ row) => html("tr", {}, ...columns.map((column) => tableCell(column, row)));
    body.replaceChildren(...kept.slice(0, length()).map(line));
    tally.textContent = `${count(Math.min(length(), kept.length))} of ${count(kept.length)} rows`;
    more.hidden = kept.length <= length();
  });
  return html("div", { class: "table" }, html("div", { class: "controls" }, filter, tally, more), framed(name, "sortable", headings, body));
}

/**
 * A few rows of text, shown whole and in their own order.
 * @param {string} name
 * @param {string[]} heading
 * @param {string[][]} rows
 */
function plainTable(name, heading, rows) {
  const line = (/** @type {string[]} */ row) => html("tr", {}, ...row.map((text, at) => html("td", { "data-title": heading[at] }, text)));
  const headings = heading.map((title) => html("th", { scope: "col" }, title));
  return framed(name, heading.length > 3 ? "plain" : "narrow", headings, html("tbody", {}, ...rows.map(line)));
}

/**
 * @param {string} name
 * @param {string} kind
 * @param {Element[]} headings
 * @param {Element} body
 */
function framed(name, kind, headings, body) {
  const grid = html("table", { class: kind }, html("thead", {}, html("tr", {}, ...headings)), body);
  return html("div", { class: "scroller", role: "region", "aria-label": name, tabindex: "0" }, grid);
}

/**
 * A column of figures that arrive with their text.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => Figure | null} figureIn
 * @returns {Column<Row>}
 */
function figureColumn(title, figureIn) {
  return { title, value: (row) => figureIn(row)?.value, text: (row) => figureIn(row)?.text ?? "", format: String };
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function cellText(column, row) {
  if (column.text) return column.text(row);
  const value = column.value(row) ?? "";
  return typeof value === "number" && column.format ? column.format(value) : String(value);
}

/**
 * On a narrow screen a row is a card, and each cell shows its column's title.
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function tableCell(column, row) {
  const kind = column.isLong ? "long" : column.format ? "number" : "";
  const contents = column.cell?.(row) ?? [cellText(column, row)];
  return html("td", { class: kind, "data-title": column.title }, ...contents.filter(Boolean));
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
