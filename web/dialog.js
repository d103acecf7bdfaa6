// The dialog that the address names, and the commands that a reader can copy.

/** @type {Map<string, () => Content[]>} Every dialog that the page can open, by its title. */
const dialogs = new Map();

/**
 * @param {string} title
 * @param {Content[]} children
 */
function dialogOpener(title, ...children) {
  const opener = button(() => changeView(opener, { open: title }), ...children);
  opener.setAttribute("aria-haspopup", "dialog");
  return opener;
}

/** Call this once `dialogs` is filled. */
function followDialogs() {
  const dialog = html("dialog");
  const close = () => {
    const own = [...view.settings.keys()].filter((key) => key === "open" || key.startsWith("open."));
    changeView(dialog, Object.fromEntries(own.map((key) => [key, ""])));
  };
  // Escape closes it without asking, and then the address has to catch up.
  dialog.addEventListener("close", () => !dialog.open && dialogs.has(setting("open")) && close());
  document.body.append(dialog);
  follow(dialog, ["open"], () => {
    const [title, contents] = [setting("open"), dialogs.get(setting("open"))];
    dialog.close();
    dialog.replaceChildren();
    if (!contents) return;
    dialog.setAttribute("aria-label", title);
    dialog.append(html("div", { class: "title" }, html("h2", {}, title), button(close, "Close")), html("div", { class: "contents" }, ...contents()));
    dialog.showModal();
  });
}

/**
 * The same markup as page.html gives a finding's commands.
 * @param {string} label
 * @param {string} text
 */
function command(label, text) {
  const copy = html("button", { type: "button", class: "copy", "aria-live": "polite" }, "Copy");
  return html("div", { class: "command", role: "group", "aria-label": label }, html("span", {}, label), copy, html("pre", {}, text));
}

addEventListener("click", async ({ target }) => {
  if (!(target instanceof Element && target.matches(".copy"))) return;
  const text = /** @type {Element} */ (target.nextElementSibling);
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
    target.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no `navigator.clipboard`.
    getSelection()?.selectAllChildren(text);
    target.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (target.textContent = "Copy"), 2000);
});
