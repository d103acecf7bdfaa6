// Our shaders in Chrome's compiler, Tint, which refuses some that naga accepts. The Rust tests with
// `portable` in their names write every variant to the folder that ASSAY_SHADER_FOLDER names.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { create } from "webgpu";

const { ASSAY_SHADER_FOLDER: folder } = process.env;
assert(folder, "set ASSAY_SHADER_FOLDER, and run `cargo test --lib portable` with it first");

// Dawn's null backend needs no GPU. Dawn stops when this object is collected, so a global holds it.
globalThis.dawn = create(["backend=null"]);
const adapter = await globalThis.dawn.requestAdapter();
const device = await adapter.requestDevice({ requiredFeatures: ["subgroups"] });
after(() => device.destroy());

async function complaints(code) {
  device.pushErrorScope("validation");
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  await device.popErrorScope();
  const lines = code.split("\n");
  return messages.map(({ type, message, lineNum }) => `${type}: ${message}: ${lines[lineNum - 1]?.trim()}`);
}

test("a barrier that only some threads reach is refused", async () => {
  const found = await complaints(`@compute @workgroup_size(2)
    fn main(@builtin(local_invocation_index) local: u32) { if local == 0u { workgroupBarrier(); } }`);
  assert.match(found.join("\n"), /uniform control flow/);
});

const paths = readdirSync(folder, { recursive: true }).filter((path) => path.endsWith(".wgsl"));

test("the kernels, the planted faults and the examples were all written", () => {
  for (const group of ["spmv", "selftest", "examples"]) {
    assert(paths.some((path) => path.startsWith(group)), `${folder} has no ${group}`);
  }
});

test(`all ${paths.length} shaders compile with no error or warning`, async () => {
  const found = [];
  for (const path of paths) {
    const said = await complaints(readFileSync(join(folder, path), "utf8"));
    found.push(...said.map((line) => `${path}: ${line}`));
  }
  assert.deepEqual(found, []);
});
