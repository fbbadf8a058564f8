//! The files in `testdata/tets` hold two boxes, of volumes 1 and 2, as Gmsh, TetGen and meshio saved them.

use std::collections::BTreeMap;

use mesh_core::{Scene, Topology};

use crate::support::{Scratch, assert_contains};

const TEXT_FILES: [&str; 5] = ["blocks.msh", "blocks_22.msh", "blocks.mesh", "blocks.vtk", "blocks.ele"];
const BINARY_FILES: [&str; 5] =
    ["blocks_41_binary.msh", "blocks_22_binary.msh", "blocks_order2.msh", "blocks_binary.vtk", "blocks_51_binary.vtk"];

const NODES: &str = "1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n";

/// The signed volume of each region, in thousandths.
pub fn volumes(scene: &Scene) -> Vec<(i32, i64)> {
    let surface = &scene.meshes[0].surfaces[0];
    assert_eq!(surface.topology, Topology::Tetrahedra);
    let mut volumes = BTreeMap::new();
    for (number, corners) in surface.position_indices.as_chunks::<4>().0.iter().enumerate() {
        let [a, b, c, d] = corners.map(|corner| surface.positions[corner as usize].as_dvec3());
        let region = surface.regions.get(number).copied().unwrap_or(0);
        *volumes.entry(region).or_insert(0.0) += (b - a).cross(c - a).dot(d - a) / 6.0;
    }
    volumes.into_iter().map(|(region, volume)| (region, (1000.0 * volume).round() as i64)).collect()
}

fn gmsh_22(nodes: &str, elements: &str) -> String {
    let [node_count, element_count] = [nodes, elements].map(|rows| rows.lines().count());
    format!(
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{node_count}\n{nodes}$EndNodes\n\
         $Elements\n{element_count}\n{elements}$EndElements\n"
    )
}

#[test]
fn every_encoding_gives_the_boxes_their_volumes() {
    let scratch = Scratch::new();
    for name in TEXT_FILES.into_iter().chain(BINARY_FILES).chain(["blocks.node"]) {
        let scene = scratch.scene(format!("tets/{name}"));
        assert_eq!(volumes(&scene), [(7, 1000), (9, 2000)], "{name}");
        if name.ends_with(".msh") {
            assert_eq!(scene.meshes[0].surfaces[0].region_names, [(7, "soft".to_owned()), (9, "hard".to_owned())]);
        }
    }
    let formats = TEXT_FILES.map(|name| scratch.json(&format!("info tets/{name}"))["format"].clone());
    assert_eq!(formats, ["gmsh", "gmsh", "medit", "vtk", "tetgen"]);
}

#[test]
fn tetgen_counts_from_zero_or_one_and_keeps_its_order() {
    let nodes = "# points\n5 3 0 1\n0 0 0 0 1\n1 1 0 0 1 # x\n\n2 0 1 0 1\n3 0 0 1 1\n4 0 0 -2 1\n";
    let scratch = Scratch::with("a.node", nodes);
    scratch.write("a.ele", "2 4 1\n0 0 1 2 4 2.5\n1 0 1 2 3 -0.5\n");
    let scene = scratch.scene("a.ele");
    assert_eq!(scene.meshes[0].surfaces[0].position_indices[..], [0, 1, 2, 4, 0, 1, 2, 3]);
    assert_eq!(volumes(&scene), [(1, 167), (2, -333)]);
    assert_eq!(scene.meshes[0].surfaces[0].region_names, [(1, "region_-0.5".to_owned()), (2, "region_2.5".to_owned())]);
}

#[test]
fn gmsh_numbers_may_have_gaps_and_other_cells_are_counted() {
    let elements = "1 2 2 0 1 9 30 4\n2 2 2 0 1 9 4 7\n3 4 2 5 1 9 30 4 7\n4 4 2 6 1 9 30 4 7\n5 15 0 9\n";
    let scratch = Scratch::with("a.msh", gmsh_22("9 0 0 0\n30 1 0 0\n4 0 1 0\n7 0 0 1\n", elements));
    assert_eq!(volumes(&scratch.scene("a.msh")), [(5, 167)]);
    let warnings = scratch.ok("info a.msh").stderr;
    assert_contains(&warnings, "2 triangles, 1 point");
    assert_contains(&warnings, "several physical groups");
}

#[test]
fn medit_sections_come_in_any_order() {
    let text = "# made by a script\nMeshVersionFormatted\n2\nDimension\n3\nTetrahedra 1\n1 2 3 4 -3\nCorners 2 1 2\n\
                Vertices 4\n0 0 0 0\n1 0 0 0\n0 1 0 0\n0 0 1 0\n";
    assert_eq!(volumes(&Scratch::with("a.mesh", text).scene("a.mesh")), [(-3, 167)]);
}

#[test]
fn vtk_regions_are_found_among_other_arrays() {
    let text = "# vtk DataFile Version 4.2\n\nASCII\nDATASET UNSTRUCTURED_GRID\nFIELD FieldData 1\nnote 1 1 string\nhi\n\
                POINTS 4 float\n0 0 0 1 0 0 0 1 0 0 0 1\nMETADATA\nINFORMATION 0\n\nCELLS 2 9\n3 0 1 2\n4 0 1 2 3\n\
                CELL_TYPES 2\n5 10\nPOINT_DATA 4\nSCALARS region int\nLOOKUP_TABLE default\n1 1 1 1\nCELL_DATA 2\n\
                VECTORS flow float\n0 0 1 0 0 1\nFIELD FieldData 2\nid 1 2 int\n0 1\nMaterialID 1 2 int\n3 8\n";
    let scratch = Scratch::with("a.vtk", text);
    assert_eq!(volumes(&scratch.scene("a.vtk")), [(8, 167)]);
    assert_contains(&scratch.ok("info a.vtk").stderr, "flow, id, note, region");
}

#[test]
fn faults_are_named_with_their_place() {
    let cases = [
        ("a.msh", gmsh_22(NODES, "1 4 0 1 2 3 5\n"), "line 13 | a tetrahedron names node 5, and the nodes are 1 to 4"),
        ("a.msh", gmsh_22(NODES, "1 4 0 1 2 3\n"), "line 13 | the line ends before a tetrahedron's node"),
        ("a.msh", gmsh_22(NODES, "1 2 0 1 2 3\n"), "no tetrahedra, only 1 triangle"),
        ("a.msh", gmsh_22("1 0 0 0\n1 0 0 0\n", ""), "line 7 | two nodes have the number 1"),
        ("a.msh", gmsh_22("1 0,5 0 0\n", ""), "decimal comma"),
        ("a.msh", gmsh_22("1 nan 0 0\n", ""), "not a finite"),
        ("a.msh", "$MeshFormat\n4 0 8\n".to_owned(), "MSH 4 is not read"),
        ("a.mesh", "MeshVersionFormatted 1\nVertices\n2000000000\n".to_owned(), "line 3 | the file is too short"),
        ("a.vtk", "# vtk DataFile Version 2.0\nx\nASCII\nDATASET POLYDATA\n".to_owned(), "'POLYDATA'"),
        ("a.ele", "1 4 0\n1 1 2 3 4\n".to_owned(), "two files, and 'a.node' was not found"),
    ];
    let scratch = Scratch::new();
    for (name, text, cause) in cases {
        scratch.write(name, text);
        assert_contains(&scratch.error(&format!("info {name}")), cause);
    }
    scratch.write("a.node", "4 3\n1 0 0 0\n2 1 0 0\n3 0 x 0\n4 0 0 1\n");
    assert_contains(&scratch.error("info a.ele"), "a.node, line 4 | expected a coordinate, but found 'x'");
}

#[test]
fn a_tetgen_pair_is_one_input() {
    let scratch = Scratch::new();
    for inputs in ["tets", "tets/*", "tets/blocks.{node,ele}", "tets/blocks.node tets/blocks.ele", "tets/*.node"] {
        let lines = scratch.ok(&format!("info {inputs} --json")).lines();
        assert_eq!(lines.iter().filter(|line| line["format"] == "tetgen").count(), 1, "{inputs}");
    }
}

#[test]
fn tetrahedra_are_never_written() {
    let scratch = Scratch::new();
    let before = scratch.listing("");
    for output in ["-o a.glb", "-o a.obj", "-o a.mesh", "-o a.anim", "-o a.vtk", "--in-place", "--out-dir out"] {
        let run = scratch.run(&format!("convert tets/blocks.mesh {output}"));
        assert_ne!(run.code, 0, "{output}");
        assert_contains(&run.stderr, "meshtool boundary");
    }
    assert_contains(&scratch.run("convert props/crate.obj -o a.msh").stderr, "gmsh files are read but not written");
    assert_eq!(scratch.listing(""), before);
}

#[test]
fn info_measures_tetrahedra() {
    let scratch = Scratch::new();
    let info = scratch.json("info tets/blocks.ele");
    assert_eq!(
        [&info["tets"], &info["surfaces"][0]["tets"], &info["inverted_tets"], &info["flat_tets"]],
        [12, 12, 0, 0]
    );
    assert_contains(&scratch.ok("info tets/blocks.ele").text(), "12 tets of volume 3, 0 inverted, 0 flat");
}
