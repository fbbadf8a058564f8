// Usage: pose.mjs TIME,TIME... FILE...
// Plays the first clip of each glTF in three.js, and prints one JSON line for each: for every time, the world
// positions of the vertices that are drawn.
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { load } from "./load.mjs";

/**
 * @param {import("three/addons/loaders/GLTFLoader.js").GLTF} gltf
 * @param {number} time
 * @returns {number[][]}
 */
function positionsAt({ scene, animations }, time) {
  const mixer = new AnimationMixer(scene);
  const action = mixer.clipAction(animations[0]).setLoop(LoopOnce, 1).play();
  action.clampWhenFinished = true;
  mixer.setTime(time);
  scene.updateMatrixWorld(true);
  /** @type {number[][]} */
  const positions = [];
  scene.traverse((object) => {
    if (object.isMesh) {
      const { index, attributes } = object.geometry;
      for (const vertex of index ? new Set(index.array) : Array(attributes.position.count).keys()) {
        positions.push(object.getVertexPosition(vertex, new Vector3()).applyMatrix4(object.matrixWorld).toArray());
      }
    }
  });
  mixer.stopAllAction();
  return positions;
}

const [times, ...paths] = process.argv.slice(2);
for (const path of paths) {
  const gltf = await load(path);
  console.log(JSON.stringify(times.split(",").map((time) => positionsAt(gltf, Number(time)))));
}
