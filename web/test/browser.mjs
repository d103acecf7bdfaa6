// Rendering results, and opening their page. CHROMIUM and FIREFOX name the browsers.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

export const { ASSAY, FULL_RUN } = process.env;
assert(ASSAY && FULL_RUN, "set ASSAY and FULL_RUN");
const { CHROMIUM = "/usr/bin/chromium", FIREFOX = ["/usr/bin/firefox-esr", "/usr/bin/firefox"].find(existsSync) } = process.env;

export const scratch = mkdtempSync(join(tmpdir(), "assay-page-"));
const chromium = await puppeteer.launch({ executablePath: CHROMIUM, args: ["--no-sandbox", "--disable-background-networking"] });
const firefox = FIREFOX ? await puppeteer.launch({ browser: "firefox", executablePath: FIREFOX }) : null;
after(() => Promise.all([chromium.close(), firefox?.close()]).then(() => rmSync(scratch, { recursive: true })));

export const fixture = () => JSON.parse(readFileSync(new URL("../../tests/fixtures/format-1/results.json", import.meta.url)));

export function render(results) {
  const folder = mkdtempSync(join(scratch, "run-"));
  writeFileSync(join(folder, "results.json"), JSON.stringify({ ...results, planned: results.records.length }));
  const run = spawnSync(ASSAY, ["report", folder, "--out", join(folder, "out")], { maxBuffer: 1 << 28 });
  assert(run.status < 2, String(run.stderr));
  return join(folder, "out");
}

/** Fails on any script error, console message or request beyond the page itself. */
export async function visit(folder, check, { width = 1280, scheme, hash = "", browser = chromium } = {}) {
  const [page, complaints] = [await browser.newPage(), []];
  const url = pathToFileURL(join(folder, "index.html")).href;
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => request.url().split("#")[0] === url || request.url().startsWith("data:") || complaints.push(request.url()));
  await page.setViewport({ width, height: 800 });
  if (scheme) await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
  await page.goto(url + hash);
  await check(page);
  assert.deepEqual(complaints, []);
  await page.close();
}

/** Declares a test for each browser. `body` is given that browser's `visit`. */
export function inBothBrowsers(name, body) {
  for (const [label, browser] of [["Chromium", chromium], ["Firefox", firefox]]) {
    test(`${name} (${label})`, { skip: !browser && "there is no Firefox" }, () => body((folder, check, options) => visit(folder, check, { ...options, browser })));
  }
}

/** Plots are drawn once the page is laid out. */
export const frame = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
export const textOf = (page, selector) => page.$eval(selector, (element) => element.textContent);
export const column = (page, root, title) => page.$$eval(`${root} td[data-title="${title}"]`, (cells) => cells.map((cell) => cell.textContent));
