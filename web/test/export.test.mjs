// An exported kernel, run by Chrome's WebGPU from the export's files alone. ASSAY names the binary.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { create, globals } from "webgpu";

const { GPUBufferUsage: Usage, GPUMapMode } = globals;
const assay = (...words) => execFileSync(process.env.ASSAY, words, { encoding: "utf8", stdio: "pipe" });

// Dawn stops when this object is collected, so a global holds it.
globalThis.dawn = create([]);
const adapter = await globalThis.dawn.requestAdapter();
assert(adapter, "Dawn found no adapter. It refuses an old lavapipe: name SwiftShader in VK_ICD_FILENAMES");
const device = await adapter.requestDevice();
const folders = mkdtempSync(join(tmpdir(), "export-"));
after(() => {
  device.destroy();
  rmSync(folders, { recursive: true });
});

/** Runs the steps, and returns the buffers by name. */
function run(folder) {
  const passes = JSON.parse(readFileSync(join(folder, "passes.json"), "utf8"));
  const buffers = passes.buffers.map(({ bytes, contents }) => {
    const buffer = device.createBuffer({ size: bytes, usage: Usage.STORAGE | Usage.UNIFORM | Usage.COPY_SRC | Usage.COPY_DST });
    if (contents) device.queue.writeBuffer(buffer, 0, new Uint8Array(readFileSync(join(folder, contents))));
    return buffer;
  });
  const encoder = device.createCommandEncoder();
  for (const step of passes.steps) {
    if (step.do === "clear") {
      encoder.clearBuffer(buffers[step.buffer]);
      continue;
    }
    const module = device.createShaderModule({ code: readFileSync(join(folder, step.shader), "utf8") });
    const pipeline = device.createComputePipeline({ layout: "auto", compute: { module, entryPoint: step.entry } });
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    for (const group of new Set(step.bindings.map((one) => one.group))) {
      const entries = step.bindings.filter((one) => one.group === group).map(({ binding, buffer }) => ({ binding, resource: { buffer: buffers[buffer] } }));
      pass.setBindGroup(group, device.createBindGroup({ layout: pipeline.getBindGroupLayout(group), entries }));
    }
    pass.dispatchWorkgroups(...step.workgroups);
    pass.end();
  }
  device.queue.submit([encoder.finish()]);
  return Object.fromEntries(passes.buffers.map(({ name }, index) => [name, buffers[index]]));
}

async function resultOf(id, name) {
  const folder = mkdtempSync(join(folders, "case-"));
  assay("export", id, "--out", folder, "--backend", "vulkan");
  device.pushErrorScope("validation");
  const result = run(folder)[name];
  const staging = device.createBuffer({ size: result.size, usage: Usage.MAP_READ | Usage.COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(result, 0, staging, 0, result.size);
  device.queue.submit([encoder.finish()]);
  assert.equal((await device.popErrorScope())?.message, undefined);
  await staging.mapAsync(GPUMapMode.READ);
  return { folder, values: [...new Float32Array(staging.getMappedRange())] };
}

function npy(path) {
  const bytes = readFileSync(path);
  return [...new Float64Array(new Uint8Array(bytes.subarray(10 + bytes.readUInt16LE(8))).buffer)];
}

const skewed = "rmat:scale=8,degree=6";
for (const [op, kernels, input, output] of [
  ["spmv", ["row", "vector", "filled_rows", "whole_rows", "merge_path", "sliced", "column_blocks", "auto"], `${skewed}@alpha=2,beta=-1,`, "y"],
  ["spmm", ["row_split", "merge_path", "teams"], `${skewed}@n=6,`, "y"],
  ["dsmm", ["element", "merge_path"], `${skewed}@n=5,beta=2,`, "y"],
  ["spgemm", ["dense_row", "hash_row", "merge_rows", "merge_path"], `${skewed}+same@`, "c_values"],
  ["spgeam", ["row", "wavefront", "merge_path"], `${skewed}+transposed@`, "c_values"],
]) {
  for (const kernel of kernels) {
    test(`${op}/${kernel} gives the expected result`, async () => {
      const { folder, values } = await resultOf(`${op}/${kernel}/f32/${input}values=exact`, output);
      const expected = npy(join(folder, "expected.npy"));
      assert(expected.some((value) => value !== 0));
      assert.equal(expected.findIndex((value, at) => value !== values[at]), -1);
    });
  }
}

test("a sampler gives the draws that `sample` prints", async () => {
  const { values } = await resultOf("poisson/philox/f32/poisson:lambda=30@draws=1000", "out");
  const printed = assay("sample", "poisson:lambda=30", "--count", "1000", "--backend", "vulkan");
  assert.deepEqual(values.slice(0, 1000), printed.trim().split("\n").map(Number));
});
