// index.html in Chromium. ASSAY names the binary, and FULL_RUN the folder of a `suite all`.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import axe from "axe-core";
import puppeteer from "puppeteer-core";

const { ASSAY, FULL_RUN, CHROMIUM = "/usr/bin/chromium" } = process.env;
assert(ASSAY && FULL_RUN, "set ASSAY and FULL_RUN");
const scratch = mkdtempSync(join(tmpdir(), "assay-page-"));
const browser = await puppeteer.launch({ executablePath: CHROMIUM, args: ["--no-sandbox"] });
after(() => browser.close().then(() => rmSync(scratch, { recursive: true })));

const fixture = () => JSON.parse(readFileSync(new URL("../../tests/fixtures/format-1/results.json", import.meta.url)));

function render(results) {
  const folder = mkdtempSync(join(scratch, "run-"));
  writeFileSync(join(folder, "results.json"), JSON.stringify({ ...results, planned: results.records.length }));
  const run = spawnSync(ASSAY, ["report", folder, "--out", join(folder, "out")], { maxBuffer: 1 << 28 });
  assert(run.status < 2, String(run.stderr));
  return join(folder, "out");
}

/** Fails on any script error, console message or request beyond the page itself. */
async function visit(folder, check, { width = 1280, scheme = "light" } = {}) {
  const [page, complaints] = [await browser.newPage(), []];
  const url = pathToFileURL(join(folder, "index.html")).href;
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => request.url() === url || request.url().startsWith("data:") || complaints.push(request.url()));
  await page.setViewport({ width, height: 800 });
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
  await page.goto(url);
  await check(page);
  assert.deepEqual(complaints, []);
  await page.close();
}

const textOf = (page, selector) => page.$eval(selector, (element) => element.textContent);
const firstColumn = (page, root) => page.$$eval(`${root} tbody td:first-child`, (cells) => cells.map((cell) => cell.textContent));

test("a full run's page is small, and every choice in it draws", async () => {
  assert(statSync(join(FULL_RUN, "index.html")).size <= 5e6);
  await visit(FULL_RUN, async (page) => {
    assert.equal(await textOf(page, "h1"), "Passed");
    for (const section of ["throughput", "balance", "samplers"]) {
      const plots = await page.$eval(`#${section}`, (root) => {
        const walk = (depth) => {
          const menu = root.querySelectorAll("select")[depth];
          if (!menu) return root.querySelectorAll(".plot").length;
          return [...menu.options].reduce((sum, _, index) => {
            menu.selectedIndex = index;
            menu.dispatchEvent(new Event("change"));
            return sum + walk(depth + 1);
          }, 0);
        };
        return walk(0);
      });
      assert(plots >= 10, `${section} has ${plots} plots`);
    }
  });
});

test("it fits a phone, and is accessible in light and dark", async () => {
  const backgrounds = new Set();
  for (const [folder, scheme] of [FULL_RUN, render(fixture())].flatMap((folder) => [[folder, "light"], [folder, "dark"]])) {
    await visit(folder, async (page) => {
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run({ runOnly: ["wcag2a", "wcag2aa"] }));
      assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), []);
    }, { width: 360, scheme });
  }
  assert.equal(backgrounds.size, 2);
});

test("the keyboard opens a failing cell onto its counterexample and replay command", async () => {
  await visit(render(fixture()), async (page) => {
    assert.equal(await textOf(page, "h1"), "Failed");
    const isOnFailure = () => page.evaluate(() => /^spmv.* fail/.test(document.activeElement.ariaLabel ?? ""));
    for (let presses = 0; !(await isOnFailure()); presses++) {
      assert(presses < 60, "Tab never reached the cell");
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
    assert.match(await textOf(page, "dialog[open] .finding"), /Shrunk to/);
    const [shown, own] = [await textOf(page, "dialog .finding pre"), await page.$$eval("dialog td pre", (all) => all.map((one) => one.textContent))];
    assert(own.includes(shown), "a row's replay command is the finding's");
    await page.keyboard.press("Escape");
    assert(await isOnFailure());
  });
});

test("tables sort and filter", async () => {
  await visit(FULL_RUN, async (page) => {
    await page.click("#cases th button");
    const ascending = await firstColumn(page, "#cases");
    assert.deepEqual(ascending, ascending.toSorted());
    await page.click("#cases th button");
    assert.notEqual((await firstColumn(page, "#cases"))[0], ascending[0]);
    await page.type("#cases input", "SPMV merge");
    assert.deepEqual(await firstColumn(page, "#cases"), ["spmv/merge_path"]);
  });
});

test("users' text stays text", async () => {
  const [results, text] = [fixture(), "</script><img src=x onerror=alert(1)><!-- {{ 1 }} &amp;"];
  for (const record of results.records) Object.assign(record, { message: text, input: text + record.input, kernel: text.replace("/", "") });
  await visit(render(results), async (page) => {
    await page.click("#cases td button");
    assert((await textOf(page, "dialog tbody")).includes(text));
    assert((await textOf(page, "#findings")).includes(text));
    assert.equal(await page.$("img"), null);
  });
});

test("a run with no records says that it is incomplete", async () => {
  await visit(render({ ...fixture(), records: [], complete: false }), async (page) => {
    assert.equal(await textOf(page, "h1"), "Incomplete");
  });
});

test("at 100,000 records the document stays small", async (context) => {
  const results = JSON.parse(readFileSync(join(FULL_RUN, "results.json")));
  const once = results.records;
  results.records = Array.from({ length: 100_000 }, (_, index) => {
    const [record, copy] = [once[index % once.length], `,copy=${Math.floor(index / once.length)}`];
    return { ...record, id: record.id + copy, input: record.input + copy };
  });
  await visit(render(results), async (page) => {
    await page.click("#cases > p > button");
    await page.type("dialog input", "copy=1");
    assert.equal(await textOf(page, "dialog [role=status]"), `25 of ${once.length.toLocaleString("en")} rows`);
    assert((await page.$$eval("*", (all) => all.length)) < 50_000);
    const loaded = await page.evaluate(() => performance.getEntriesByType("navigation")[0].duration);
    context.diagnostic(`loaded in ${Math.round(loaded)} ms`);
  });
});
