// Runs the networks in a worker: on WebGPU if that works here, and otherwise in WebAssembly.
const FAILED = "This device could not look at the photo. It may be short of memory: close other tabs and apps, and try again.";

/** An adapter that is only software is slower than WebAssembly. ONNX Runtime's WebGPU build needs `Suspending`. */
async function hasGpu() {
  const adapter = WebAssembly.Suspending && (await navigator.gpu?.requestAdapter().catch(() => {}));
  return Boolean(adapter) && !adapter.info?.isFallbackAdapter;
}

/** `ask(view)` gives the worker's reply. Only one call may be waiting. */
export function startWorker(provider, usesImagenet) {
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  const crash = new Promise((resolve) => (worker.onerror = ({ message }) => resolve({ error: message ?? "no worker" })));
  worker.postMessage({ provider, usesImagenet });
  return {
    provider,
    stop: () => worker.terminate(),
    ask(view) {
      worker.postMessage({ view });
      return Promise.race([crash, new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)))]);
    },
  };
}

/** Begins to load the networks, and returns a function from a view to its evidence. */
export function startNetworks(usesImagenet) {
  let starting = hasGpu().then((has) => startWorker(has ? "webgpu" : "wasm", usesImagenet));

  return async function examine(view) {
    const worker = await (starting ??= startWorker("wasm", usesImagenet));
    const { evidence, error } = await worker.ask(view);
    if (evidence) return evidence;
    console.warn(`The networks failed on ${worker.provider}: ${error}`);
    worker.stop();
    starting = undefined;
    if (worker.provider === "webgpu") return examine(view);
    throw new Error(FAILED);
  };
}
