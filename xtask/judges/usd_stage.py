"""Opens each USD file given, runs all of OpenUSD's validators on it, and prints a JSON list of what each holds."""

import json
import sys
from typing import Any

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdPhysics, UsdShade, UsdValidation


def faults(stage: Any) -> list[str]:
    context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
    return [error.GetErrorAsString() for error in context.Validate(stage)]


def world(prim: Any) -> Any:
    return UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.Default())


def textures(material: Any) -> dict[str, bool]:
    """For each input of the surface that a texture feeds, whether its file is found."""
    found = {}
    for socket in material.ComputeSurfaceSource()[0].GetInputs():
        for source in socket.GetConnectedSources()[0]:
            if file := source.source.GetInput("file"):
                found[socket.GetBaseName()] = bool(file.Get().resolvedPath)
    return found


def describe_mesh(prim: Any) -> dict[str, Any]:
    mesh = UsdGeom.Mesh(prim)
    matrix = np.array(world(prim))
    points = np.array(mesh.GetPointsAttr().Get(), dtype=float) @ matrix[:3, :3] + matrix[3, :3]
    corners = points[np.array(mesh.GetFaceVertexIndicesAttr().Get())].reshape(-1, 3, 3)
    used = corners.reshape(-1, 3)
    crosses = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sizes = {"vertex": len(points), "faceVarying": len(used)}
    primvars = UsdGeom.PrimvarsAPI(prim).GetPrimvarsWithAuthoredValues()
    material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
    return {
        "path": str(prim.GetPath()),
        "instanced": prim.IsInstanceProxy(),
        "area": float(np.linalg.norm(crosses, axis=1).sum() / 2),
        "bounds": np.concatenate([used.min(axis=0), used.max(axis=0)]).tolist(),
        "primvars_fit": all(len(it.ComputeFlattened()) == sizes[it.GetInterpolation()] for it in primvars),
        "textures": textures(material) if material else None,
    }


def describe_body(prim: Any) -> dict[str, Any]:
    mass = UsdPhysics.MassAPI(prim)
    axes = np.array(Gf.Matrix3d(mass.GetPrincipalAxesAttr().Get()) * world(prim).GetOrthonormalized().ExtractRotationMatrix())
    moves = prim.HasAPI(UsdPhysics.RigidBodyAPI)
    is_kinematic = moves and UsdPhysics.RigidBodyAPI(prim).GetKinematicEnabledAttr().Get()
    return {
        "motion": "kinematic" if is_kinematic else "dynamic" if moves else "static",
        "mass": mass.GetMassAttr().Get(),
        "center": list(world(prim).Transform(Gf.Vec3d(mass.GetCenterOfMassAttr().Get()))),
        "inertia": (axes.T @ np.diag(mass.GetDiagonalInertiaAttr().Get()) @ axes).flatten().tolist(),
    }


def describe_colliders(stage: Any) -> list[dict[str, Any]]:
    """The colliders as OpenUSD's own parser hands them to an engine."""
    colliders = []
    for kind, (_, descriptions) in UsdPhysics.UsdPhysicsLoadStageFromPrimRange(stage, ["/"]).items():
        for shape in descriptions if kind.name.endswith("Shape") else []:
            materials = [UsdPhysics.MaterialAPI(stage.GetPrimAtPath(path)) for path in shape.materials]
            colliders.append(
                {
                    "kind": kind.name.removesuffix("Shape").lower(),
                    "body": str(shape.rigidBody),
                    "radius": getattr(shape, "radius", None),
                    "half_height": getattr(shape, "halfHeight", None),
                    "half_extents": list(getattr(shape, "halfExtents", [])),
                    "friction": [material.GetDynamicFrictionAttr().Get() for material in materials if material],
                }
            )
    return colliders


def describe(path: str) -> dict[str, Any]:
    stage = Usd.Stage.Open(path)
    prims = list(stage.Traverse(Usd.TraverseInstanceProxies()))
    meshes = [UsdGeom.Imageable(prim) for prim in prims if prim.IsA(UsdGeom.Mesh)]
    drawn = [it.GetPrim() for it in meshes if it.ComputePurpose() == "default" and it.ComputeVisibility() != "invisible"]
    return {
        "faults": faults(stage),
        "space": [UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)],
        "meshes": [describe_mesh(prim) for prim in drawn],
        "bodies": [describe_body(prim) for prim in prims if prim.HasAPI(UsdPhysics.MassAPI)],
        "colliders": describe_colliders(stage),
    }


if __name__ == "__main__":
    print(json.dumps([describe(argument) for argument in sys.argv[1:]]))
