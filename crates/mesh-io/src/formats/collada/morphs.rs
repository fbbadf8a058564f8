//! `<morph>` controllers, whose targets are whole geometries.

use glam::{DVec3, Vec3};
use mesh_core::Morph;

use super::document::{Document, Xml, name_of};
use super::geometry::{Geometry, TargetNormals};
use super::numbers::are_finite;
use super::sources::Sources;
use crate::Result;
use crate::text::excerpt;

#[derive(Default)]
pub struct Targets<'a> {
    /// The offsets of the positions. A target that is not in the file has none, and keeps the numbers of later ones.
    pub morphs: Vec<Morph>,
    pub weights: Vec<f64>,
    /// The geometry of each target that is in the file, after its index into `morphs`.
    pub geometries: Vec<(usize, Geometry<'a>)>,
    /// Whether the geometries hold offsets, and not the shapes to reach.
    is_relative: bool,
}

impl<'a> Targets<'a> {
    pub fn read(document: &Document<'a>, morph: Xml<'a>, base: &Geometry) -> Result<Self> {
        let mut targets = Self { is_relative: morph.attribute("method") == Some("RELATIVE"), ..Self::default() };
        let Some(inputs) = morph.child("targets") else { return Ok(targets) };
        let mut sources = Sources::of(document, morph);
        for id in sources.names_for(inputs, "MORPH_TARGET")? {
            let element = document.find("geometry", id);
            if element.is_none() {
                document.warn_of_dangling(inputs, "geometry", id);
            }
            let name = element.map_or(id, name_of).to_owned();
            document.spend(morph, 1, size_of::<Morph>() + name.len() + base.points.len() * size_of::<Vec3>())?;
            let mut offsets = vec![Vec3::ZERO; base.points.len()];
            if let Some(mut target) = element.map_or(Ok(None), |element| Geometry::read(document, element))? {
                let points = std::mem::take(&mut target.points);
                if points.len() != base.points.len() {
                    let counts = format!("{} positions, but its base has {}", points.len(), base.points.len());
                    return Err(document.invalid(morph, format!("the morph target '{}' has {counts}", excerpt(id))));
                }
                for ((offset, point), base) in offsets.iter_mut().zip(points).zip(&base.points) {
                    *offset = (point - if targets.is_relative { DVec3::ZERO } else { *base }).as_vec3();
                }
                targets.geometries.push((targets.morphs.len(), target));
            }
            targets.morphs.push(Morph { name, positions: offsets.into(), ..Morph::default() });
        }
        targets.weights = sources.table_for(inputs, "MORPH_WEIGHT")?.map_or(Vec::new(), |table| table.values.clone());
        targets.weights.resize(targets.morphs.len(), 0.0);
        let have_finite_offsets = targets.morphs.iter().all(|morph| morph.positions.iter().all(|it| it.is_finite()));
        if !are_finite(&targets.weights) || !have_finite_offsets {
            return Err(document.invalid(morph, "a morph weight or offset is not finite"));
        }
        Ok(targets)
    }

    pub fn normals(&self) -> Vec<TargetNormals<'_, 'a>> {
        let with_normals = self.geometries.iter().filter(|(_, geometry)| geometry.has_normals());
        let is_relative = self.is_relative;
        with_normals.map(|(morph, geometry)| TargetNormals { morph: *morph, geometry, is_relative }).collect()
    }
}
