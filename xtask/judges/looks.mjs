// Usage: looks.mjs FILE...
// Loads each file in three.js, and prints one JSON line for each. For a PLY, an OBJ or a GLB, it has the sRGB bytes of
// the first vertex's colour and the material's metalness. For an MTL, it has the files of the first material's maps.
import { readFile } from "node:fs/promises";
import { Color, LoadingManager, Mesh, SRGBColorSpace, Texture } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { MTLLoader } from "three/addons/loaders/MTLLoader.js";
import { OBJLoader } from "three/addons/loaders/OBJLoader.js";
import { PLYLoader } from "three/addons/loaders/PLYLoader.js";

/**
 * @param {string} text
 * @returns {object}
 */
function maps(text) {
  const library = new MTLLoader(new LoadingManager()).parse(text, "");
  // Only a browser can load an image, and its name is enough.
  library.loadTexture = (name) => Object.assign(new Texture(), { name });
  const [{ map, alphaMap, normalMap, transparent }] = library.getAsArray();
  return { map: map?.name, alphaMap: alphaMap?.name, normalMap: normalMap?.name, transparent };
}

/**
 * @param {string} path
 * @param {Buffer} bytes
 * @returns {Promise<import("three").Object3D>}
 */
async function load(path, bytes) {
  const { buffer } = new Uint8Array(bytes);
  if (path.endsWith(".ply")) {
    return new Mesh(new PLYLoader().parse(buffer));
  }
  if (path.endsWith(".obj")) {
    return new OBJLoader().parse(bytes.toString());
  }
  return (await new GLTFLoader().parseAsync(buffer, "")).scene;
}

for (const path of process.argv.slice(2)) {
  const bytes = await readFile(path);
  if (path.endsWith(".mtl")) {
    console.log(JSON.stringify(maps(bytes.toString())));
    continue;
  }
  const { geometry, material } = (await load(path, bytes)).getObjectByProperty("isMesh", true);
  const { r, g, b } = new Color().fromBufferAttribute(geometry.attributes.color, 0).getRGB(new Color(), SRGBColorSpace);
  console.log(JSON.stringify({ color: [r, g, b].map((it) => Math.round(it * 255)), metalness: material.metalness }));
}
