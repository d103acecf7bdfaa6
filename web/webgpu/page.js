// Carries out the requests of src/browser/link.rs on this browser's WebGPU. It judges nothing.

/** @typedef {[id: number, offset: number, size: number]} Region */
/**
 * @typedef {{op: "clear", to: Region} | {op: "copy", from: Region, to: Region}
 *   | {op: "pass", set?: number, start?: number | null, end?: number | null}
 *   | {op: "resolve", set: number, start: number, end: number, to: Region}
 *   | {op: "dispatch", pipeline: number, bindings: [group: number, binding: number, to: Region][],
 *      immediates: number[], counts: [number, number, number], from: Region | null}} Command
 */
/**
 * @typedef {{op: "open" | "wait"} | {op: "drop", id: number} | {op: "compile", code: string}
 *   | {op: "buffer", id: number, size: number, usage: number} | {op: "timestamps", id: number, count: number}
 *   | {op: "pipeline", id: number, entryPoint: string | null, constants: Record<string, number>}
 *   | {op: "write", id: number, offset: number} | {op: "read", id: number, offset: number, size: number}
 *   | {op: "submit", commands: Command[]}} Order
 */

/** @type {GPUErrorFilter[]} */
const FILTERS = ["validation", "internal", "out-of-memory"];
/** @type {GPUFeatureName[]} */
const FEATURES = ["shader-f16", "subgroups", "timestamp-query", "clip-distances", "dual-source-blending", "primitive-index"];
const ANSWERED = ["open", "compile", "pipeline", "read", "wait"];

/** One link's device, and all that it has made there. */
class Session {
  /** @type {Map<number, any>} */
  objects = new Map();
  /** The bytes that came before the present request. */
  bytes = new ArrayBuffer(0);
  /** @type {GPUShaderModule | undefined} */
  module;
  /** @type {string | undefined} */
  loss;
  /** @type {object | undefined} The reply to the next wait, if a request that has none of its own went wrong. */
  trouble;

  /** @param {GPUDevice} device @param {WebSocket} socket */
  constructor(device, socket) {
    this.device = device;
    this.socket = socket;
    device.lost.then(({ message }) => (this.loss = message || "the browser gave no reason"));
    FILTERS.forEach((filter) => device.pushErrorScope(filter));
  }

  /** @param {Order} order @returns {Promise<object | void>} */
  async perform(order) {
    const { device, objects } = this;
    switch (order.op) {
      case "buffer":
        return void objects.set(order.id, device.createBuffer(order));
      case "timestamps":
        return void objects.set(order.id, device.createQuerySet({ type: "timestamp", count: order.count }));
      case "drop":
        objects.get(order.id)?.destroy?.();
        return void objects.delete(order.id);
      case "write":
        return device.queue.writeBuffer(objects.get(order.id), order.offset, this.bytes);
      case "submit":
        return device.queue.submit([this.encode(order.commands)]);
      case "compile":
        return this.compile(order.code);
      case "pipeline": {
        const compute = { module: /** @type {GPUShaderModule} */ (this.module), entryPoint: order.entryPoint ?? undefined, constants: order.constants };
        return device.createComputePipelineAsync({ layout: "auto", compute }).then(
          (pipeline) => void objects.set(order.id, pipeline),
          (error) => ({ refused: error.message }),
        );
      }
      case "read": {
        const buffer = objects.get(order.id);
        await buffer.mapAsync(GPUMapMode.READ, order.offset, order.size);
        this.socket.send(buffer.getMappedRange(order.offset, order.size).slice(0));
        return buffer.unmap();
      }
      case "wait":
        return this.wait();
    }
  }

  /** @param {string} code */
  async compile(code) {
    // Its messages say all that this error would.
    this.device.pushErrorScope("validation");
    this.module = this.device.createShaderModule({ code });
    const [{ messages }, error] = await Promise.all([this.module.getCompilationInfo(), this.device.popErrorScope()]);
    const said = messages.map(({ type, message, offset, length }) => ({ tone: type, message, offset, length }));
    if (error && !said.some(({ tone }) => tone === "error")) said.push({ tone: "error", message: error.message, offset: 0, length: 0 });
    return { value: said };
  }

  async wait() {
    const scopes = FILTERS.map(() => this.device.popErrorScope());
    FILTERS.forEach((filter) => this.device.pushErrorScope(filter));
    const [[exhausted, ...others]] = await Promise.all([Promise.all(scopes), this.device.queue.onSubmittedWorkDone()]);
    const [trouble, error] = [this.trouble, others.find(Boolean)];
    this.trouble = undefined;
    return exhausted ? { outOfMemory: null } : error ? { refused: error.message } : trouble;
  }

  /** @param {Command[]} commands */
  encode(commands) {
    const encoder = this.device.createCommandEncoder();
    const get = (/** @type {number} */ id) => this.objects.get(id);
    /** @type {Map<string, [number, GPUBindGroup][]>} A timed batch repeats its dispatches. */
    const bound = new Map();
    /** @type {GPUComputePassEncoder | undefined} */
    let pass;
    for (const command of commands) {
      if (command.op === "dispatch") {
        const key = `${command.pipeline} ${command.bindings}`;
        if (!bound.has(key)) bound.set(key, this.bind(get(command.pipeline), command.bindings));
        pass?.setPipeline(get(command.pipeline));
        bound.get(key)?.forEach(([index, group]) => pass?.setBindGroup(index, group));
        if (command.immediates.length) /** @type {any} */ (pass).setImmediates(0, new Uint8Array(command.immediates));
        if (command.from) pass?.dispatchWorkgroupsIndirect(get(command.from[0]), command.from[1]);
        else pass?.dispatchWorkgroups(...command.counts);
        continue;
      }
      pass?.end();
      pass = undefined;
      if (command.op === "pass") {
        const { set, start, end } = command;
        const timestampWrites = set === undefined ? undefined : { querySet: get(set), beginningOfPassWriteIndex: start ?? undefined, endOfPassWriteIndex: end ?? undefined };
        pass = encoder.beginComputePass({ timestampWrites });
        continue;
      }
      const [id, offset, size] = command.to;
      if (command.op === "clear") encoder.clearBuffer(get(id), offset, size);
      else if (command.op === "copy") encoder.copyBufferToBuffer(get(command.from[0]), command.from[1], get(id), offset, size);
      else encoder.resolveQuerySet(get(command.set), command.start, command.end - command.start, get(id), offset);
    }
    pass?.end();
    return encoder.finish();
  }

  /** @param {GPUComputePipeline} pipeline @param {[number, number, Region][]} bindings @returns {[number, GPUBindGroup][]} */
  bind(pipeline, bindings) {
    return [...new Set(bindings.map(([group]) => group))].map((index) => {
      const own = bindings.filter(([group]) => group === index);
      const entries = own.map(([, binding, [id, offset, size]]) => ({ binding, resource: { buffer: this.objects.get(id), offset, size } }));
      return [index, this.device.createBindGroup({ layout: pipeline.getBindGroupLayout(index), entries })];
    });
  }
}

/** The browser's name and version. */
async function identify() {
  const hints = await /** @type {any} */ (navigator).userAgentData?.getHighEntropyValues(["fullVersionList"]);
  /** @type {{brand: string, version: string}[]} */
  const brands = (hints?.fullVersionList ?? []).filter((/** @type {{brand: string}} */ { brand }) => !/^\W*Not/.test(brand));
  const [, word, version] = navigator.userAgent.match(/(Firefox|Chrome|Version)\/([\d.]+)/) ?? ["", "A browser", "of unknown version"];
  return brands.find(({ brand }) => brand !== "Chromium") ?? brands[0] ?? { brand: word === "Version" ? "Safari" : word, version };
}

/** A device with all that the adapter offers, and a description of it. */
async function open() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error(navigator.gpu ? "WebGPU has no adapter here" : "this browser has no WebGPU, or has it turned off");
  /** @type {Record<string, number>} */
  const limits = {};
  for (const name in adapter.limits) {
    if (/Buffer|Compute|Immediate|BindGroups$/.test(name) && !/Vertex|Fragment|Offset/.test(name)) limits[name] = /** @type {any} */ (adapter.limits)[name];
  }
  const device = await adapter.requestDevice({ requiredFeatures: FEATURES.filter((name) => adapter.features.has(name)), requiredLimits: limits });
  const { vendor, architecture, description, isFallbackAdapter, subgroupMinSize, subgroupMaxSize } = adapter.info;
  const about = {
    ...(await identify()),
    adapter: `${vendor} ${architecture}`.trim() || description,
    isFallback: Boolean(isFallbackAdapter),
    features: [...device.features, ...(navigator.gpu.wgslLanguageFeatures ?? [])],
    limits,
    subgroupSizes: [subgroupMinSize || 4, subgroupMaxSize || 128],
  };
  return { device, about };
}

/** @param {string} text */
function show(text) {
  /** @type {HTMLElement} */ (document.getElementById("state")).textContent = text;
}

/**
 * Serves one link until it ends and its work has drained. Resolves to whether the server was there.
 * @param {{device: GPUDevice, about: object} | Error} opened
 */
async function serve(opened) {
  const socket = new WebSocket(location.href.split("#")[0].replace("http", "ws"));
  socket.binaryType = "arraybuffer";
  const reply = (/** @type {object} */ answer) => socket.send(JSON.stringify(answer));
  let [done, wasReached] = [Promise.resolve(), false];
  socket.onopen = () => (wasReached = true);
  if (opened instanceof Error) {
    socket.onmessage = () => reply({ refused: opened.message });
  } else {
    const session = new Session(opened.device, socket);
    const handle = async (/** @type {string | ArrayBuffer} */ data) => {
      if (typeof data !== "string") return void (session.bytes = data);
      /** @type {Order} */
      const order = JSON.parse(data);
      const isAnswered = ANSWERED.includes(order.op);
      // Only a device that is lost fails to wait or to read.
      const failed = (/** @type {Error} */ error) => (isAnswered ? { lost: error.message } : void (session.trouble ??= { refused: error.message }));
      const answer = order.op === "open" ? { value: opened.about } : await session.perform(order).catch(failed);
      if (isAnswered) reply(session.loss ? { lost: session.loss } : (answer ?? { value: null }));
    };
    socket.onmessage = ({ data }) => (done = done.then(() => handle(data)));
  }
  await new Promise((resolve) => (socket.onclose = resolve));
  await done;
  if (!(opened instanceof Error)) {
    await opened.device.queue.onSubmittedWorkDone().catch(() => {});
    opened.device.destroy();
  }
  return wasReached;
}

for (let hadDevice = false; ; ) {
  const opened = await open().catch((error) => new Error(error.message));
  const isBroken = opened instanceof Error;
  show(isBroken ? `Kernels cannot run: ${opened.message}.` : "Running kernels. Keep this tab open and in front. The results are in your terminal.");
  // A browser that has lost its adapter is started again, which happens if no page returns.
  if (isBroken && hadDevice) break;
  hadDevice = !isBroken;
  if (!(await serve(opened))) {
    if (!isBroken) show("The run has ended. You can close this tab.");
    break;
  }
}
