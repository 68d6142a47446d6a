// Takes a view from pixels to scores, through the graphs of scripts/export_app_graphs.py.
const SITE = new URL("../../", import.meta.url);
const RUNTIMES = { wasm: "runtime/ort.wasm.bundle.min.mjs", webgpu: "runtime/ort.jspi.bundle.min.mjs" };
const TYPES = {
  F32: ["float32", Float32Array], F16: ["float16", globalThis.Float16Array ?? Uint16Array], I32: ["int32", Int32Array], BOOL: ["bool", Uint8Array],
};

let ort, loading;

/** By way of a blob, whose size is known, so that the bytes are in memory only once. */
async function bytesOf(name) {
  const blob = await (await fetch(new URL(`networks/${name}`, SITE))).blob();
  return new Uint8Array(await blob.arrayBuffer());
}

/** A safetensors file is the length of a JSON header, the header, and then the tensors' bytes. */
function tensorsIn(file) {
  const start = 8 + new DataView(file.buffer).getUint32(0, true);
  return Object.entries(JSON.parse(new TextDecoder().decode(file.subarray(8, start))))
    .map(([path, { dtype, shape, data_offsets: [from, to] }]) => ({ path, dtype, shape, data: file.subarray(start + from, start + to) }));
}

function asInput({ path, dtype, shape, data }) {
  const [type, TypedArray] = TYPES[dtype];
  return [path, new ort.Tensor(type, new TypedArray(data.slice().buffer), shape)];
}

/** A buffer that is sent to a closed port is freed at once, and not when the garbage collector next runs. */
function free(buffer) {
  const { port1, port2 } = new MessageChannel();
  port1.postMessage(buffer, [buffer]);
  port2.close();
}

/** The file holds both the graph's external data and those of its inputs that never change. */
async function sessionOf(name, provider) {
  const [graph, file] = await Promise.all([`${name}${provider === "webgpu" ? ".webgpu" : ""}.onnx`, `${name}.safetensors`].map(bytesOf));
  const tensors = tensorsIn(file);
  // The graphs are fused already, so further optimising would only take time and memory.
  const options = { executionProviders: [provider], externalData: tensors, graphOptimizationLevel: "basic", logSeverityLevel: 3 };
  const session = await ort.InferenceSession.create(graph, options);
  const fixed = Object.fromEntries(tensors.filter(({ path }) => session.inputNames.includes(path)).map(asInput));
  free(file.buffer);
  return { session, fixed };
}

/** Returns a function that runs a graph by its name. Only the transformers are worth the GPU. */
async function load({ provider, usesImagenet }) {
  ort = await import(new URL(RUNTIMES[provider], SITE));
  // Threads would need headers that static hosts do not send.
  ort.env.wasm.numThreads = 1;
  const graphs = {};
  for (const [network, last] of [["dinov2", "view_scores"], ...(usesImagenet ? [["imagenet21k", "view_fusion"]] : [])]) {
    for (const name of [network, `${network}_tokens`, last]) graphs[name] = await sessionOf(name, name === network ? provider : "wasm");
  }
  const run = (name, inputs) => graphs[name].session.run({ ...graphs[name].fixed, ...inputs });
  return { run, usesImagenet };
}

const floats = (values, ...shape) => new ort.Tensor("float32", values, shape.length ? shape : [values.length]);
const isTrue = (tensor) => Boolean(tensor.data[0]);

function classToken(tokens) {
  const token = tokens.data.slice(0, tokens.dims[2]);
  if (!token.every(Number.isFinite) || !token.some(Boolean)) throw new Error("the network gave no numbers");
  return token;
}

/** The centre of the view is looked at only if the whole leaves the answer in doubt. */
async function fused(run, pixels, ownScores) {
  const embeddings = [];
  for (const isCentre of [false, true]) {
    const tokens = await run("imagenet21k_tokens", { pixels, is_centre: new ort.Tensor("bool", [isCentre], []) });
    embeddings.push(classToken((await run("imagenet21k", tokens)).norm));
    const stacked = floats(Float32Array.from(embeddings.flatMap((one) => [...one])), embeddings.length, embeddings[0].length);
    const result = await run("view_fusion", { own_scores: ownScores, embeddings: stacked });
    if (isCentre || isTrue(result.is_sure)) return result;
  }
}

async function evidenceIn({ rgb, width, height }) {
  const { run, usesImagenet } = await loading;
  const pixels = new ort.Tensor("uint8", rgb, [height, width, 3]);
  const { after12: tokens } = await run("dinov2", await run("dinov2_tokens", { pixels }));
  const own = await run("view_scores", { class_token: floats(classToken(tokens)) });
  if (!isTrue(own.shows_foliage)) return { showsPlant: false };
  const scoresIn = ({ scores, logits }, graph) => ({ scores: scores.data, logits: logits.data, graph });
  // The second network's weights were fitted outdoors. On paper they make answers both worse and surer.
  if (!usesImagenet || isTrue(own.is_on_paper)) return { ...scoresIn(own, "view_scores"), showsPlant: true, unlisted: 0 };
  const joint = await fused(run, pixels, own.scores);
  return { ...scoresIn(joint, "view_fusion"), showsPlant: isTrue(joint.shows_plant), unlisted: joint.unlisted.data[0] };
}

onmessage = ({ data }) => {
  // A failure to load is reported with the first view.
  if (!data.view) return void (loading = load(data)).catch(() => {});
  evidenceIn(data.view).then((evidence) => postMessage({ evidence }), (error) => postMessage({ error: String(error) }));
};
