// Runs the Khronos validator on each file given, and prints one JSON line of its errors for each.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import validator from "gltf-validator";

/**
 * @param {string} path
 * @returns {Promise<{code: string, pointer?: string, message: string}[]>}
 */
async function errorsOf(path) {
  const load = async (/** @type {string} */ file) => new Uint8Array(await readFile(file));
  const report = await validator.validateBytes(await load(path), {
    maxIssues: 0,
    writeTimestamp: false,
    externalResourceFunction: (/** @type {string} */ uri) => load(join(dirname(path), decodeURIComponent(uri))),
  });
  return report.issues.messages.filter((/** @type {{severity: number}} */ message) => message.severity === 0);
}

for (const path of process.argv.slice(2)) {
  console.log(JSON.stringify(await errorsOf(path)));
}
