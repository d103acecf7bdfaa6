// Building the page. Text only ever enters it as text nodes and attribute values.

/** @typedef {Node | string} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Content[]} children
 */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Content[]} children
 */
function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number>} attributes
 * @param {Content[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @param {string} id
 * @param {Content[]} children
 */
function addToSection(id, ...children) {
  document.getElementById(id)?.append(...children);
}

/** @param {string} text */
function aside(text) {
  return html("p", { class: "aside" }, text);
}

/**
 * @param {string} kind A status, `unchecked`, or `excused` for a peer's failure.
 * @param {string} text
 */
function chip(kind, text) {
  return html("span", { class: `chip ${kind}` }, text.replace("_", " "));
}

/**
 * @param {() => void} act
 * @param {Content[]} children
 */
function button(act, ...children) {
  const element = html("button", { type: "button" }, ...children);
  element.addEventListener("click", act);
  return element;
}

/** @param {number} index */
function colour(index) {
  return `color: var(--series-${index % 7})`;
}

/**
 * @param {number} share Of the full width.
 * @param {string} style
 * @param {number[]} [interval] Its ends, in the same terms.
 */
function bar(share, style, interval) {
  const width = (/** @type {number} */ part) => `${100 * Math.min(part, 1)}%`;
  const track = html("span", { class: "bar", style }, html("span", { class: "fill", style: `width: ${width(share)}` }));
  if (interval) {
    const [low, high] = interval;
    track.append(html("span", { class: "interval", style: `left: ${width(low)}; width: ${width(high - low)}` }));
  }
  return track;
}
