// Usage: drift.mjs FRAMES SOURCE RESULT...
// Plays every clip of SOURCE and of each RESULT in three.js, at FRAMES uneven times and at its two ends. It prints one
// JSON line for each result. Distances are in percent of the diagonal of the source's box in its stored pose:
//   vertices  the farthest that a vertex is from its place. Vertices may have been reordered or merged, so each of the
//             source's is held against the one near it that follows it best over all frames
//   nodes     the same for the origins of the named nodes that both have
//   uv        the farthest that the first UV of a vertex is from that of one near it, in UV units
//   seconds   the largest change in the length of a clip
import { AnimationMixer, Box3, LoopOnce, Matrix4, Vector2, Vector3 } from "three";
import { load } from "./load.mjs";

/** @typedef {import("three/addons/loaders/GLTFLoader.js").GLTF} GLTF */
/** @typedef {{object: import("three").Mesh, vertex: number, instance: Matrix4 | null}} Vertex */

// A vertex is looked for within this share of the diagonal. If there is none, the drift prints as null.
const SEARCH_RADIUS = 0.002;
// Its multiples spread the frames unevenly, so that they fall between keys.
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/**
 * @param {GLTF} gltf
 * @returns {Vertex[]}
 */
function drawnVertices({ scene }) {
  /** @type {Vertex[]} */
  const vertices = [];
  scene.traverse((object) => {
    if (!object.geometry) {
      return;
    }
    const { index, attributes } = object.geometry;
    const used = index ? new Set(index.array) : [...Array(attributes.position.count).keys()];
    for (let copy = 0; copy < (object.isInstancedMesh ? object.count : 1); copy++) {
      const instance = object.isInstancedMesh ? new Matrix4().fromArray(object.instanceMatrix.array, 16 * copy) : null;
      for (const vertex of used) {
        vertices.push({ object, vertex, instance });
      }
    }
  });
  return vertices;
}

/**
 * Where the vertices and the named nodes are, in the stored pose or at a time in a clip.
 * @param {GLTF} gltf
 * @param {Vertex[]} vertices
 * @param {{clip: number, time: number} | null} frame
 * @returns {{points: Vector3[], nodes: Map<string, Vector3>}}
 */
function pose({ scene, animations }, vertices, frame) {
  const mixer = new AnimationMixer(scene);
  if (frame) {
    mixer.clipAction(animations[frame.clip]).setLoop(LoopOnce, 1).play().clampWhenFinished = true;
    mixer.setTime(frame.time);
  }
  scene.updateMatrixWorld(true);
  const points = vertices.map(({ object, vertex, instance }) => {
    const { position } = object.geometry.attributes;
    const point = object.isMesh
      ? object.getVertexPosition(vertex, new Vector3())
      : new Vector3().fromBufferAttribute(position, vertex);
    return (instance ? point.applyMatrix4(instance) : point).applyMatrix4(object.matrixWorld);
  });
  /** @type {Map<string, Vector3>} */
  const nodes = new Map();
  scene.traverse((object) => {
    if (object.userData.name && !nodes.has(object.userData.name)) {
      nodes.set(object.userData.name, new Vector3().setFromMatrixPosition(object.matrixWorld));
    }
  });
  mixer.stopAllAction();
  return { points, nodes };
}

/**
 * For each of `points`, the indices of the `others` within `radius`.
 * @param {Vector3[]} points
 * @param {Vector3[]} others
 * @param {number} radius
 * @returns {number[][]}
 */
function neighbours(points, others, radius) {
  const cellOf = (/** @type {Vector3} */ point) => point.toArray().map((number) => Math.floor(number / (2 * radius)));
  /** @type {Map<string, number[]>} */
  const cells = new Map();
  for (const [index, other] of others.entries()) {
    const key = cellOf(other).join();
    cells
      .set(key, cells.get(key) ?? [])
      .get(key)
      .push(index);
  }
  return points.map((point) => {
    const [x, y, z] = cellOf(point.clone().subScalar(radius));
    const keys = [...Array(8).keys()].map((corner) =>
      [x + (corner & 1), y + ((corner >> 1) & 1), z + (corner >> 2)].join(),
    );
    return keys.flatMap((key) => cells.get(key) ?? []).filter((index) => others[index].distanceTo(point) <= radius);
  });
}

/**
 * @param {Vertex} vertex
 * @returns {Vector2}
 */
function uvOf({ object, vertex }) {
  const { uv } = object.geometry.attributes;
  return uv ? new Vector2().fromBufferAttribute(uv, vertex) : new Vector2();
}

const largest = (/** @type {number[]} */ numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const least = (/** @type {number[]} */ numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);

/**
 * @param {GLTF} source
 * @param {GLTF} result
 * @param {number} frameCount
 * @returns {{vertices: number, nodes: number, uv: number, seconds: number}}
 */
function drift(source, result, frameCount) {
  const [ours, theirs] = [drawnVertices(source), drawnVertices(result)];
  const stored = pose(source, ours, null).points;
  const diagonal = new Box3().setFromPoints(stored).getSize(new Vector3()).length();
  const near = neighbours(stored, pose(result, theirs, null).points, SEARCH_RADIUS * diagonal);
  const shares = [0, 1, ...Array.from({ length: frameCount }, (_, frame) => ((frame + 1) * GOLDEN_RATIO) % 1)];
  const frames = source.animations.flatMap(({ duration }, clip) =>
    shares.map((share) => ({ clip, time: share * duration })),
  );

  const distances = near.map((indices) => indices.map(() => 0));
  let nodes = 0;
  for (const frame of [null, ...frames]) {
    const [before, after] = [pose(source, ours, frame), pose(result, theirs, frame)];
    for (const [vertex, indices] of near.entries()) {
      for (const [slot, index] of indices.entries()) {
        distances[vertex][slot] = Math.max(
          distances[vertex][slot],
          before.points[vertex].distanceTo(after.points[index]),
        );
      }
    }
    for (const [name, origin] of before.nodes) {
      nodes = Math.max(nodes, after.nodes.get(name)?.distanceTo(origin) ?? 0);
    }
  }
  return {
    vertices: (100 * largest(distances.map(least))) / diagonal,
    nodes: (100 * nodes) / diagonal,
    uv: largest(
      near.map((indices, vertex) => least(indices.map((index) => uvOf(ours[vertex]).distanceTo(uvOf(theirs[index]))))),
    ),
    seconds: largest(
      source.animations.map(({ duration }, clip) => Math.abs(duration - result.animations[clip].duration)),
    ),
  };
}

const [frameCount, sourcePath, ...paths] = process.argv.slice(2);
const source = await load(sourcePath);
for (const path of paths) {
  console.log(JSON.stringify(drift(source, await load(path), Number(frameCount))));
}
