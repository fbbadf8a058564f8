"""Usage: robots.py SOURCE.urdf STEM [SOURCE.urdf STEM ...]

Compares STEM.xml in MuJoCo, STEM.urdf in PyBullet and STEM.usda in OpenUSD with the source as yourdfpy reads it, at
seeded random joint values. Prints a JSON list with the findings for each robot. Lengths are in metres.
"""

import json
import logging
import os
import sys
from typing import Any

import mujoco
import numpy as np
import pybullet
import yourdfpy
from pxr import Gf, Usd, UsdPhysics

from usd_stage import faults, world

POSES = 5


def random_poses(robot: Any) -> list[tuple[dict[str, float], dict[str, Any]]]:
    """Values for all joints that have one, each set with the matrix of every link."""
    random = np.random.default_rng(1)
    poses = []
    for _ in range(POSES):
        values = {}
        for joint in robot.actuated_joints:
            ends = (joint.limit.lower, joint.limit.upper) if joint.limit else (None, None)
            low, high = np.clip(sorted(end or 0.0 for end in ends), -3, 3) if any(ends) else (-3, 3)
            values[joint.name] = random.uniform(low, high)
        robot.update_cfg(values)
        for joint in robot.robot.joints:
            if joint.mimic and joint.type != "fixed" and joint.mimic.joint in values:
                values[joint.name] = joint.mimic.multiplier * values[joint.mimic.joint] + joint.mimic.offset
        poses.append((values, {name: robot.get_transform(name).copy() for name in robot.link_map}))
    return poses


def distance(matrix: Any, position: Any, rotation: Any) -> float:
    """How far apart two frames put the points within a metre of their origin, at most."""
    return float(np.linalg.norm(matrix[:3, 3] - position) + np.linalg.norm(matrix[:3, :3] - np.reshape(rotation, (3, 3)), 2))


def in_mujoco(path: str, poses: list[Any]) -> dict[str, Any]:
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    contacts = data.ncon
    mujoco.mj_step(model, data, 200)
    is_stable = not data.warning.number.any()
    # The bodies of a robot without joints have the model's name before theirs.
    bodies = {model.body(index).name.split("/", 1)[-1]: index for index in range(model.nbody)}
    bodies |= {model.body(index).name: index for index in range(model.nbody)}
    error = mimic_error = 0.0
    for values, frames in poses:
        mujoco.mj_resetData(model, data)
        for name, value in values.items():
            data.joint(name).qpos = value
        mujoco.mj_forward(model, data)
        for name, frame in frames.items():
            body = bodies[name] if len(frames) > 1 else model.nbody - 1
            error = max(error, distance(frame, data.xpos[body], data.xmat[body]))
        mimic_error = max([mimic_error, *np.abs(data.efc_pos[: data.ne])])
    joints = [model.joint(index) for index in range(model.njnt)]
    return {
        "error": error,
        "mass": float(model.body_mass.sum()),
        "contacts": contacts,
        "stable": is_stable,
        "mimics": model.neq,
        "mimic_error": mimic_error,
        "ranges": {it.name: it.range.tolist() for it in joints if it.limited[0]},
    }


def in_pybullet(path: str, poses: list[Any]) -> dict[str, Any]:
    pybullet.resetSimulation()
    robot = pybullet.loadURDF(path, flags=pybullet.URDF_USE_INERTIA_FROM_FILE)
    joints = [pybullet.getJointInfo(robot, index) for index in range(pybullet.getNumJoints(robot))]
    error = 0.0
    for values, frames in poses:
        for index, name, *_ in joints:
            pybullet.resetJointState(robot, index, values.get(name.decode(), 0.0))
        for joint in joints:
            position, rotation = pybullet.getLinkState(robot, joint[0], computeForwardKinematics=True)[4:6]
            error = max(error, distance(frames[joint[12].decode()], position, pybullet.getMatrixFromQuaternion(rotation)))
    written = yourdfpy.URDF.load(path, load_meshes=False, build_scene_graph=False)
    colliders = sum(len(pybullet.getCollisionShapeData(robot, link)) for link in range(-1, len(joints)))
    return {"error": error, "mass": total_mass(written), "colliders": colliders}


def local_frame(joint: Any, side: int) -> Any:
    position, rotation = (joint.GetPrim().GetAttribute(f"physics:{name}{side}").Get() for name in ("localPos", "localRot"))
    return Gf.Matrix4d().SetTransform(Gf.Rotation(Gf.Quatd(rotation).GetNormalized()), Gf.Vec3d(position))


def name_of(prim: Any) -> str:
    return str(prim.GetMetadata("displayName") or prim.GetName())


def in_usd(path: str, poses: list[Any]) -> dict[str, Any]:
    """Nothing here simulates USD, so the bodies are placed by the frames and the axes of the joints."""
    stage = Usd.Stage.Open(path)
    bodies = [prim for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.RigidBodyAPI)]
    joints = [UsdPhysics.Joint(prim) for prim in stage.Traverse() if prim.IsA(UsdPhysics.Joint)]
    error = 0.0
    for values, frames in poses:
        placed = {body.GetPath(): world(body) for body in bodies}
        for joint in joints:
            prim = joint.GetPrim()
            motion = Gf.Matrix4d(1)
            if name_of(prim) in values:
                axis, value = Gf.Vec3d.Axis("XYZ".index(prim.GetAttribute("physics:axis").Get())), values[name_of(prim)]
                is_hinge = prim.IsA(UsdPhysics.RevoluteJoint)
                motion = motion.SetRotate(Gf.Rotation(axis, np.degrees(value))) if is_hinge else motion.SetTranslate(axis * value)
            parent = next((placed[it] for it in joint.GetBody0Rel().GetTargets()), Gf.Matrix4d(1))
            placed[joint.GetBody1Rel().GetTargets()[0]] = local_frame(joint, 1).GetInverse() * motion * local_frame(joint, 0) * parent
        for body in bodies:
            matrix = np.array(placed[body.GetPath()]).T
            error = max(error, distance(frames[name_of(body)], matrix[:3, 3], matrix[:3, :3]))
    parsed = UsdPhysics.UsdPhysicsLoadStageFromPrimRange(stage, ["/"])
    articulations = [it for kind, (_, all_of_kind) in parsed.items() if kind.name == "Articulation" for it in all_of_kind]
    masses = [UsdPhysics.MassAPI(prim).GetMassAttr().Get() for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.MassAPI)]
    return {
        "error": error,
        "mass": sum(masses),
        "faults": faults(stage),
        "bodies": len(bodies),
        "articulated": [len([body for body in it.articulatedBodies if body]) for it in articulations],
    }


def total_mass(robot: Any) -> float:
    return float(sum(link.inertial.mass or 0.0 for link in robot.robot.links if link.inertial))


def judge(source: str, stem: str) -> dict[str, Any]:
    robot = yourdfpy.URDF.load(source, load_meshes=False)
    poses = random_poses(robot)
    limited = [it for it in robot.robot.joints if it.type in ("revolute", "prismatic") and it.limit]
    return {
        "mass": total_mass(robot),
        "ranges": {it.name: [it.limit.lower or 0.0, it.limit.upper or 0.0] for it in limited},
        "mujoco": in_mujoco(f"{stem}.xml", poses),
        "pybullet": in_pybullet(f"{stem}.urdf", poses),
        "usd": in_usd(f"{stem}.usda", poses),
    }


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    # PyBullet prints its remarks to standard output.
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    pybullet.connect(pybullet.DIRECT)
    print(json.dumps([judge(*pair) for pair in zip(sys.argv[1::2], sys.argv[2::2], strict=True)]), file=results, flush=True)
