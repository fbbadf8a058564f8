//! Puts the streams of several surfaces one after another.

use glam::{Vec2, Vec3, Vec4};

use crate::{Attribute, ColorSpace, Morph, Stream, Surface, Weights};

/// Each part's rows in turn, with `filler` for a part that has none. Empty if no part has any.
fn concatenate<'a, T: Copy + 'a>(
    counts: &[usize],
    filler: T,
    rows: impl Fn(usize) -> Option<&'a Stream<T>>,
) -> Stream<T> {
    let present = |part: usize| rows(part).filter(|rows| !rows.is_empty());
    if (0..counts.len()).all(|part| present(part).is_none()) {
        return Stream::default();
    }
    let mut all = Vec::with_capacity(counts.iter().sum());
    for (part, &count) in counts.iter().enumerate() {
        match present(part) {
            Some(rows) => all.extend_from_slice(rows),
            None => all.resize(all.len() + count, filler),
        }
    }
    all.into()
}

fn offset_indices<'a>(counts: &[usize], indices: impl Fn(usize) -> &'a Stream<u32>) -> Stream<u32> {
    let starts = counts.iter().scan(0, |next, &count| Some(std::mem::replace(next, *next + count as u32)));
    let mut all = Vec::with_capacity((0..counts.len()).map(|part| indices(part).len()).sum());
    for (part, start) in starts.enumerate() {
        all.extend(indices(part).iter().map(|index| start + index));
    }
    all.into()
}

/// Attributes are matched by name. Rows are zero for a part that lacks one, or has it in another type.
fn join_attributes<'a>(counts: &[usize], of: impl Fn(usize) -> &'a [Attribute]) -> Vec<Attribute> {
    let mut joined: Vec<Attribute> = Vec::new();
    for first in (0..counts.len()).flat_map(&of) {
        if joined.iter().all(|known| known.name != first.name) {
            let sizes: Vec<usize> = counts.iter().map(|count| count * first.row_size()).collect();
            let alike = |part| of(part).iter().find(|it| it.name == first.name && it.is_typed_as(first));
            let data = concatenate(&sizes, 0, |part| alike(part).map(|it| &it.data));
            joined.push(Attribute { data, ..first.clone() });
        }
    }
    joined
}

fn join_weights(parts: &[Surface]) -> Option<Weights> {
    let per_position = parts.iter().filter_map(|part| Some(part.weights.as_ref()?.per_position)).max()?;
    let mut bones = Vec::new();
    let mut values = Vec::new();
    for part in parts {
        for position in 0..part.positions.len() {
            let end = bones.len() + per_position;
            for (bone, weight) in part.weights.iter().flat_map(|weights| weights.of(position)) {
                bones.push(bone);
                values.push(weight);
            }
            bones.resize(end, 0);
            values.resize(end, 0.0);
        }
    }
    Some(Weights { per_position, bones: bones.into(), values: values.into() })
}

/// Polygons are numbered anew, so that a run never reaches into the next part.
fn join_polygons(parts: &[Surface]) -> Stream<u32> {
    if parts.iter().all(|part| part.polygons.is_empty()) {
        return Stream::default();
    }
    let starts = parts.iter().flat_map(|part| {
        (0..part.element_count())
            .map(|at| at == 0 || part.polygons.get(at).is_none_or(|&it| it != part.polygons[at - 1]))
    });
    let number = |count: &mut u32, starts: bool| {
        *count += u32::from(starts);
        Some(*count - 1)
    };
    starts.scan(0, number).collect()
}

/// A tag that several parts name keeps the name from the first.
fn join_region_names(parts: &[Surface]) -> Vec<(i32, String)> {
    let mut seen = foldhash::HashSet::default();
    parts.iter().flat_map(|part| &part.region_names).filter(|(tag, _)| seen.insert(*tag)).cloned().collect()
}

impl Surface {
    /// The positions and the corners of all the triangles of `surfaces`, as one list each.
    pub fn joined_triangles<'a>(surfaces: impl IntoIterator<Item = &'a Surface>) -> (Vec<glam::Vec3>, Vec<u32>) {
        let mut positions = Vec::new();
        let mut indices = Vec::new();
        for surface in surfaces.into_iter().filter(|surface| !surface.triangles().is_empty()) {
            indices.extend(surface.position_indices.iter().map(|index| index + positions.len() as u32));
            positions.extend_from_slice(&surface.positions);
        }
        (positions, indices)
    }

    /// One surface of all the elements of `parts`, with the name and the material of the first.
    ///
    /// There must be a part, and all must agree in topology and in the numbering of bones and morph targets. A part
    /// that lacks a stream gets neutral rows: zeros, and white for colours. Colours take the first part's colour space.
    pub fn joined(parts: &[Self]) -> Self {
        let counts = |count: fn(&Self) -> usize| parts.iter().map(count).collect::<Vec<_>>();
        let positions = &counts(|part| part.positions.len());
        let vertices = &counts(Self::vertex_count);
        let most = |count| counts(count).into_iter().max().unwrap_or(0);
        let morph = |target: usize| {
            let of = |part: usize| parts[part].morphs.get(target);
            Morph {
                name: (0..parts.len()).find_map(of).map(|morph| morph.name.clone()).unwrap_or_default(),
                positions: concatenate(positions, Vec3::ZERO, |part| Some(&of(part)?.positions)),
                normals: concatenate(vertices, Vec3::ZERO, |part| Some(&of(part)?.normals)),
                tangents: concatenate(vertices, Vec3::ZERO, |part| Some(&of(part)?.tangents)),
                custom: join_attributes(vertices, |part| of(part).map_or(&[], |morph| &morph.custom)),
            }
        };
        let uv_set = |set: usize| concatenate(vertices, Vec2::ZERO, |part| parts[part].uv_sets.get(set));
        let color_space = parts.iter().filter(|part| part.has_colors()).find_map(|part| part.color_space);
        let color_set = |set: usize| {
            let target = color_space.unwrap_or(ColorSpace::Linear);
            let colors: Vec<_> = parts.iter().map(|part| part.colors_in(set, target)).collect();
            concatenate(vertices, Vec4::ONE, |part| colors[part].as_ref())
        };
        let has_two_lists = parts.iter().any(|part| part.vertex_indices.is_some());
        let mut precise_positions = Vec::new();
        if parts.iter().any(Self::has_precise_positions) {
            for part in parts {
                precise_positions.extend_from_slice(&part.all_positions());
            }
        }
        Self {
            name: parts[0].name.clone(),
            material: parts[0].material,
            variants: parts[0].variants.clone(),
            topology: parts[0].topology,
            positions: concatenate(positions, Vec3::ZERO, |part| Some(&parts[part].positions)),
            precise_positions: precise_positions.into(),
            weights: join_weights(parts),
            position_indices: offset_indices(positions, |part| &parts[part].position_indices),
            normals: concatenate(vertices, Vec3::Z, |part| Some(&parts[part].normals)),
            tangents: concatenate(vertices, Vec3::X.extend(1.0), |part| Some(&parts[part].tangents)),
            uv_sets: (0..most(|part| part.uv_sets.len())).map(uv_set).collect(),
            color_sets: (0..most(|part| part.color_sets.len())).map(color_set).collect(),
            color_space,
            custom: join_attributes(vertices, |part| &parts[part].custom),
            vertex_indices: has_two_lists.then(|| offset_indices(vertices, |part| parts[part].corner_vertices())),
            morphs: (0..most(|part| part.morphs.len())).map(morph).collect(),
            smoothing_groups: concatenate(&counts(Self::element_count), 0, |part| Some(&parts[part].smoothing_groups)),
            regions: concatenate(&counts(Self::element_count), 0, |part| Some(&parts[part].regions)),
            region_names: join_region_names(parts),
            polygons: join_polygons(parts),
            stored_bounds: None,
            carried: parts[0].carried.clone(),
        }
    }
}
