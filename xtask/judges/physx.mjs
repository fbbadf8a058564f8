// Real PhysX, as WebAssembly, with the few helpers that the judge and the benchmark share.
import { readFileSync } from "node:fs";
import createModule from "physx-js-webidl/physx-js-webidl.mjs";

async function start() {
  const wasmBinary = readFileSync(new URL("node_modules/physx-js-webidl/physx-js-webidl.wasm", import.meta.url));
  // The build refuses to start anywhere but in a browser.
  const { process } = globalThis;
  Object.assign(globalThis, { process: undefined, window: globalThis });
  const starting = createModule({ wasmBinary });
  Object.assign(globalThis, { process, window: undefined });
  return starting;
}

export const px = await start();
export const scale = new px.PxTolerancesScale();
const foundation = px.CreateFoundation(px.PHYSICS_VERSION, new px.PxDefaultAllocator(), new px.PxDefaultErrorCallback());
export const physics = px.CreatePhysics(px.PHYSICS_VERSION, foundation, scale);

/**
 * @param {Uint8Array} bytes
 * @returns {number} the address of a copy
 */
export function toHeap(bytes) {
  const address = px._malloc(bytes.length);
  px.HEAPU8.set(bytes, address);
  return address;
}

/**
 * Loads a cooked stream, which PhysX must read to its last byte.
 * @param {Buffer} bytes
 */
export function load(bytes) {
  // The spare bytes show a read past the end.
  const address = toHeap(Buffer.concat([bytes, Buffer.alloc(64)]));
  const input = new px.PxDefaultMemoryInputData(px.NativeArrayHelpers.prototype.voidToU8Ptr(address), bytes.length + 64);
  const isHull = bytes.subarray(4, 8).toString() === "CVXM";
  const mesh = isHull ? physics.createConvexMesh(input) : physics.createTriangleMesh(input);
  if (!px.getPointer(mesh) || input.tell() !== bytes.length) {
    throw new Error(`PhysX read ${input.tell()} of ${bytes.length} bytes`);
  }
  return { mesh, isHull, geometry: isHull ? new px.PxConvexMeshGeometry(mesh) : new px.PxTriangleMeshGeometry(mesh) };
}

const [origin, direction, hit] = [new px.PxVec3(), new px.PxVec3(), new px.PxRaycastHit()];
const atOrigin = new px.PxTransform(px.PxIDENTITYEnum.PxIdentity);
const eitherSide = new px.PxHitFlags(px.PxHitFlagEnum.eDEFAULT | px.PxHitFlagEnum.eMESH_BOTH_SIDES);

/**
 * @param {object} geometry
 * @param {number[]} ray an origin and a unit direction
 * @returns {number | null} the distance
 */
export function cast(geometry, ray) {
  [origin.x, origin.y, origin.z, direction.x, direction.y, direction.z] = ray;
  return px.PxGeometryQuery.prototype.raycast(origin, direction, geometry, atOrigin, 1e7, eitherSide, 1, hit) ? hit.distance : null;
}
