//! Builds one surface from its runs of elements and the file's lists.

use mesh_core::glam::{DVec3, Vec2, Vec3, Vec4};
use mesh_core::{Stream, Surface, Topology};
use mesh_geom::dedup::{Used, look_up};
use mesh_geom::parallel::Jobs;
use mesh_geom::{GRAIN, NONE, Pairs, polygon};

use super::block::{NORMAL, POSITION, UV};
use super::carried::Numbers;
use super::group::{Part, Plan};

/// The file's numbered lists.
pub struct Lists {
    pub positions: Stream<Vec3>,
    /// Empty, or one for each position.
    pub precise_positions: Stream<DVec3>,
    /// Empty, or one for each position.
    pub colors: Stream<Vec4>,
    pub uvs: Stream<Vec2>,
    pub normals: Stream<Vec3>,
}

/// Joins slices in parallel, since first touching the memory is most of the cost.
pub fn join<T: bytemuck::Pod + Send + Sync>(slices: &[&[T]]) -> Vec<T> {
    let total = slices.iter().map(|slice| slice.len()).sum();
    if total < 4 * GRAIN {
        return slices.concat();
    }
    let mut joined = bytemuck::zeroed_vec(total);
    let mut rest = &mut joined[..];
    let targets: Vec<&mut [T]> = slices.iter().filter_map(|slice| rest.split_off_mut(..slice.len())).collect();
    targets.into_iter().zip(slices).par_each(|(target, slice)| target.copy_from_slice(slice));
    joined
}

/// A surface's triangles, lines or points, as indices into the file's lists.
pub struct Elements {
    topology: Topology,
    pub positions: Vec<u32>,
    /// The indices for UVs, then for normals.
    attributes: [Corners; 2],
    polygons: Vec<u32>,
    smoothing_groups: Vec<u32>,
}

enum Corners {
    Absent,
    SameAsPositions,
    Own(Vec<u32>),
}

/// How one run's polygons are split into triangles, or its polylines into segments.
struct Triangulation {
    /// For each new corner, the run's corner that it came from; `None` if nothing was split.
    picks: Option<Vec<u32>>,
    /// The number of triangles or segments that each polygon or polyline became.
    pieces: Vec<u32>,
}

fn triangulate(part: &Part, positions: &[Vec3]) -> Triangulation {
    let run = part.run;
    let indices = part.block.corners_of(run, POSITION);
    if run.sizes.is_empty() || run.topology == Topology::Points {
        return Triangulation { picks: None, pieces: Vec::new() };
    }
    let mut picks = Vec::new();
    let mut pieces = Vec::new();
    let mut first = 0;
    let mut corners = Vec::<DVec3>::new();
    let mut triangles = Vec::new();
    for &size in &part.block.sizes[run.sizes.clone()] {
        if run.topology == Topology::Lines {
            picks.extend((first + 1..first + size).flat_map(|corner| [corner - 1, corner]));
            pieces.push(size - 1);
        } else {
            corners.clear();
            triangles.clear();
            corners.extend(
                indices[first as usize..][..size as usize].iter().map(|&index| positions[index as usize].as_dvec3()),
            );
            polygon::triangulate(&corners, &mut triangles);
            picks.extend(triangles.as_flattened().iter().map(|corner| first + corner));
            pieces.push(size - 2);
        }
        first += size;
    }
    Triangulation { picks: Some(picks), pieces }
}

impl Elements {
    pub fn gather(plan: &Plan, positions: &[Vec3]) -> Self {
        let parts = &plan.parts;
        let topology = plan.key.topology;
        let split: Vec<Triangulation> = parts.iter().par_map(|part| triangulate(part, positions)).collect();
        let joined = |list: usize| {
            let corners = |(part, split): (&Part<'_>, &Triangulation)| {
                split.picks.as_ref().map(|picks| look_up(part.block.corners_of(part.run, list), picks))
            };
            let picked: Vec<Option<Vec<u32>>> = parts.iter().zip(&split).par_map(corners).collect();
            let slices = parts
                .iter()
                .zip(&picked)
                .map(|(part, picked)| picked.as_deref().unwrap_or(part.block.corners_of(part.run, list)));
            join(&slices.collect::<Vec<_>>())
        };
        let attribute = |list: usize| {
            let repeats = |part: &Part| {
                part.block.repeats_positions[list]
                    || part.block.corners_of(part.run, list) == part.block.corners_of(part.run, POSITION)
            };
            match plan.key.lists[list] {
                false => Corners::Absent,
                true if parts.iter().all(repeats) => Corners::SameAsPositions,
                true => Corners::Own(joined(list)),
            }
        };

        let has_polygons = split.iter().any(|split| split.pieces.iter().any(|&pieces| pieces > 1));
        let has_groups = topology == Topology::Triangles && parts.iter().any(|part| part.smoothing.is_some());
        let mut polygons = Vec::new();
        let mut smoothing_groups = Vec::new();
        for (part, split) in parts.iter().zip(&split) {
            let count = split.picks.as_ref().map_or(part.run.corner_count, Vec::len) / topology.corners();
            if has_groups {
                smoothing_groups.resize(smoothing_groups.len() + count, part.smoothing.unwrap_or(0));
            }
            if has_polygons {
                let whole = std::iter::repeat_n(&1, if split.picks.is_none() { count } else { 0 });
                for &pieces in split.pieces.iter().chain(whole) {
                    polygons.resize(polygons.len() + pieces as usize, polygons.len() as u32);
                }
            }
        }
        Self {
            topology,
            positions: joined(POSITION),
            attributes: [attribute(UV), attribute(NORMAL)],
            polygons,
            smoothing_groups,
        }
    }

    /// Every position as a point, for a file that has no elements.
    pub fn point_cloud(lists: &Lists) -> Self {
        let count = lists.positions.len();
        let attribute = |length: usize| if length == count { Corners::SameAsPositions } else { Corners::Absent };
        Self {
            topology: Topology::Points,
            positions: (0..count as u32).collect(),
            attributes: [attribute(lists.uvs.len()), attribute(lists.normals.len())],
            polygons: Vec::new(),
            smoothing_groups: Vec::new(),
        }
    }

    /// Returns the surface, and the indices of its rows in the file's lists. The surface gets the
    /// positions that it uses plus those in `unused`, or every position if that is `None`.
    pub fn build(mut self, lists: &Lists, unused: Option<&[u32]>) -> (Surface, [Numbers; 3]) {
        let position_numbers = match unused {
            Some(unused) => {
                let used = Used::by(&[&self.positions, unused]);
                used.renumber(&mut self.positions);
                Numbers::Listed(used.items.into())
            }
            None => Numbers::Own(lists.positions.len()),
        };
        let position_count = position_numbers.count();
        let last_number = position_count.checked_sub(1).map(|last| position_numbers.get(last));

        // Each vertex starts as its position, and is split by every attribute that has indices of its own.
        let mut numbers = [position_numbers.clone(), position_numbers.clone(), position_numbers.clone()];
        let mut vertex_indices: Option<Vec<u32>> = None;
        let mut needs_compacting = false;
        for (list, length) in [(UV, lists.uvs.len()), (NORMAL, lists.normals.len())] {
            match std::mem::replace(&mut self.attributes[list - 1], Corners::Absent) {
                Corners::Absent => numbers[list] = Numbers::Own(0),
                Corners::SameAsPositions => needs_compacting |= last_number.is_some_and(|last| last >= length),
                Corners::Own(corners) => {
                    let vertices = vertex_indices.as_ref().unwrap_or(&self.positions);
                    let mut pairs = Pairs::number(vertices, numbers[POSITION].count(), &corners);
                    if let Some(indices) = pairs.indices.take() {
                        let firsts = pairs.firsts();
                        numbers = numbers.map(|numbers| pick(&numbers, &firsts));
                        vertex_indices = Some(indices);
                    }
                    needs_compacting |= pairs.seconds.contains(&NONE);
                    numbers[list] = Numbers::Listed(pairs.seconds.into());
                }
            }
        }
        if needs_compacting {
            // An unused position has no attributes, so it gets no vertex.
            let vertices = vertex_indices.as_ref().unwrap_or(&self.positions);
            let used = Used::by(&[vertices]);
            vertex_indices = Some(used.places(vertices));
            numbers = numbers.map(|numbers| pick(&numbers, &used.items));
        }

        let colors = if lists.colors.is_empty() { Stream::default() } else { fetch(&lists.colors, &numbers[POSITION]) };
        let mut color_sets = Vec::new();
        if colors.iter().any(|color| !color.is_nan()) {
            color_sets.push(colors.map(|color| if color.is_nan() { Vec4::ONE } else { color }));
        }
        let uvs = fetch(&lists.uvs, &numbers[UV]);
        let surface = Surface {
            topology: self.topology,
            positions: fetch(&lists.positions, &position_numbers),
            precise_positions: if lists.precise_positions.is_empty() {
                Stream::default()
            } else {
                fetch(&lists.precise_positions, &position_numbers)
            },
            position_indices: self.positions.into(),
            normals: fetch(&lists.normals, &numbers[NORMAL]),
            uv_sets: if uvs.is_empty() { Vec::new() } else { vec![uvs] },
            color_sets,
            vertex_indices: vertex_indices.map(Into::into),
            smoothing_groups: self.smoothing_groups.into(),
            polygons: self.polygons.into(),
            ..Surface::default()
        };
        numbers[POSITION] = position_numbers;
        (surface, numbers)
    }
}

fn pick(numbers: &Numbers, rows: &[u32]) -> Numbers {
    match numbers {
        Numbers::Own(0) => Numbers::Own(0),
        Numbers::Own(_) => Numbers::Listed(rows.to_vec().into()),
        Numbers::Listed(numbers) => Numbers::Listed(look_up(numbers, rows).into()),
    }
}

fn fetch<T: Copy + Send + Sync>(list: &Stream<T>, numbers: &Numbers) -> Stream<T> {
    match numbers {
        Numbers::Own(count) if *count == list.len() => list.clone(),
        Numbers::Own(count) => list[..*count].to_vec().into(),
        Numbers::Listed(numbers) => look_up(list, numbers).into(),
    }
}
