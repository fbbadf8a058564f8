"""Repairs the STL given with PyMeshLab's filters, writes the result to a second one, and prints the seconds that took."""

import sys
import time

import pymeshlab


def repair(source: str, target: str) -> float:
    start = time.perf_counter()
    meshes = pymeshlab.MeshSet()
    meshes.load_new_mesh(source)
    meshes.meshing_remove_duplicate_vertices()
    meshes.meshing_remove_duplicate_faces()
    meshes.meshing_remove_null_faces()
    meshes.meshing_repair_non_manifold_edges()
    meshes.meshing_repair_non_manifold_vertices()
    meshes.meshing_re_orient_faces_coherently()
    meshes.meshing_close_holes(maxholesize=100_000)
    meshes.meshing_remove_unreferenced_vertices()
    meshes.save_current_mesh(target, colormode=False)
    return time.perf_counter() - start


if __name__ == "__main__":
    print(repair(sys.argv[1], sys.argv[2]))
