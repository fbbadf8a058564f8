"""Usage: measure_distance.py SOURCE.obj RESULT.obj...

Prints a JSON line for each result: its largest and its mean distance from the source, both ways, in percent of the
source's diagonal. libigl measures them, at every vertex and at random points of both surfaces.
"""

import json
import sys

import igl
import numpy as np

from score_hulls import Array, read_objects, spread_over


def read(path: str) -> tuple[Array, Array, Array]:
    """The vertices, the triangles, and points that are spread evenly over those."""
    vertices, objects = read_objects(path)
    faces = np.concatenate(objects)
    return vertices, faces, spread_over(vertices[faces])


def main(source_path: str, result_paths: list[str]) -> None:
    source = read(source_path)
    used = source[0][np.unique(source[1])]
    percent = 100 / float(np.linalg.norm(used.max(axis=0) - used.min(axis=0)))
    for path in result_paths:
        result = read(path)
        largest, means = 0.0, []
        for (vertices, faces, points), target in ((source, result), (result, source)):
            probes = np.concatenate([points, vertices[np.unique(faces)]])
            distances = np.sqrt(igl.point_mesh_squared_distance(probes, target[0], target[1])[0])
            largest = max(largest, float(distances.max()))
            means.append(float(distances[: len(points)].mean()))
        print(json.dumps({"max": largest * percent, "mean": sum(means) / 2 * percent}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
