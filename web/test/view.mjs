// What the reader chooses, and how the address keeps it.

import assert from "node:assert/strict";

import { FULL_RUN, column, fixture, inBothBrowsers, render, textOf } from "./browser.mjs";

const viewOf = (page) => page.evaluate(() => ({
  controls: [...document.querySelectorAll("input, select")].map((control) => control.value),
  sorted: [...document.querySelectorAll("[aria-sort]")].map((heading) => `${heading.textContent} ${heading.getAttribute("aria-sort")}`),
  rows: [...document.querySelectorAll("[role=status]")].map((tally) => tally.textContent),
  dialog: document.querySelector("dialog[open] h2")?.textContent ?? null,
  disclosed: document.querySelectorAll("details[open]").length,
}));

const goBack = (page) => page.evaluate(() => new Promise((done) => {
  addEventListener("popstate", () => done(), { once: true });
  history.back();
}));

inBothBrowsers("a link, a reload and Back keep every choice", (visit) => visit(FULL_RUN, async (page) => {
  const steps = [
    () => page.type("#cases input", "spmv"),
    () => page.click("#cases th button"),
    () => page.select("[name='throughput.operation']", "spgeam f32"),
    () => page.select("[name='samplers.law']", "gamma"),
    () => page.click("#accuracy .controls button"),
    () => page.click("#cases td button"),
    () => page.type("dialog input", "f32"),
    () => page.click("dialog summary"),
  ];
  const views = [await viewOf(page)];
  for (const step of steps) {
    await step();
    views.push(await viewOf(page));
    assert.notDeepEqual(views.at(-1), views.at(-2));
  }
  const hash = await page.evaluate(() => location.hash);
  await page.reload();
  for (const [at, view] of [...views.entries()].reverse()) {
    assert.deepEqual(await viewOf(page), view);
    if (at > 0) await goBack(page);
  }
  await visit(FULL_RUN, async (linked) => assert.deepEqual(await viewOf(linked), views.at(-1)), { hash });
}));

inBothBrowsers("closing a dialog and following a link keep the other choices", (visit) => visit(render(fixture()), async (page) => {
  await page.keyboard.press("Escape");
  await page.waitForFunction(() => location.hash === "#cases&cases.filter=spmv");
  await page.click("nav a[href='#accuracy']");
  assert.equal(await page.evaluate(() => location.hash), "#accuracy&cases.filter=spmv");
  assert(await (await page.$("#accuracy h2")).isIntersectingViewport());
}, { hash: "#cases&cases.filter=spmv&open=All+cases&open.sort=Case" }));

inBothBrowsers("an address that names what the run lacks shows the usual view", async (visit) => {
  const [folder, views] = [render(fixture()), []];
  for (const hash of ["", "#nowhere&open=gone&cases.sort=-gone&cases.rows=x&throughput.adapter=gone"]) {
    await visit(folder, async (page) => views.push(await viewOf(page)), { hash });
  }
  assert.deepEqual(views[1], views[0]);
});

inBothBrowsers("a filter matches what the cells show", (visit) => visit(render(fixture()), async (page) => {
  const failing = await page.$$eval("#cases tbody tr", (rows) => rows.filter((row) => /\d fail/.test(row.textContent)).map((row) => row.cells[0].textContent));
  assert(failing.includes("spmv/my_spmv"));
  await page.type("#cases input", "fail");
  assert.deepEqual(await column(page, "#cases", "Kernel"), failing);
  const [median] = await column(page, "#throughput .table", "Median");
  await page.type("#throughput input", median);
  assert((await column(page, "#throughput .table", "Median")).includes(median));
}));

inBothBrowsers("changing the adapter keeps the operation", (visit) => visit(FULL_RUN, async (page) => {
  await page.select("[name='throughput.operation']", "spgemm f32");
  assert.deepEqual(await page.select("[name='throughput.adapter']", "cpu"), ["cpu"]);
  assert.equal(await textOf(page, "[name='throughput.operation'] :checked"), "spgemm f32");
}));
