// Each argument is a JSON file of one job, and gets one line of JSON:
//   {file, rays}              the distance of each ray, and the volume of a hull
//   {pieces}                  the volume of all those hulls
//   {gpu}                     whether that hull is compatible with the GPU
//   {floor, file, velocity}   where the hull is five seconds after it starts at the origin, on a floor without friction
import { readFileSync } from "node:fs";
import { cast, load, physics, px, scale } from "./physx.mjs";

/** @param {{floor: string, file: string, velocity: number[]}} job */
function simulate({ floor, file, velocity }) {
  const description = new px.PxSceneDesc(scale);
  description.gravity = new px.PxVec3(0, -9.81, 0);
  description.cpuDispatcher = px.DefaultCpuDispatcherCreate(0);
  description.filterShader = px.DefaultFilterShader();
  const scene = physics.createScene(description);
  const pose = new px.PxTransform(px.PxIDENTITYEnum.PxIdentity);
  const [ground, body] = [physics.createRigidStatic(pose), physics.createRigidDynamic(pose)];
  for (const [actor, path] of [[ground, floor], [body, file]]) {
    const shape = physics.createShape(load(readFileSync(path)).geometry, physics.createMaterial(0, 0, 0), true);
    shape.setSimulationFilterData(new px.PxFilterData(1, 1, 0, 0));
    actor.attachShape(shape);
    scene.addActor(actor);
  }
  px.PxRigidBodyExt.prototype.updateMassAndInertia(body, 1);
  body.setLinearVelocity(new px.PxVec3(...velocity));
  for (let step = 0; step < 300; step++) {
    scene.simulate(1 / 60);
    scene.fetchResults(true);
  }
  const { x, y, z } = body.getGlobalPose().p;
  return [x, y, z];
}

/** @param {{file: string, rays: number[][]}} job */
function query({ file, rays }) {
  const { geometry, isHull } = load(readFileSync(file));
  return { distances: rays.map((ray) => cast(geometry, ray)), volume: isHull ? new px.PxMassProperties(geometry).mass : null };
}

/** @param {{pieces: string[]}} job */
function weigh({ pieces }) {
  return { volume: pieces.reduce((sum, file) => sum + query({ file, rays: [] }).volume, 0) };
}

for (const path of process.argv.slice(2)) {
  const job = JSON.parse(readFileSync(path, "utf8"));
  if (job.gpu) {
    console.log(load(readFileSync(job.gpu)).mesh.isGpuCompatible());
  } else {
    console.log(JSON.stringify(job.floor ? simulate(job) : job.pieces ? weigh(job) : query(job)));
  }
}
