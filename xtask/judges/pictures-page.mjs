// Runs in the browser for pictures.mjs. It draws a model from several sides, each at another time in another clip.
/* global document, ImageData */
import * as three from "three";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const SIDE = 512;
const DIRECTIONS = [
  [1, 0.5, 1.5],
  [-1.5, 0.3, -1],
  [-0.5, 1.5, 0.8],
];
// A pixel is an outlier if a channel differs by more than this many steps of 255. An edge that moves by a fraction of
// a pixel changes one of the four samples of antialiasing, which is up to 64.
const OUTLIER = 80;
// The picture of the differences is brighter by this factor.
const GAIN = 4;

const renderer = new three.WebGLRenderer({ antialias: true, alpha: true, preserveDrawingBuffer: true });
renderer.setSize(SIDE, SIDE);
renderer.toneMapping = three.NeutralToneMapping;
const environment = new three.PMREMGenerator(renderer).fromScene(new RoomEnvironment()).texture;

/**
 * @param {number} rows
 * @returns {CanvasRenderingContext2D}
 */
function sheet(rows) {
  return Object.assign(document.createElement("canvas"), {
    width: SIDE * DIRECTIONS.length,
    height: SIDE * rows,
  }).getContext("2d");
}

/**
 * The views of a model, side by side.
 * @param {string} url
 * @param {three.Sphere[]} spheres What each view frames. The first model fills it.
 * @returns {Promise<ImageData>}
 */
async function views(url, spheres) {
  const { scene: model, animations } = await new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).loadAsync(url);
  model.traverse((object) => (object.frustumCulled = false));
  const scene = Object.assign(new three.Scene().add(model), { environment });
  const mixer = new three.AnimationMixer(model);
  const row = sheet(1);
  for (const [view, direction] of DIRECTIONS.entries()) {
    const share = (view + 0.4) / DIRECTIONS.length;
    const clip = animations[Math.floor(share * animations.length)];
    if (clip) {
      mixer.stopAllAction().clipAction(clip).play();
      mixer.setTime(share * clip.duration);
    }
    scene.updateMatrixWorld(true);
    const { center, radius } = (spheres[view] ??= new three.Box3()
      .setFromObject(model, true)
      .getBoundingSphere(new three.Sphere()));
    const camera = new three.PerspectiveCamera(35, 1, radius, 5 * radius);
    camera.position
      .fromArray(direction)
      .setLength(3 * radius)
      .add(center);
    camera.lookAt(center);
    renderer.render(scene, camera);
    row.drawImage(renderer.domElement, view * SIDE, 0);
  }
  return row.getImageData(0, 0, row.canvas.width, SIDE);
}

/**
 * For each result: the share of the pixels that either model covers, the mean difference and the share of outliers
 * among those, and a picture as a data URL.
 * @param {string} source
 * @param {string[]} results
 * @returns {Promise<{coverage: number, mean: number, outliers: number, picture: string}[]>}
 */
export async function compare(source, results) {
  /** @type {three.Sphere[]} */
  const spheres = [];
  const before = await views(source, spheres);
  const reports = [];
  for (const result of results) {
    const after = await views(result, spheres);
    const difference = new ImageData(before.width, before.height);
    let [covered, sum, outliers] = [0, 0, 0];
    for (let at = 0; at < before.data.length; at += 4) {
      const overBlack = (/** @type {ImageData} */ { data }, /** @type {number} */ channel) =>
        (data[at + channel] * data[at + 3]) / 255;
      const steps = [0, 1, 2].map((channel) => Math.abs(overBlack(before, channel) - overBlack(after, channel)));
      covered += Number(before.data[at + 3] + after.data[at + 3] > 0);
      sum += (steps[0] + steps[1] + steps[2]) / 3;
      outliers += Number(Math.max(...steps) > OUTLIER);
      difference.data.set([...steps.map((step) => GAIN * step), 255], at);
    }
    const all = sheet(3);
    for (const [row, picture] of [before, after, difference].entries()) {
      all.putImageData(picture, 0, row * SIDE);
    }
    const coverage = covered / (before.width * before.height);
    reports.push({ coverage, mean: sum / covered, outliers: outliers / covered, picture: all.canvas.toDataURL() });
  }
  return reports;
}
