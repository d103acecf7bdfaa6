// Plots in SVG, coloured by the page's own variables so that they follow light and dark.

/**
 * @typedef {{ x: number, y: number, low?: number, high?: number, until?: number, note?: string }} Point
 *   A bar runs from `x` to `until`.
 * @typedef {{ name: string, points: Point[], style: "dots" | "line" | "dashes" | "bars", colour: number }} Series
 * @typedef {object} Axis
 * @property {string} title
 * @property {"linear" | "log" | "wide"} scale `wide` is logarithmic on both sides of zero.
 * @property {(value: number) => string} format
 * @property {number[]} [ticks]
 */

/** In pixels. A plot is drawn at the width that it has, so that its labels never shrink. */
const FRAME = { top: 18, bottom: 226, height: 270, rightMargin: 20, widest: 640 };
const LETTER_WIDTH = 7;
const MARKERS = ["●", "■", "▲", "◆", "▼", "✚", "✖"];

/**
 * @param {Axis} axis
 * @param {number[]} values
 * @param {number} from
 * @param {number} to
 * @param {(label: string) => number} roomFor How much of the axis a label takes up.
 */
function scaleOf(axis, values, from, to, roomFor) {
  const unit = Math.min(smallest(values.map(Math.abs).filter((size) => size > 0)), 1e300);
  /** @type {(value: number) => number} */
  const stretch = { linear: Number, log: Math.log10, wide: (/** @type {number} */ value) => Math.asinh(value / unit) }[axis.scale];
  const [least, most] = [smallest(values), largest(values)];
  const margin = (stretch(most) - stretch(least)) * 0.05 || 0.5;
  const [low, high] = [least === 0 && axis.scale === "linear" && !axis.ticks ? 0 : stretch(least) - margin, stretch(most) + margin];
  const place = (/** @type {number} */ value) => from + ((stretch(value) - low) / (high - low)) * (to - from);
  const isInside = (/** @type {number} */ tick) => stretch(tick) >= low && stretch(tick) <= high;
  let ticks = (axis.ticks ?? roundNumbers(axis.scale, least, most)).filter(isInside);
  if (ticks.length < 2 && !axis.ticks) ticks = [...new Set([least, most])];
  const room = largest(ticks.map((tick) => roomFor(axis.format(tick))));
  let last = Infinity;
  const spaced = ticks.filter((tick) => Math.abs(place(tick) - last) >= room && Number.isFinite((last = place(tick))));
  return { place, ticks: spaced };
}

/**
 * @param {Axis["scale"]} scale
 * @param {number} least
 * @param {number} most
 * @returns {number[]}
 */
function roundNumbers(scale, least, most) {
  if (scale === "linear" || (scale === "log" && most / least < 4)) {
    const rough = (most - least) / 5 || 1;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    return Array.from({ length: 9 }, (_, index) => Number(((Math.floor(least / step) + index) * step).toPrecision(12)));
  }
  const factors = scale === "log" && most / least < 100 ? [1, 2, 5] : [1];
  const sizes = Array.from({ length: 84 }, (_, index) => factors.map((factor) => Number(`${factor}e${index - 45}`))).flat();
  return scale === "log" ? sizes : [...sizes.map((size) => -size).reverse(), ...sizes].filter((tick) => tick >= least && tick <= most);
}

/**
 * @param {string} title
 * @param {Axis} xAxis
 * @param {Axis} yAxis
 * @param {Series[]} allSeries
 * @param {{ from: number, to: number, name: string }} [band]
 */
function plot(title, xAxis, yAxis, allSeries, band) {
  const picture = svg("svg", { class: "plot", height: FRAME.height, role: "img", "aria-label": title });
  const key = (/** @type {Series} */ series) => {
    const symbol = { dashes: "╌╌", bars: "▮", line: markerOf(series), dots: markerOf(series) }[series.style];
    return html("span", {}, html("span", { style: colour(series.colour) }, symbol), ` ${series.name}`);
  };
  const whole = html("figure", {}, html("figcaption", {}, title), aside(yAxis.title), picture, html("div", { class: "legend" }, ...allSeries.map(key)));
  const observer = new ResizeObserver(() => {
    if (!whole.isConnected) return observer.disconnect();
    picture.replaceChildren(drawing(Math.min(whole.clientWidth, FRAME.widest), xAxis, yAxis, allSeries, band));
  });
  observer.observe(whole);
  return whole;
}

/**
 * @param {number} width
 * @param {Axis} xAxis
 * @param {Axis} yAxis
 * @param {Series[]} allSeries
 * @param {{ from: number, to: number, name: string }} [band]
 */
function drawing(width, xAxis, yAxis, allSeries, band) {
  const points = allSeries.flatMap((series) => series.points);
  const floor = allSeries.some((series) => series.style === "bars") ? [0] : [];
  const widthOf = (/** @type {string} */ label) => LETTER_WIDTH * label.length + 12;
  const y = scaleOf(yAxis, points.flatMap((point) => [point.low ?? point.y, point.high ?? point.y]).concat(floor), FRAME.bottom, FRAME.top, () => 26);
  const [left, right] = [largest([20, ...y.ticks.map((tick) => widthOf(yAxis.format(tick)))]), width - FRAME.rightMargin];
  const x = scaleOf(xAxis, points.flatMap((point) => [point.x, point.until ?? point.x]), left, right, widthOf);
  const picture = svg("g", {});
  if (band) {
    const [from, to] = [x.place(band.from), x.place(band.to)];
    picture.append(
      svg("rect", { class: "band", x: from, width: to - from, y: FRAME.top, height: FRAME.bottom - FRAME.top }),
      svg("text", { x: (from + to) / 2, y: FRAME.top - 5, "text-anchor": "middle" }, band.name));
  }
  for (const tick of y.ticks) {
    picture.append(
      svg("path", { class: "rule", d: `M${left} ${y.place(tick)}H${right}` }),
      svg("text", { x: left - 5, y: y.place(tick) + 4, "text-anchor": "end" }, yAxis.format(tick)));
  }
  for (const tick of x.ticks) {
    picture.append(
      svg("path", { class: "rule", d: `M${x.place(tick)} ${FRAME.top}V${FRAME.bottom + 4}` }),
      svg("text", { x: x.place(tick), y: FRAME.bottom + 18, "text-anchor": "middle" }, xAxis.format(tick)));
  }
  picture.append(svg("text", { x: (left + right) / 2, y: FRAME.height - 6, "text-anchor": "middle" }, xAxis.title));
  for (const series of allSeries) picture.append(marks(series, x.place, y.place));
  return picture;
}

/** @param {Series} series Shapes tell series apart where colours do not. */
function markerOf(series) {
  return MARKERS[series.colour % MARKERS.length];
}

/**
 * @param {Series} series
 * @param {(value: number) => number} x
 * @param {(value: number) => number} y
 */
function marks(series, x, y) {
  const group = svg("g", { style: colour(series.colour), fill: "none", stroke: "currentColor", "stroke-width": 1.5 });
  if (series.style === "line" || series.style === "dashes") {
    const through = series.points.map((point) => `${x(point.x)},${y(point.y)}`).join(" ");
    group.append(svg("polyline", { points: through, "stroke-dasharray": series.style === "dashes" ? "5 3" : "none" }));
  }
  for (const point of series.style === "dashes" ? [] : series.points) {
    const [left, top, note] = [x(point.x), y(point.y), svg("title", {}, point.note ?? series.name)];
    if (series.style === "bars") {
      const size = { width: x(point.until ?? point.x) - left, height: y(0) - top };
      group.append(svg("rect", { x: left, y: top, ...size, fill: "currentColor", "fill-opacity": 0.35, "stroke-width": 0.5 }, note));
      continue;
    }
    group.append(
      svg("path", { d: `M${left} ${y(point.low ?? point.y)}V${y(point.high ?? point.y)}` }),
      svg("text", { x: left, y: top + 4, "text-anchor": "middle", stroke: "none", style: "fill: currentColor" }, markerOf(series), note));
  }
  return group;
}

/**
 * A matrix's pattern, and beside it how many rows there are of each length.
 * @param {string} key
 */
function matrixPicture(key) {
  const matrix = data.matrices[key];
  const box = (/** @type {number} */ width, /** @type {number} */ height, /** @type {string} */ name) =>
    svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img", "aria-label": name, "shape-rendering": "crispEdges" }, svg("title", {}, name));
  const pattern = box(matrix.thumbnail[0]?.length || 1, matrix.thumbnail.length || 1, `Pattern of ${key}`);
  for (let level = 1; level <= 9; level++) {
    const squares = matrix.thumbnail.flatMap((line, row) => [...line].map((digit, at) => (digit === String(level) ? `M${at} ${row}h1v1h-1z` : "")));
    pattern.append(svg("path", { d: squares.join(""), opacity: level / 9 }));
  }
  const heights = matrix.row_len_histogram.map(Math.log1p);
  const lengths = box(heights.length, largest(heights) || 1, "Rows by length, both on log scales");
  lengths.append(svg("path", { d: heights.map((height, at) => `M${at} ${largest(heights)}h1v${-height}h-1z`).join("") }));
  const caption = [`CV ${matrix.skew}, longest ${count(matrix.max_row_len)}`, html("br"), `${count(matrix.nnz)} entries`];
  return html("figure", {}, pattern, lengths, html("figcaption", {}, ...caption));
}
