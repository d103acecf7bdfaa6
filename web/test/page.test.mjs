// index.html in a browser. ASSAY names the binary, and FULL_RUN the folder of a `suite all`.

import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import axe from "axe-core";

import { FULL_RUN, column, fixture, frame, inBothBrowsers, render, textOf, visit } from "./browser.mjs";
import "./claims.mjs";
import "./view.mjs";

test("a full run's page is small, and every choice in it draws", async () => {
  assert(statSync(join(FULL_RUN, "index.html")).size <= 5e6);
  await visit(FULL_RUN, async (page) => {
    assert.equal(await textOf(page, "h1"), "Passed");
    for (const section of ["throughput", "balance", "samplers"]) {
      const plots = await page.$eval(`#${section}`, (root) => {
        const walk = async (depth) => {
          const menu = root.querySelectorAll("select")[depth];
          if (!menu) {
            await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
            if ([...root.querySelectorAll(".plots, .contests")].some(({ innerHTML }) => /NaN|undefined|Infinity/.test(innerHTML))) throw new Error(`a figure is missing at ${location.hash}`);
            return root.querySelectorAll(".plot > g").length;
          }
          let sum = 0;
          // A sampler's pictures are of one kind on every adapter.
          for (let index = 0; index < (menu.name === "samplers.adapter" ? 1 : menu.length); index++) {
            menu.selectedIndex = index;
            menu.dispatchEvent(new Event("change"));
            sum += await walk(depth + 1);
          }
          return sum;
        };
        return walk(0);
      });
      assert(plots >= 10, `${section} has ${plots} plots`);
    }
  });
});

test("it is accessible on a phone, in light and dark", async () => {
  const backgrounds = new Set();
  for (const [folder, scheme] of [FULL_RUN, render(fixture())].flatMap((folder) => [[folder, "light"], [folder, "dark"]])) {
    await visit(folder, async (page) => {
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run({ runOnly: ["wcag2a", "wcag2aa"] }));
      assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), []);
    }, { width: 360, scheme });
  }
  assert.equal(backgrounds.size, 2);
});

inBothBrowsers("on a phone nothing is off the side, no text is tiny, and Close stays in sight", async (visit) => {
  const faults = async (page) => {
    await frame(page);
    return page.$$eval("body, td, pre, .plot text, .race > *, nav a", (all) => all.filter((element) => {
      const { left, right } = element.getBoundingClientRect();
      const size = parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
      return left < 0 || right > innerWidth || size < 12;
    }).map((element) => element.outerHTML.slice(0, 200)));
  };
  for (const folder of [FULL_RUN, render(fixture())]) {
    await visit(folder, async (page) => {
      assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      await page.click("#cases > p > button");
      assert.deepEqual(await faults(page), []);
      await page.$eval("dialog tbody tr:last-child", (row) => row.scrollIntoView());
      assert(await (await page.$("dialog .title button")).isIntersectingViewport({ threshold: 0.9 }));
    }, { width: 360 });
  }
});

inBothBrowsers("the keyboard opens a failing cell onto its counterexample, and copies its command", async (visit) => {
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
    await page.evaluate(() => (navigator.clipboard.writeText = async (text) => (window.copied = text)));
    for (let presses = 0; !(await page.evaluate(() => document.activeElement.matches(".copy"))); presses++) {
      assert(presses < 4, "Tab never reached Copy");
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
    assert.deepEqual(await page.evaluate(() => [window.copied, document.activeElement.textContent]), [shown, "Copied"]);
    await page.keyboard.press("Escape");
    assert(await isOnFailure());
  });
});

test("tables sort and filter", async () => {
  await visit(FULL_RUN, async (page) => {
    await page.click("#cases th button");
    const ascending = await column(page, "#cases", "Kernel");
    assert.deepEqual(ascending, ascending.toSorted());
    await page.click("#cases th button");
    assert.notEqual((await column(page, "#cases", "Kernel"))[0], ascending[0]);
    await page.type("#cases input", "SPMV merge");
    assert.deepEqual(await column(page, "#cases", "Kernel"), ["spmv/merge_path"]);
  });
});

inBothBrowsers("users' text stays text", async (visit) => {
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
    const matching = results.records.filter(({ input }) => input.includes("copy=1"));
    assert.equal(await textOf(page, "dialog [role=status]"), `25 of ${matching.length.toLocaleString("en")} rows`);
    assert((await page.evaluate(() => document.querySelectorAll("*").length)) < 50_000);
    const loaded = await page.evaluate(() => performance.getEntriesByType("navigation")[0].duration);
    context.diagnostic(`loaded in ${Math.round(loaded)} ms`);
  });
});
