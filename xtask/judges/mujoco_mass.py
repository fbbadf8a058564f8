"""Loads each model given into MuJoCo, steps it, and prints its number of geoms and its mass as JSON."""

import json
import sys

import mujoco


def describe(path: str) -> dict[str, float]:
    model = mujoco.MjModel.from_xml_path(path)
    mujoco.mj_step(model, mujoco.MjData(model))
    return {"geoms": int(model.ngeom), "mass": float(model.body_mass.sum())}


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(json.dumps(describe(argument)))
