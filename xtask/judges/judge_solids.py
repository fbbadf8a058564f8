"""Prints a JSON list with an entry for each binary STL given: whether manifold3d calls it manifold, and its volume by
that and by TetGen, or null if it is refused. Equal positions are merged first, as any reader of STL does."""

import json
import multiprocessing
import os
import sys
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeAlias

import manifold3d
import numpy as np
import tetgen
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.float64]
Triangles: TypeAlias = NDArray[np.int32]

TETGEN_SECONDS = 20


def read(path: Path) -> tuple[Points, Triangles]:
    record = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    corners = np.fromfile(path, dtype=record, offset=84)["corners"].astype(np.float64)
    points, indices = np.unique(corners.reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
    return points, indices.reshape(-1, 3).astype(np.int32)


def fill(points: Points, triangles: Triangles, answer: Connection) -> None:
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    nodes, tetrahedra = tetgen.TetGen(points, triangles).tetrahedralize(quality=False)[:2]
    arms = nodes[tetrahedra[:, 1:]] - nodes[tetrahedra[:, :1]]
    answer.send(float(np.abs(np.linalg.det(arms)).sum() / 6))


def tetgen_volume(points: Points, triangles: Triangles) -> float | None:
    """TetGen runs in a process of its own, since it crashes or hangs on some bad input."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=fill, args=(points, triangles, sender))
    process.start()
    process.join(TETGEN_SECONDS)
    process.kill()
    return float(receiver.recv()) if receiver.poll() else None


def judge(path: Path) -> dict[str, object]:
    points, triangles = read(path)
    try:
        solid = manifold3d.Manifold(manifold3d.Mesh64(points, triangles.astype(np.uint64)))
    except manifold3d.ManifoldError:
        return {"file": path.name, "manifold": False, "volume": None, "tetgen_volume": None}
    is_manifold = not solid.is_empty()
    filled = tetgen_volume(points, triangles)
    return {"file": path.name, "manifold": is_manifold, "volume": solid.volume(), "tetgen_volume": filled or None}


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    # TetGen writes the triangles that it refuses to the current folder.
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print(json.dumps([judge(each) for each in paths]))
