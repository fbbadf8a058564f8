//! Finds the links whose mass or inertia cannot be right, and works out better values from their shapes.

use glam::{DMat3, DVec3};
use mesh_core::{Aabb, Link, NodeId, Scene, Surface};
use mesh_geom::hull::{HullOptions, convex_hull};
use mesh_geom::mass::{self, DEFAULT_DENSITY};
use mesh_geom::parallel::Jobs;
use mesh_geom::{faults, solid};
use mesh_shapes::MassProperties;

use super::shapes;
use crate::Selection;

/// The share by which the largest principal moment may pass the sum of the others. Those of a thin plate are equal to
/// it, and files round them.
const ROUNDING: f64 = 1e-3;

/// A least moment under this share of the largest is none. A wire a millimetre thick and a metre long has more.
const LEAST_MOMENT: f64 = 1e-9;

/// An inertia is implausible if it is this many times that of the evenly filled shape, or this many times less. A heavy
/// motor in a light arm, or a thin shell, stays well within that.
const FAR: f64 = 10.0;

/// What is wrong with a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// No body can have its inertia tensor.
    Impossible,
    /// Its inertia is far from what its shape and its mass give.
    Implausible,
    /// A joint moves it, and neither it nor a link that is fixed to it has a mass.
    Massless,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Impossible, Self::Implausible, Self::Massless];

    /// Those for which physics engines refuse a robot.
    pub const REFUSED: [Self; 2] = [Self::Impossible, Self::Massless];
}

/// One link whose mass or inertia cannot be right.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Fault {
    /// The name of the link.
    pub link: String,
    /// What is wrong.
    pub kind: Kind,
    /// The same in words, which call the link "it".
    pub cause: String,
    /// What [`repair`] does about it, in words.
    pub fix: String,
    /// Where the link is in the world.
    #[serde(skip)]
    pub position: DVec3,
    /// The new values, in the coordinates of the poses of these nodes.
    #[serde(skip)]
    replacements: Vec<(NodeId, MassProperties)>,
}

/// Replaces the mass or the inertia of the links that have a fault of these `kinds`. A stated mass stays.
pub fn repair(scene: &mut Scene, kinds: &[Kind]) -> Vec<Fault> {
    let faults = find(scene, kinds);
    let worlds = scene.world_transforms();
    for (node, placed) in faults.iter().flat_map(|fault| &fault.replacements) {
        let to_node = mesh_core::inverse_or_identity(&worlds[*node]) * mesh_core::Trs::rigid_part(&worlds[*node]);
        if let Some(body) = &mut scene.nodes[*node].body {
            body.mass = Some(mesh_geom::transform_shape::place_mass(placed, &to_node));
        }
    }
    faults
}

/// The faults of these `kinds`, from the root down.
pub fn find(scene: &Scene, kinds: &[Kind]) -> Vec<Fault> {
    if !scene.is_robot() || kinds.is_empty() {
        return Vec::new();
    }
    let links = scene.links();
    let mut welded = vec![Vec::new(); links.len()];
    for (index, link) in links.iter().enumerate() {
        welded[link.weld].push(index);
    }
    // Visuals that are too many to place, or are not finite, leave the colliders to go by.
    let visuals = shapes::visuals(scene, &links, &Selection::ALL).unwrap_or_else(|_| vec![Vec::new(); links.len()]);
    let collisions = shapes::collisions(scene, &links, |_| true);
    let unit = scene.space.meters_per_unit.unwrap_or(1.0);
    let robot = Robot { links, welded, visuals, collisions, density: DEFAULT_DENSITY * unit * unit * unit };
    let fault_of = |index: usize| {
        let link = &robot.links[index].body;
        let (kind, cause, (fix, replacements)) = match link.mass {
            Some(stated) => match impossibility(&stated) {
                Some(cause) if kinds.contains(&Kind::Impossible) => {
                    (Kind::Impossible, cause, robot.recompute(index, &stated))
                }
                None if kinds.contains(&Kind::Implausible) => {
                    (Kind::Implausible, robot.implausibility(index, &stated)?, robot.recompute(index, &stated))
                }
                _ => return None,
            },
            None if kinds.contains(&Kind::Massless) && robot.moves_without_mass(index) => {
                (Kind::Massless, "it moves, but has no mass".to_owned(), robot.weigh(index))
            }
            None => return None,
        };
        let name = scene.nodes[link.node].name.clone();
        Some(Fault { link: name, kind, cause, fix, position: link.pose.translation, replacements })
    };
    (0..robot.links.len()).par_map(fault_of).flatten().collect()
}

/// Why no body can have this tensor, if none can.
fn impossibility(stated: &MassProperties) -> Option<String> {
    let [least, middle, most] = stated.principal_moments;
    let cause = if least <= LEAST_MOMENT * most.abs() {
        "are not all positive"
    } else if least + middle < (1.0 - ROUNDING) * most {
        "break the rule that the two least add up to at least the largest"
    } else {
        return None;
    };
    // What is left of a zero after finding the eigenvalues would only confuse.
    let shown = |moment: f64| if moment.abs() < LEAST_MOMENT * most.abs() { 0.0 } else { short(moment) };
    Some(format!(
        "its inertia is impossible: the principal moments {}, {} and {} {cause}",
        shown(least),
        shown(middle),
        shown(most)
    ))
}

/// `number` with four significant digits.
fn short(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number) + 0.0
}

/// The mean squared distance of a solid's mass from its centre.
fn spread(solid: &MassProperties) -> f64 {
    solid.principal_moments.iter().sum::<f64>() / (2.0 * solid.mass)
}

fn bounds_of(surfaces: &[Surface]) -> Aabb {
    surfaces.iter().map(|surface| Aabb::of(&surface.positions)).fold(Aabb::EMPTY, Aabb::union)
}

/// The solid that `surfaces` enclose, or else their hull; `None` if there are none.
fn solid_of(surfaces: &[Surface], density: f64) -> Option<MassProperties> {
    let (positions, indices) = Surface::joined_triangles(surfaces);
    if indices.is_empty() || !positions.iter().all(|position| position.is_finite()) {
        return None;
    }
    let mut mesh = faults::Mesh::merged(&positions, &indices);
    let (edges, _) = faults::repair(&mut mesh, 0.0);
    let enclosed = if mesh.triangles.is_empty() { None } else { solid::mass_of_solid(&mesh, &edges, density) };
    enclosed.or_else(|| mass::of_hull(&convex_hull(&positions, &HullOptions::default()).ok()?.0, density))
}

type Fix = (String, Vec<(NodeId, MassProperties)>);

struct Robot {
    links: Vec<Link>,
    /// For the topmost link of each set that is welded together, all of them.
    welded: Vec<Vec<usize>>,
    visuals: Vec<Vec<Surface>>,
    collisions: Vec<Vec<Surface>>,
    density: f64,
}

impl Robot {
    /// The two shapes of a link, the likelier first. That is its collision shape, which is closed and plain, unless
    /// that is a mere placeholder.
    fn shapes_of(&self, index: usize) -> [&[Surface]; 2] {
        let [collision, visual] = [&self.collisions[index][..], &self.visuals[index][..]];
        if 2.0 * bounds_of(collision).diagonal() < bounds_of(visual).diagonal() {
            [visual, collision]
        } else {
            [collision, visual]
        }
    }

    fn solid(&self, index: usize) -> Option<MassProperties> {
        self.shapes_of(index).into_iter().find_map(|surfaces| solid_of(surfaces, self.density))
    }

    fn moves_without_mass(&self, index: usize) -> bool {
        let link = &self.links[index];
        link.is_moving && link.weld == index && self.welded[index].iter().all(|&it| self.links[it].body.mass.is_none())
    }

    fn implausibility(&self, index: usize, stated: &MassProperties) -> Option<String> {
        let mut first = None;
        for solid in self.shapes_of(index).into_iter().filter_map(|surfaces| solid_of(surfaces, self.density)) {
            let ratio = spread(stated) / spread(&solid);
            if (1.0 / FAR..=FAR).contains(&ratio) {
                return None;
            }
            first.get_or_insert(ratio);
        }
        let ratio = first?;
        if ratio > 1.0 && spread(stated) <= FAR * self.spread_with_massless_neighbours(index) {
            return None;
        }
        let comparison = if ratio > 1.0 { format!("{ratio:.0} times") } else { format!("1/{:.0} of", 1.0 / ratio) };
        Some(format!("its inertia is {comparison} what its shape and its mass give"))
    }

    /// A link often states the inertia of the massless parts that are fixed to it too. This is the spread of the box
    /// around them all, or 0 if there are no such parts.
    fn spread_with_massless_neighbours(&self, index: usize) -> f64 {
        let in_world = |link: usize| {
            let Aabb { min, max } = bounds_of(&self.visuals[link]).union(bounds_of(&self.collisions[link]));
            let corners =
                [min, max].map(|corner| self.links[link].body.pose.transform_point3(corner.as_dvec3()).as_vec3());
            if min.cmple(max).all() { Aabb::around(corners) } else { Aabb::EMPTY }
        };
        let massless = self.welded[self.links[index].weld].iter().filter(|&&it| self.links[it].body.mass.is_none());
        let others = massless.map(|&link| in_world(link)).fold(Aabb::EMPTY, Aabb::union);
        if others.is_empty() { 0.0 } else { others.union(in_world(index)).diagonal().powi(2) / 12.0 }
    }

    /// A new tensor for the `stated` mass. A centre that its author gave, and that lies within the shape, stays too.
    fn recompute(&self, index: usize, stated: &MassProperties) -> Fix {
        let given = DVec3::from(stated.center);
        let (fix, center, tensor) = match self.solid(index) {
            Some(solid) => {
                let bounds = bounds_of(self.shapes_of(index)[0]);
                let is_inside = given.as_vec3().clamp(bounds.min, bounds.max) == given.as_vec3();
                let center = if given != DVec3::ZERO && is_inside { given } else { solid.center.into() };
                let tensor = DMat3::from_cols_array_2d(&solid.inertia) * (stated.mass / solid.mass);
                ("the inertia is recomputed from its shape", center, tensor)
            }
            None => (
                "it has no shape, so it gets the nearest inertia that is possible",
                given,
                self.nearest_possible(stated),
            ),
        };
        (fix.to_owned(), vec![(self.links[index].body.node, mass::stated(stated.mass, center, tensor))])
    }

    /// The tensor whose mass spreads along each principal axis as that of `stated` does, where that is positive.
    fn nearest_possible(&self, stated: &MassProperties) -> DMat3 {
        /// The least spread along an axis, as a share of the largest.
        const THINNEST: f64 = 1e-3;
        let moments = DVec3::from(stated.principal_moments);
        let mut spreads = DVec3::splat(moments.element_sum() / 2.0) - moments;
        if spreads.max_element() <= 0.0 {
            // A point mass becomes a cube of water.
            spreads = DVec3::splat(stated.mass * libm::cbrt(stated.mass / self.density).powi(2) / 12.0);
        }
        spreads = spreads.max(DVec3::splat(THINNEST * spreads.max_element()));
        let axes = DMat3::from_cols_array_2d(&stated.principal_axes);
        axes * DMat3::from_diagonal(DVec3::splat(spreads.element_sum()) - spreads) * axes.transpose()
    }

    /// A mass for a link and for those that are fixed to it.
    fn weigh(&self, index: usize) -> Fix {
        let weighed =
            self.welded[index].iter().filter_map(|&link| Some((self.links[link].body.node, self.solid(link)?)));
        let weighed = Vec::from_iter(weighed);
        if weighed.is_empty() {
            let token = mass::token(self.links.iter().filter_map(|link| Some(link.body.mass?.mass)).sum());
            return (
                format!("it has no shape, so it gets {} kg", short(token.mass)),
                vec![(self.links[index].body.node, token)],
            );
        }
        let total: f64 = weighed.iter().map(|(_, solid)| solid.mass).sum();
        (format!("it gets {} kg, that of its shape at {DEFAULT_DENSITY} kg/m³", short(total)), weighed)
    }
}
