// Loads a glTF in three.js without a browser, and so without its images.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { MeshBasicMaterial } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

// The loader reports its progress with a class that only browsers have.
globalThis.ProgressEvent ??= class extends Event {};

/**
 * A GLB as it is, or a document with its buffers inside it.
 * @param {string} path
 * @returns {Promise<ArrayBuffer | string>}
 */
async function selfContained(path) {
  const bytes = await readFile(path);
  if (path.endsWith(".glb")) {
    return new Uint8Array(bytes).buffer;
  }
  const json = JSON.parse(bytes.toString());
  for (const buffer of json.buffers) {
    if (buffer.uri && !buffer.uri.startsWith("data:")) {
      const data = await readFile(join(dirname(path), decodeURIComponent(buffer.uri)));
      buffer.uri = `data:application/octet-stream;base64,${data.toString("base64")}`;
    }
  }
  return JSON.stringify(json);
}

/**
 * @param {string} path
 * @returns {Promise<import("three/addons/loaders/GLTFLoader.js").GLTF>}
 */
export async function load(path) {
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);
  loader.register(() => ({ name: "plain", loadMaterial: async () => new MeshBasicMaterial() }));
  return loader.parseAsync(await selfContained(path), "");
}
