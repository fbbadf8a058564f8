"""Usage: mujoco_bodies.py JOB.json

A job has `files`, the models to include, `world`, further XML for the world's body, and `seconds` to simulate. Prints
the bodies and the geoms as MuJoCo has them at the start, with where each body's centre of mass is at the end.
"""

import json
import sys
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import mujoco
import numpy as np


def describe_geom(model: Any, data: Any, index: int) -> dict[str, Any]:
    geom = model.geom(index)
    rotation = data.geom_xmat[index].reshape(3, 3)
    facts = {
        "type": mujoco.mjtGeom(int(geom.type[0])).name.removeprefix("mjGEOM_").lower(),
        "collides": bool(geom.contype[0]),
        "body": model.body(int(geom.bodyid[0])).name,
        "friction": float(geom.friction[0]),
        "size": geom.size.tolist(),
        "axis": rotation[:, 2].tolist(),
    }
    if facts["type"] == "mesh":
        mesh = int(geom.dataid[0])
        start = model.mesh_vertadr[mesh]
        points = model.mesh_vert[start : start + model.mesh_vertnum[mesh]] @ rotation.T + data.geom_xpos[index]
        facts["bounds"] = np.concatenate([points.min(axis=0), points.max(axis=0)]).tolist()
    if geom.matid[0] >= 0:
        facts["textures"] = int((model.mat_texid[int(geom.matid[0])] >= 0).sum())
    return facts


def run(path: Path) -> dict[str, Any]:
    job = json.loads(path.read_text())
    includes = "".join(f"<include file={quoteattr(file)}/>" for file in job["files"])
    scene = path.with_name("including.xml")
    scene.write_text(f"<mujoco>{includes}<worldbody>{job.get('world', '')}</worldbody></mujoco>")
    model = mujoco.MjModel.from_xml_path(str(scene))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)

    geoms = [describe_geom(model, data, index) for index in range(model.ngeom)]
    bodies = []
    for index in range(1, model.nbody):
        body = model.body(index)
        axes = data.ximat[index].reshape(3, 3)
        bodies.append(
            {
                "name": body.name,
                "mass": float(body.mass[0]),
                "center": data.xipos[index].tolist(),
                "inertia": (axes @ np.diag(body.inertia) @ axes.T).flatten().tolist(),
                "freedom": int(body.dofnum[0]),
                "mocap": bool(body.mocapid[0] >= 0),
            }
        )
    while data.time < job.get("seconds", 0):
        mujoco.mj_step(model, data)
    for index, facts in enumerate(bodies, 1):
        facts["end"] = data.xipos[index].tolist()
    return {"bodies": bodies, "geoms": geoms}


if __name__ == "__main__":
    print(json.dumps(run(Path(sys.argv[1]))))
