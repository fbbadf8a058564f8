// Usage: pictures.mjs SOURCE RESULT...
// Renders each glTF with three.js in headless Chromium, and prints one JSON line for each result; see
// pictures-page.mjs. Beside each result it writes a PNG of the source, the result and their difference.
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, delimiter, dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

// It draws with the CPU, and asks nothing of the network.
const FLAGS = [
  "--use-angle=swiftshader",
  "--enable-unsafe-swiftshader",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
const IMPORTS = {
  three: "/0/node_modules/three/build/three.module.js",
  "three/addons/": "/0/node_modules/three/examples/jsm/",
};
const PAGE = `<!doctype html><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

/**
 * Serves the page at the root, and the files under each of `folders` at its index, to this machine alone.
 * @param {string[]} folders
 * @returns {Promise<import("node:http").Server>}
 */
async function serve(folders) {
  const server = createServer(async (request, response) => {
    if (request.url === "/") {
      return response.setHeader("content-type", "text/html").end(PAGE);
    }
    try {
      const [, index, ...parts] = decodeURIComponent(request.url).split("/");
      const path = join(folders[Number(index)], ...parts);
      if (!path.startsWith(folders[Number(index)] + sep)) {
        throw new Error("outside its folder");
      }
      const bytes = await readFile(path);
      response
        .setHeader("content-type", /\.m?js$/.test(path) ? "text/javascript" : "application/octet-stream")
        .end(bytes);
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise((done) => server.listen(0, "127.0.0.1", done));
  return server;
}

const models = process.argv.slice(2).map((path) => resolve(path));
const [source, ...results] = models.map((path, index) => `/${index + 1}/${encodeURIComponent(basename(path))}`);
const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);
const browser = await chromium.launch({ executablePath, args: FLAGS });
const server = await serve([dirname(fileURLToPath(import.meta.url)), ...models.map(dirname)]);
try {
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const compare = async (/** @type {string[]} */ urls) =>
    (await import("/0/pictures-page.mjs")).compare(urls[0], urls.slice(1));
  for (const [index, { picture, ...figures }] of (await page.evaluate(compare, [source, ...results])).entries()) {
    await writeFile(`${models[index + 1]}.png`, Buffer.from(picture.split(",")[1], "base64"));
    console.log(JSON.stringify(figures));
  }
} finally {
  await browser.close();
  server.close();
}
