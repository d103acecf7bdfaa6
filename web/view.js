// What the reader has chosen. It lives in the address, so that a link, a reload and Back keep it:
// `#throughput&operation=spmm+f32` is a place on the page, and then the settings.

/** @typedef {{ owner: Element, keys: string[], draw: () => void, drawn: string }} Follower */

let view = readAddress();
/** @type {Set<Follower>} */
const followers = new Set();
/** The key that the last change typed into. A word makes one step of history, not one per letter. */
let typedKey = "";

function readAddress() {
  const [place, ...settings] = location.hash.slice(1).split("&");
  return { place, settings: new URLSearchParams(settings.join("&")) };
}

/** @param {string} key */
function setting(key) {
  return view.settings.get(key) ?? "";
}

/**
 * Draws now, and again whenever one of `keys` changes, for as long as `owner` is on the page.
 * @param {Element} owner
 * @param {string[]} keys
 * @param {() => void} draw
 */
function follow(owner, keys, draw) {
  followers.add({ owner, keys, draw, drawn: JSON.stringify(keys.map(setting)) });
  draw();
}

/** An owner comes before those inside it, so one that it has just replaced is never drawn. */
function redraw() {
  for (const follower of [...followers]) {
    const wanted = JSON.stringify(follower.keys.map(setting));
    if (!follower.owner.isConnected) followers.delete(follower);
    else if (wanted !== follower.drawn) {
      follower.drawn = wanted;
      follower.draw();
    }
  }
}

/**
 * @param {Element} control What the reader used. A link to this view opens at its section.
 * @param {Record<string, string>} changes An empty value removes its setting.
 */
function changeView(control, changes) {
  for (const [key, value] of Object.entries(changes)) {
    if (value) view.settings.set(key, value);
    else view.settings.delete(key);
  }
  view.place = control.closest("section")?.id ?? view.place;
  const typed = control instanceof HTMLInputElement ? Object.keys(changes)[0] : "";
  const isSameStep = typed !== "" && typed === typedKey;
  typedKey = typed;
  redraw();
  writeAddress(isSameStep);
}

/** @param {boolean} isSameStep */
function writeAddress(isSameStep) {
  const address = `#${[view.place, String(view.settings)].join("&").replace(/&$/, "")}`;
  history[isSameStep ? "replaceState" : "pushState"]("visited", "", address);
}

/** The browser restores the scroll of an address that was visited, but finds no place in a new one. */
function arrive() {
  if (history.state !== null) return;
  document.getElementById(view.place)?.scrollIntoView();
  history.replaceState("visited", "");
}

addEventListener("popstate", () => {
  [view, typedKey] = [readAddress(), ""];
  redraw();
  arrive();
});

// A link within the page takes the settings with it.
addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[href^='#']") : null;
  const target = document.getElementById(link?.getAttribute("href")?.slice(1) ?? "");
  if (!target || String(view.settings) === "") return;
  event.preventDefault();
  [view.place, typedKey] = [target.id, ""];
  writeAddress(false);
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
});

/**
 * A menu, and below it whatever its choice shows. Only that is drawn, which keeps a large run quick.
 * @template T
 * @param {string} key
 * @param {string} label
 * @param {Iterable<[string, T]>} named The first is shown if the address names none of them.
 * @param {(choice: T) => Content[]} show
 * @param {(name: string, choice: T) => string} [labelOf]
 */
function chooser(key, label, named, show, labelOf = (name) => name) {
  const [choices, menu, shown] = [[...named], html("select", { name: key }), html("div")];
  for (const [name, choice] of choices) menu.append(html("option", { value: name }, labelOf(name, choice)));
  menu.addEventListener("change", () => {
    // The menus below it keep what they show, wherever the new choice has it too.
    const below = [...shown.querySelectorAll("select")].map((other) => [other.name, setting(other.name) || other.value]);
    changeView(menu, { ...Object.fromEntries(below), [key]: menu.value });
  });
  follow(menu, [key], () => {
    menu.selectedIndex = Math.max(0, choices.findIndex(([name]) => name === setting(key)));
    shown.replaceChildren(...show(choices[menu.selectedIndex][1]));
  });
  return html("div", {}, html("div", { class: "controls" }, html("label", {}, `${label} `, menu)), shown);
}

/**
 * A menu of the adapters that have timings, with real GPUs first.
 * @template {{ adapter: string }} T
 * @param {string} key
 * @param {T[]} items
 * @param {(items: T[]) => Content[]} show
 */
function adapterChooser(key, items, show) {
  const rank = (/** @type {string} */ id) => data.adapters.findIndex((one) => one.id === id) + (adapterOf(id)?.kind === "gpu" ? 0 : 1000);
  const groups = [...groupBy(items, (item) => item.adapter)].sort(([left], [right]) => rank(left) - rank(right));
  return chooser(key, "Adapter", groups, (group) => {
    const isSoftware = adapterOf(group[0].adapter)?.kind === "software";
    const warning = html("p", { class: "notice" }, "This adapter emulates a GPU, so its timings say nothing about one.");
    return [...(isSoftware ? [warning] : []), ...show(group)];
  }, adapterLabel);
}

/**
 * @param {string} key It lists the ids of those that are open.
 * @param {number} id
 * @param {string} summary
 * @param {Content[]} children
 */
function disclosure(key, id, summary, ...children) {
  const opener = html("summary", {}, summary);
  const details = html("details", {}, opener, ...children);
  const openIds = () => setting(key).split(".").filter(Boolean).map(Number);
  opener.addEventListener("click", (event) => {
    event.preventDefault();
    changeView(opener, { [key]: (details.open ? openIds().filter((other) => other !== id) : [...openIds(), id]).join(".") });
  });
  follow(details, [key], () => (details.open = openIds().includes(id)));
  return details;
}
