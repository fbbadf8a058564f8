// Usage: transcode.mjs FILE.ktx2...
// Reads each file with the Basis Universal transcoder of three.js, writes the RGBA bytes of each mipmap level to
// FILE.ktx2.LEVEL, and prints one JSON line of what the file holds. It fails if a level cannot become a GPU's format.
import { readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import { read } from "three/addons/libs/ktx-parse.module.js";

/** The numbers of the transcoder's target formats. */
const TARGETS = { etc2: 1, bc3: 3, bc7: 7, astc: 10, rgba: 13 };

// The transcoder is a classic script in a package of modules.
const folder = new URL("node_modules/three/examples/jsm/libs/basis/", import.meta.url);
const source = await readFile(new URL("basis_transcoder.js", folder), "utf8");
const load = compileFunction(`${source}; return BASIS;`, ["require", "__dirname", "__filename"]);
const wasmBinary = await readFile(new URL("basis_transcoder.wasm", folder));
const basis = await load(createRequire(import.meta.url), "", "")({ wasmBinary });
basis.initializeBasis();

for (const path of process.argv.slice(2)) {
  const bytes = new Uint8Array(await readFile(path));
  const file = new basis.KTX2File(bytes);
  if (!file.isValid() || !file.startTranscoding()) throw new Error(`${path} is not valid`);
  const levels = [];
  for (let level = 0; level < file.getLevels(); level++) {
    for (const [name, target] of Object.entries(TARGETS)) {
      const data = new Uint8Array(file.getImageTranscodedSizeInBytes(level, 0, 0, target));
      if (!file.transcodeImage(data, level, 0, 0, target, 0, -1, -1)) throw new Error(`${path}: no ${name}`);
      if (target === TARGETS.rgba) await writeFile(`${path}.${level}`, data);
    }
    const { origWidth, origHeight } = file.getImageLevelInfo(level, 0, 0);
    levels.push([origWidth, origHeight]);
  }
  const [{ colorPrimaries, transferFunction }] = read(bytes).dataFormatDescriptor;
  console.log(JSON.stringify({ encoding: file.isETC1S() ? "ETC1S" : "UASTC", levels, colorPrimaries, transferFunction }));
}
