// What the page says of bits, commands and draws.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ASSAY, FULL_RUN, column, fixture, frame, render, scratch, textOf, visit } from "./browser.mjs";

/** The fixture's failure, on its own adapter and on a second one where it has these changes. */
function failingTwice(changes) {
  const results = fixture();
  const failure = results.records.find((record) => record.counterexample);
  for (const { adapters } of [results, results.parts[failure.part]]) {
    adapters.push({ ...adapters.find(({ id }) => id === failure.adapter), id: "gl:other", backend: "gl" });
  }
  results.records = [failure, { ...failure, adapter: "gl:other", backend: "gl", counterexample: undefined, ...changes }];
  return render(results);
}

test("bits that differ, or were never compared, are not called the same", async () => {
  for (const [changes, differing, uncompared] of [
    [{ output_hash: "other" }, "1 of 1", "0 of 1"],
    [{ output_hash: undefined }, "0 of 1", "1 of 1"],
    [{ input_hash: "other" }, "0 of 1", "1 of 1"],
  ]) {
    await visit(failingTwice(changes), async (page) => {
      assert.deepEqual(await column(page, "#accuracy", "Same bits each run"), ["not compared", "not compared"]);
      assert.deepEqual(await column(page, "#accuracy", "Bits differ"), [differing]);
      assert.deepEqual(await column(page, "#accuracy", "Bits not compared"), [uncompared]);
    });
  }
});

test("a cell's commands are labelled, and run on that cell's adapter", () => visit(failingTwice({}), async (page) => {
  await page.click("#cases td[data-title^='gl:other'] button");
  const commands = await page.$$eval("dialog .command", (all) => all.map((one) => one.textContent));
  assert.equal(commands.length, 3, "the finding's, its counterexample's and the row's");
  for (const command of commands) assert.match(command, /^Run .* on gl:other.* --backend gl:other /);
}));

test("a command runs from another folder", { skip: process.platform === "win32" && "it uses sh" }, async () => {
  const folder = mkdtempSync(join(scratch, "it's a folder, "));
  copyFileSync(new URL("../../tests/fixtures/small.mtx", import.meta.url), join(folder, "a.mtx"));
  const run = spawnSync(ASSAY, ["replay", "spmv/row/f32/file:path=a.mtx", "--backend", "cpu", "--out", "out"], { cwd: folder });
  assert.equal(run.status, 0, String(run.stderr));
  await visit(join(folder, "out"), async (page) => {
    const command = (await textOf(page, "dialog pre")).replace("kernel-assay", '"$ASSAY"');
    const again = spawnSync("sh", ["-c", command], { cwd: scratch });
    assert.equal(again.status, 0, String(again.stderr));
    const hashIn = (output) => /input hash +(\w+)/.exec(output)[1];
    assert.equal(hashIn(again.stdout), hashIn(run.stdout));
  }, { hash: "#&open=All+cases" });
});

const barsOf = async (page) => {
  await frame(page);
  return page.$$eval("#samplers .plot rect", (bars) => bars.map((bar) => ({ note: bar.textContent, ...bar.getBoundingClientRect().toJSON() })));
};

test("every test is explained, beside its level and its draws", () => visit(FULL_RUN, async (page) => {
  for (const law of ["gamma", "multinomial"]) {
    await page.select("[name='samplers.law']", law);
    assert.match(await textOf(page, "#samplers"), /[\d,]+ draws\..*fails if its p is below 1e-7/);
    const meanings = await column(page, "#samplers", "Looks at");
    assert(meanings.length > 20 && meanings.every(Boolean), String(meanings));
    assert((await column(page, "#samplers", "Draws")).every((draws) => /^[\d,]+$/.test(draws)));
  }
}, { hash: "#samplers&tests.rows=200" }));

test("each law gets a picture that suits it", () => visit(FULL_RUN, async (page) => {
  const show = async (spec) => {
    await page.select("[name='samplers.law']", spec.split(":")[0]);
    const name = await page.$$eval("[name='samplers.case'] option", (all, spec) => all.find(({ value }) => value.includes(`${spec}@`)).value, spec);
    await page.select("[name='samplers.case']", name);
    return barsOf(page);
  };
  await show("bernoulli:p=0.3");
  assert.deepEqual(await column(page, "#samplers", "value"), ["0", "1"]);
  assert.doesNotMatch(await textOf(page, "#samplers"), /Q-Q/);

  const bar = (await show("poisson:lambda=100")).find(({ note }) => note.startsWith("100:"));
  const tick = await page.$$eval("#samplers .plot text", (all) => all.find((one) => one.textContent === "100").getBoundingClientRect().toJSON());
  assert(Math.abs(bar.left + bar.right - tick.left - tick.right) < 2, "the bar of 100 is centred on 100");

  await show("chi_squared:df=1");
  assert.match(await textOf(page, "#samplers .plots"), /flat at 1.*logarithmic/);
}));

test("draws that all fall in an open-ended bin are drawn", async () => {
  const results = fixture();
  results.records = results.records.filter((record) => record.op === "poisson" && record.fit?.picture);
  const { picture } = results.records[0].fit;
  picture.observed_counts = picture.observed_counts.map((_, at, all) => (at === all.length - 1 ? 5000 : 0));
  await visit(render(results), async (page) => {
    const drawn = (await barsOf(page)).filter(({ height }) => height > 100);
    assert.match(drawn.map(({ note }) => note).join("\n"), /^≥ \d+: 5,000 draws.*$/);
  });
});
