//! Finds which closed volumes, such as rooms, each object of a scene reaches into.
//!
//! A triangle is cut by the planes of the walls near it, until no piece crosses a wall. One point of each piece then
//! tells which side it is on, by the parity of a ray. Sectors may be concave, and may face either way.

use glam::{DVec3, Vec3};
use mesh_core::{Aabb, NodeId, Scene, Surface, Topology};
use mesh_geom::bvh::Bvh;
use mesh_geom::dedup::{first_equal_positions, look_up};
use mesh_geom::distance_squared_to_triangle;
use mesh_geom::parallel::Jobs;
use rayon::prelude::*;

use crate::posed::{self, Placed, Space};
use crate::{Error, Result, Selection};

/// What lies this near a wall, as a share of the sector's largest coordinate, lies on it.
const ON_WALL: f64 = 1e-6;

const WALLS_PER_LEAF: usize = 4;

/// One appearance of a mesh, and where it is.
#[derive(Debug, PartialEq, serde::Serialize)]
pub struct Object {
    /// The name; empty if it has none.
    pub name: String,
    /// The node that shows it, if any does.
    pub node: Option<NodeId>,
    /// The sectors that some part of it is inside.
    pub sectors: Vec<String>,
    /// The other sectors whose walls it lies against.
    pub touches: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Outside,
    Touches,
    Inside,
}

struct Sector {
    name: String,
    walls: Vec<[Vec3; 3]>,
    tree: Bvh,
    tolerance: f64,
}

/// The closed volumes of a scene.
pub struct Sectors {
    sectors: Vec<Sector>,
    /// The point of the world that the walls are measured from.
    origin: DVec3,
}

fn in_world(scene: &Scene, selection: &Selection, origin: DVec3) -> Result<Vec<Placed>> {
    let mut placed = posed::surfaces(&scene.measured_from(origin), selection, Space::World)?;
    for it in &mut placed {
        // Measuring from elsewhere gives a node to a mesh that had none.
        it.node = it.node.filter(|node| node.index() < scene.nodes.len());
    }
    Ok(placed)
}

fn name_of(scene: &Scene, placed: &Placed) -> String {
    let node = placed.node.map(|node| &scene.nodes[node].name).filter(|name| !name.is_empty());
    node.unwrap_or(&placed.surface.name).clone()
}

fn walls_of<'a>(placed: impl IntoIterator<Item = &'a Placed>) -> Vec<[Vec3; 3]> {
    let of = |it: &'a Surface| it.triangles().iter().map(|corners| corners.map(|at| it.positions[at as usize]));
    placed.into_iter().flat_map(|placed| of(&placed.surface)).collect()
}

/// Whether an even number of triangles meets at every edge.
fn is_closed(walls: &[[Vec3; 3]]) -> bool {
    let points = first_equal_positions(walls.as_flattened());
    let sides = points.as_chunks().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut edges: Vec<[u32; 2]> = sides.filter(|[a, b]| a != b).map(|[a, b]| [a.min(b), a.max(b)]).collect();
    edges.par_sort_unstable();
    edges.chunk_by(|a, b| a == b).all(|uses| uses.len() % 2 == 0)
}

impl Sectors {
    /// Each appearance of a mesh is a sector. Those that are open count as one with the open ones of the same parent.
    pub fn of(scene: &Scene) -> Result<Self> {
        let origin = scene.far_origin();
        let parents = scene.parents();
        let placed = in_world(scene, &Selection::ALL, origin)?;
        let mut volumes = Vec::new();
        let mut shared = foldhash::HashMap::default();
        for surfaces in placed.chunk_by(|a, b| a.placement == b.placement) {
            let walls = walls_of(surfaces);
            let name = name_of(scene, &surfaces[0]);
            let node = match surfaces[0].node {
                Some(node) if !is_closed(&walls) => node,
                _ => {
                    volumes.push((name, walls));
                    continue;
                }
            };
            let owner = if scene.nodes[node].children.is_empty() { parents[node].unwrap_or(node) } else { node };
            let at = *shared.entry(owner).or_insert_with(|| {
                let has_parts = owner != node && !scene.nodes[owner].name.is_empty();
                volumes.push((if has_parts { scene.nodes[owner].name.clone() } else { name }, Vec::new()));
                volumes.len() - 1
            });
            volumes[at].1.extend(walls);
        }
        volumes.retain(|(_, walls)| !walls.is_empty());
        if volumes.is_empty() {
            return Err(Error::no_geometry());
        }
        if let Some((name, _)) = volumes.iter().find(|(_, walls)| !is_closed(walls)) {
            return Err(Error::refused(format!(
                "sector '{name}' is not closed, so it has no inside; `weld` may close it"
            )));
        }
        Ok(Self { sectors: volumes.into_iter().par_map(|(name, walls)| Sector::new(name, walls)).collect(), origin })
    }

    /// Where each appearance of the chosen surfaces is.
    pub fn locate(&self, scene: &Scene, selection: &Selection) -> Result<Vec<Object>> {
        let placed = in_world(scene, selection, self.origin)?;
        let locate = |surfaces: &[Placed]| {
            let bounds = surfaces.iter().map(|it| Aabb::of(&it.surface.positions)).fold(Aabb::EMPTY, Aabb::union);
            let reach = |sector: &Sector| {
                if !overlap(&bounds, &sector.padded(sector.tree.nodes[0].bounds)) {
                    return Reach::Outside;
                }
                surfaces.iter().map(|it| sector.reach_of_surface(&it.surface)).max().unwrap_or(Reach::Outside)
            };
            let reaches: Vec<Reach> = self.sectors.iter().map(reach).collect();
            let names = |wanted: Reach| {
                let sectors = self.sectors.iter().zip(&reaches).filter(|(_, reach)| **reach == wanted);
                sectors.map(|(sector, _)| sector.name.clone()).collect()
            };
            let name = name_of(scene, &surfaces[0]);
            let node = surfaces[0].node;
            Object { name, node, sectors: names(Reach::Inside), touches: names(Reach::Touches) }
        };
        Ok(placed.chunk_by(|a, b| a.placement == b.placement).par_map(locate).collect())
    }
}

fn overlap(a: &Aabb, b: &Aabb) -> bool {
    a.min.cmple(b.max).all() && b.min.cmple(a.max).all()
}

impl Sector {
    fn new(name: String, walls: Vec<[Vec3; 3]>) -> Self {
        let tree = Bvh::build(walls.len(), WALLS_PER_LEAF, |wall| Aabb::around(walls[wall]));
        let Aabb { min, max } = tree.nodes[0].bounds;
        Self { name, walls, tree, tolerance: ON_WALL * f64::from(min.abs().max(max.abs()).max_element()) }
    }

    fn padded(&self, bounds: Aabb) -> Aabb {
        Aabb { min: bounds.min - self.tolerance as f32, max: bounds.max + self.tolerance as f32 }
    }

    fn reach_of_surface(&self, surface: &Surface) -> Reach {
        let mut most = Reach::Outside;
        for element in surface.position_indices.chunks_exact(surface.topology.corners()) {
            let corners = element.iter().map(|&at| surface.positions[at as usize]);
            if !overlap(&self.padded(Aabb::around(corners)), &self.tree.nodes[0].bounds) {
                continue;
            }
            let corners: Vec<DVec3> = look_up(&surface.positions, element).into_iter().map(Vec3::as_dvec3).collect();
            let faces = match surface.topology {
                Topology::Tetrahedra => (0..4).map(|apex| [&corners[..apex], &corners[apex + 1..]].concat()).collect(),
                _ => vec![corners],
            };
            most = faces.into_iter().map(|face| self.reach_of_polygon(face)).fold(most, Reach::max);
            if most == Reach::Inside {
                break;
            }
        }
        most
    }

    /// `polygon` is convex, or a line or a point.
    fn reach_of_polygon(&self, polygon: Vec<DVec3>) -> Reach {
        let mut pieces = vec![polygon];
        let mut most = Reach::Outside;
        while let Some(piece) = pieces.pop() {
            let bounds = self.padded(Aabb::around(piece.iter().map(|corner| corner.as_vec3())));
            let mut halves = None;
            let mut is_near_wall = false;
            self.tree.visit(
                |node| overlap(node, &bounds),
                |wall| {
                    if halves.is_none() && overlap(&Aabb::around(self.walls[wall]), &bounds) {
                        halves = self.cut(&piece, self.walls[wall]);
                        is_near_wall = true;
                    }
                },
            );
            if let Some(halves) = halves {
                pieces.extend(halves);
                continue;
            }
            let middle = piece.iter().sum::<DVec3>() / piece.len() as f64;
            if !(is_near_wall && self.is_on_wall(middle)) && self.contains(middle) {
                return Reach::Inside;
            }
            if is_near_wall && piece.iter().chain([&middle]).any(|&point| self.is_on_wall(point)) {
                most = Reach::Touches;
            }
        }
        most
    }

    /// The parts of `piece` on either side of the wall's plane, if it has both.
    fn cut(&self, piece: &[DVec3], wall: [Vec3; 3]) -> Option<[Vec<DVec3>; 2]> {
        let [a, b, c] = wall.map(Vec3::as_dvec3);
        let normal = (b - a).cross(c - a).try_normalize()?;
        let height = |point: DVec3| Some((point - a).dot(normal)).filter(|it| it.abs() > self.tolerance).unwrap_or(0.0);
        if !(piece.iter().any(|&it| height(it) > 0.0) && piece.iter().any(|&it| height(it) < 0.0)) {
            return None;
        }
        let mut halves = [Vec::new(), Vec::new()];
        for (&from, &to) in piece.iter().zip(piece.iter().cycle().skip(1)) {
            let start = height(from);
            let end = height(to);
            for (half, side) in halves.iter_mut().zip([1.0, -1.0]) {
                if start * side >= 0.0 {
                    half.push(from);
                }
                if start * end < 0.0 {
                    half.push(from.lerp(to, start / (start - end)));
                }
            }
        }
        Some(halves)
    }

    fn is_on_wall(&self, point: DVec3) -> bool {
        let point = point.as_vec3();
        let enough = self.tolerance * self.tolerance;
        self.tree.nearest(point, enough, |wall| distance_squared_to_triangle(point, self.walls[wall])).1 <= enough
    }

    /// Counts the walls along +X. A ray through an edge counts for exactly one of its sides.
    fn contains(&self, point: DVec3) -> bool {
        let start = point.as_vec3();
        let ray = self.padded(Aabb { min: start, max: start.with_x(f32::MAX) });
        let mut inside = false;
        self.tree.visit(
            |node| overlap(node, &ray),
            |wall| {
                let [a, b, c] = self.walls[wall].map(|corner| corner.as_dvec3() - point);
                let side = |from: DVec3, to: DVec3| {
                    let ties = [from.y * to.z - from.z * to.y, from.z - to.z, to.y - from.y];
                    ties.into_iter().find(|&it| it != 0.0).map_or(0.0, f64::signum)
                };
                let facing = side(a, b);
                inside ^=
                    facing != 0.0 && side(b, c) == facing && side(c, a) == facing && a.dot(b.cross(c)) * facing > 0.0;
            },
        );
        inside
    }
}
