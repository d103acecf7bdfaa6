// The library, built for wasm32, in Chromium. examples/web/run builds it into WASM_FOLDER.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import puppeteer from "puppeteer-core";

const { WASM_FOLDER, CHROMIUM = "/usr/bin/chromium" } = process.env;
assert(WASM_FOLDER, "run examples/web/run");

const FILES = {
  "/": ["text/html", "<!doctype html>"],
  "/spmv.js": ["text/javascript", readFileSync(join(WASM_FOLDER, "spmv_on_the_web.js"))],
  "/spmv_on_the_web_bg.wasm": ["application/wasm", readFileSync(join(WASM_FOLDER, "spmv_on_the_web_bg.wasm"))],
};

test("an SpMV with uneven rows is exact", async (context) => {
  const server = createServer(({ url }, response) => {
    const [type, body] = FILES[url] ?? ["text/plain", ""];
    response.writeHead(url in FILES ? 200 : 404, { "content-type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  const args = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--disable-background-networking"];
  const browser = await puppeteer.launch({ executablePath: CHROMIUM, args: process.getuid?.() === 0 ? [...args, "--no-sandbox"] : args });
  context.after(() => browser.close());

  // Small integers, so that every sum is exact in any order.
  const x = Array.from({ length: 3000 }, (_, col) => (col % 7) - 3);
  const rows = x.map((_, row) => Array.from({ length: row === 5 ? x.length : row % 9 }, (_, at) => [(row % 5 ? row >> 1 : 0) + at, 1 + ((row + at) % 4)]));
  const rowPtr = [0];
  for (const row of rows) rowPtr.push(rowPtr.at(-1) + row.length);
  const operands = [rowPtr, rows.flat().map(([col]) => col), rows.flat().map(([, value]) => value), x];

  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const y = await page.evaluate(async (operands) => {
    const { default: start, multiply } = await import("/spmv.js");
    await start();
    return Array.from(await multiply(...operands), (value) => value + 0);
  }, operands);
  assert.deepEqual(y, rows.map((row) => row.reduce((sum, [col, value]) => sum + value * x[col], 0)));
});
