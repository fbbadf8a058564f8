//! Turns each kind of primitive into plain triangles or lines.

use glam::Vec3;
use mesh_core::{Code, Stream, Topology, counted};

use super::document::{Document, Xml};
use crate::faces::Faces;
use crate::{Error, Result};

pub const TAGS: [&str; 7] = ["triangles", "polylist", "polygons", "tristrips", "trifans", "lines", "linestrips"];

/// Each hole is joined to the outline by a search of all the corners, so the time grows with their square.
const MAX_CORNERS_WITH_HOLES: usize = 20_000;

/// The index lists of a primitive, as the file has them.
pub struct Corners<'a> {
    element: Xml<'a>,
    /// For each corner, an index for each offset that the inputs use.
    indices: Vec<u32>,
    stride: usize,
    /// The corners in each polygon, hole, strip or fan. Empty for `<triangles>` and `<lines>`.
    sizes: Vec<u32>,
    /// The places in `sizes` of the holes, ascending. Each belongs to the polygon before it.
    holes: Vec<usize>,
}

/// The triangles or lines of a primitive.
pub struct Elements {
    pub topology: Topology,
    /// The corner of the file for each corner of each element; `None` if they are the same.
    pub picks: Option<Vec<u32>>,
    /// The value for `Surface::polygons`.
    pub polygons: Stream<u32>,
}

impl<'a> Corners<'a> {
    pub fn read(document: &Document, element: Xml<'a>, stride: usize) -> Result<Self> {
        let mut corners = Self { element, indices: Vec::new(), stride, sizes: Vec::new(), holes: Vec::new() };
        for child in &element.children {
            match child.name {
                "p" => corners.append(document, child)?,
                "ph" => {
                    let Some(outline) = child.child("p") else { continue };
                    corners.append(document, outline)?;
                    for hole in child.children_named("h") {
                        corners.holes.push(corners.sizes.len());
                        corners.append(document, hole)?;
                    }
                }
                _ => {}
            }
        }
        let count = corners.count();
        match element.name {
            "triangles" | "lines" => {
                let size = if element.name == "lines" { 2 } else { 3 };
                if !count.is_multiple_of(size) {
                    return Err(document.invalid(element, format!("the indices of <{}> end early", element.name)));
                }
                corners.sizes.clear();
                // SketchUp counts its lines wrongly, so only triangles are held to their count.
                let stated = document.count_attribute(element, "count")?.filter(|_| size == 3);
                if let Some(stated) = stated.filter(|&stated| stated > count / 3) {
                    let message = format!("<triangles> counts {stated}, but holds {}", count / 3);
                    document.warn(Code::Suspicious, element, message);
                }
            }
            "polylist" => {
                corners.sizes = document.indices_in(element, "vcount")?;
                corners.holes.clear();
                let needed: u64 = corners.sizes.iter().map(|&size| u64::from(size)).sum();
                if needed != count as u64 {
                    let message = format!("<vcount> adds up to {needed} corners, but <p> holds {count}");
                    return Err(document.invalid(element, message));
                }
            }
            _ => {}
        }
        Ok(corners)
    }

    fn append(&mut self, document: &Document, list: Xml) -> Result<()> {
        let start = self.indices.len();
        document.append_indices(list, &mut self.indices)?;
        let added = self.indices.len() - start;
        if !added.is_multiple_of(self.stride) {
            let message = format!("<{}> holds {added} indices, but each corner takes {}", list.name, self.stride);
            return Err(document.invalid(list, message));
        }
        self.sizes.push((added / self.stride) as u32);
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.indices.len() / self.stride
    }

    /// The index at `offset` of each corner, or of each one in `picks`.
    pub fn column(&self, offset: usize, picks: Option<&[u32]>) -> Vec<u32> {
        match picks {
            Some(picks) => picks.iter().map(|&corner| self.indices[corner as usize * self.stride + offset]).collect(),
            None => self.indices.chunks_exact(self.stride).map(|corner| corner[offset]).collect(),
        }
    }

    /// `position_indices` has a valid index into `positions` for each corner.
    pub fn elements(&self, document: &Document, position_indices: &[u32], positions: &[Vec3]) -> Result<Elements> {
        let tag = self.element.name;
        let topology = if tag.starts_with("line") { Topology::Lines } else { Topology::Triangles };
        let are_polygons = matches!(tag, "polylist" | "polygons");
        if self.sizes.is_empty() || (are_polygons && self.holes.is_empty() && self.sizes.iter().all(|&size| size == 3))
        {
            return Ok(Elements { topology, picks: None, polygons: Stream::default() });
        }

        let mut faces = Faces::default();
        let mut polylines = Vec::new();
        let mut too_short = 0;
        let mut start = 0;
        let mut number = 0;
        while let Some(&size) = self.sizes.get(number) {
            let mut end = start + size;
            let mut hole_starts = Vec::new();
            while self.holes.binary_search(&(number + 1)).is_ok() {
                number += 1;
                hole_starts.extend((self.sizes[number] > 0).then_some(end - start));
                end += self.sizes[number];
            }
            let range = start as usize..end as usize;
            match tag {
                _ if (size as usize) < topology.corners() => too_short += usize::from(size > 0),
                "linestrips" => {
                    faces.corners.extend((start + 1..end).flat_map(|corner| [corner - 1, corner]));
                    polylines.resize(faces.corners.len() / 2, number as u32);
                }
                "trifans" => faces.corners.extend((start + 2..end).flat_map(|corner| [start, corner - 1, corner])),
                "tristrips" => add_strip(start..end, position_indices, &mut faces.corners),
                _ if hole_starts.is_empty() => faces.add(start as usize, range, position_indices, positions),
                _ if range.len() > MAX_CORNERS_WITH_HOLES => {
                    let message = format!("a polygon with holes has over {MAX_CORNERS_WITH_HOLES} corners");
                    return Err(Error::too_large(message + "; export it as triangles").at(document.place(self.element)));
                }
                _ => {
                    let point = |&index: &u32| positions[index as usize].as_dvec3().to_array();
                    let points: Vec<[f64; 3]> = position_indices[range].iter().map(point).collect();
                    // No format that is written has holes, so each triangle is a polygon of its own, for which its
                    // number only has to differ from its neighbours'.
                    for (place, triangle) in
                        cut_round_holes(&points, &hole_starts).as_chunks::<3>().0.iter().enumerate()
                    {
                        faces.corners.extend(triangle.map(|corner| start + corner));
                        faces.polygons.push(start + place as u32 % 2);
                    }
                }
            }
            start = end;
            number += 1;
        }
        if too_short > 0 {
            let message = format!("left out {} of <{tag}> with too few corners", counted(too_short, "element"));
            document.warn(Code::IgnoredInput, self.element, message);
        }
        let polygons = if topology == Topology::Lines { polylines.into() } else { faces.runs() };
        Ok(Elements { topology, picks: Some(faces.corners), polygons })
    }
}

fn add_strip(corners: std::ops::Range<u32>, position_indices: &[u32], picks: &mut Vec<u32>) {
    for first in corners.start..corners.end - 2 {
        // Every second triangle runs the other way round.
        let is_odd = (first - corners.start) % 2 == 1;
        let triangle = if is_odd { [first + 1, first, first + 2] } else { [first, first + 1, first + 2] };
        // A repeated position only joins two strips into one.
        let [a, b, c] = triangle.map(|corner| position_indices[corner as usize]);
        if a != b && b != c && a != c {
            picks.extend(triangle);
        }
    }
}

/// The triangles of a polygon whose `points` are its outline and then its holes. They face as the outline does.
fn cut_round_holes(points: &[[f64; 3]], hole_starts: &[u32]) -> Vec<u32> {
    let mut flat = Vec::new();
    let mut corners = Vec::new();
    if earcut::utils3d::project3d_to_2d(points, hole_starts[0] as usize, &mut flat) {
        earcut::Earcut::new().earcut(flat, hole_starts, &mut corners);
    }
    corners
}
