//! Collision shapes in reports and in files.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use mesh_cook::cooked::{Geometry, MassProperties, Shape};
use mesh_cook::physx;
use mesh_core::counted;
use mesh_io::Sink;
use mesh_ops::inspect::dump;
use serde::Serialize;

use crate::report::to_json;

/// A shape as `cook`, `info` and a manifest give it. Centres and axes are in its own coordinates.
#[derive(Serialize)]
pub struct Description<'a> {
    name: &'a str,
    shape: &'static str,
    translation: [f64; 3],
    rotation: [f64; 4],
    materials: Vec<&'a str>,
    pub triangles: usize,
    pub vertices: usize,
    #[serde(flatten)]
    details: Details,
    #[serde(flatten)]
    mass: Mass,
}

#[derive(Serialize)]
struct Mass {
    volume: Option<f64>,
    mass: Option<f64>,
    center_of_mass: Option<[f64; 3]>,
    inertia: Option<[[f64; 3]; 3]>,
    principal_moments: Option<[f64; 3]>,
    principal_axes: Option<[[f64; 3]; 3]>,
}

impl Mass {
    fn of(solid: Option<MassProperties>) -> Self {
        Self {
            volume: solid.map(|it| it.volume),
            mass: solid.map(|it| it.mass),
            center_of_mass: solid.map(|it| it.center),
            inertia: solid.map(|it| it.inertia),
            principal_moments: solid.map(|it| it.principal_moments),
            principal_axes: solid.map(|it| it.principal_axes),
        }
    }

    fn words(&self) -> String {
        match (self.volume, self.mass) {
            (Some(volume), Some(mass)) => format!("volume {}, mass {}", volume as f32, mass as f32),
            (_, Some(mass)) => format!("mass {}", mass as f32),
            _ => "it encloses nothing, so it has no mass".to_owned(),
        }
    }
}

/// A run of hulls that move as one. Its centre and axes are in the coordinates that its translation and rotation give.
#[derive(Serialize)]
pub struct Compound<'a> {
    name: &'a str,
    translation: [f64; 3],
    rotation: [f64; 4],
    /// Their numbers among the shapes.
    shapes: Vec<usize>,
    #[serde(flatten)]
    mass: Mass,
}

impl<'a> Compound<'a> {
    pub fn new(shapes: &'a [Shape], run: Range<usize>) -> Self {
        let solids: Vec<MassProperties> = shapes[run.clone()].iter().filter_map(|shape| shape.mass).collect();
        let Shape { ref name, translation, rotation, .. } = shapes[run.start];
        Self { name, translation, rotation, shapes: run.collect(), mass: Mass::of(mesh_cook::combined_mass(&solids)) }
    }

    /// Each run of several hulls with one name and place.
    fn all(shapes: &'a [Shape]) -> Vec<Self> {
        let owner = |shape: &'a Shape| {
            matches!(shape.geometry, Geometry::Convex(_)).then_some((
                &shape.name[..],
                shape.translation,
                shape.rotation,
            ))
        };
        let owners: Vec<_> = shapes.iter().map(owner).collect();
        let runs = owners.chunk_by(|a, b| a.is_some() && a == b).scan(0, |end, run| {
            *end += run.len();
            Some(*end - run.len()..*end)
        });
        runs.filter(|run| run.len() > 1).map(|run| Self::new(shapes, run)).collect()
    }

    pub fn line(&self) -> String {
        format!("compound '{}': {}; {}", self.name, counted(self.shapes.len(), "hull"), self.mass.words())
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Details {
    Mesh { index_bits: usize },
    Hull { polygons: usize },
    Box { half_extents: [f32; 3] },
    Sphere { radius: f32 },
    Capsule { radius: f32, half_height: f32 },
    Cloth { constraints: usize, groups: usize, pins: usize },
}

impl<'a> From<&'a Shape<'_>> for Description<'a> {
    fn from(shape: &'a Shape) -> Self {
        let mut mass = Mass::of(shape.mass);
        let (triangles, vertices, details) = match shape.geometry {
            Geometry::TriangleMesh(ref it) => {
                (it.triangles.count(), it.vertices.len(), Details::Mesh { index_bits: 8 * it.triangles.index_size() })
            }
            Geometry::Convex(ref it) => {
                (it.triangles().count(), it.vertices.len(), Details::Hull { polygons: it.polygons.len() })
            }
            Geometry::Box { half_extents } => (0, 0, Details::Box { half_extents }),
            Geometry::Sphere { radius } => (0, 0, Details::Sphere { radius }),
            Geometry::Capsule { radius, half_height } => (0, 0, Details::Capsule { radius, half_height }),
            Geometry::Cloth(ref it) => {
                mass.mass = Some(it.masses.iter().map(|&mass| f64::from(mass)).sum());
                (
                    it.triangles.len(),
                    it.particles.len(),
                    Details::Cloth { constraints: it.constraints.len(), groups: it.groups.len(), pins: it.pins.len() },
                )
            }
        };
        Self {
            name: &shape.name,
            shape: shape.geometry.kind(),
            translation: shape.translation,
            rotation: shape.rotation,
            materials: shape.materials.iter().map(|name| &name[..]).collect(),
            triangles,
            vertices,
            details,
            mass,
        }
    }
}

impl Description<'_> {
    pub fn line(&self) -> String {
        let vertices = counted(self.vertices, "vertex");
        let size = match self.details {
            Details::Mesh { .. } => {
                format!("{}, {vertices}", counted(self.triangles, "triangle"))
            }
            Details::Hull { polygons } => format!("{vertices}, {}", counted(polygons, "polygon")),
            Details::Box { half_extents: [x, y, z] } => format!("half extents {x},{y},{z}"),
            Details::Sphere { radius } => format!("radius {radius}"),
            Details::Capsule { radius, half_height } => format!("radius {radius}, half height {half_height}"),
            Details::Cloth { constraints, groups, pins } => {
                format!(
                    "{}, {pins} pinned, {} in {}",
                    counted(self.vertices, "particle"),
                    counted(constraints, "constraint"),
                    counted(groups, "group")
                )
            }
        };
        format!("{} '{}': {size}; {}", self.shape, self.name, self.mass.words())
    }
}

/// The shapes of an input, as `info` gives them.
#[derive(Default)]
pub struct Listing {
    pub shapes: Vec<serde_json::Value>,
    pub compounds: Vec<serde_json::Value>,
    pub lines: Vec<String>,
    /// As `dump` and `diff` take them.
    pub properties: Vec<dump::Shape>,
}

fn properties(shape: &Shape) -> dump::Shape {
    let count = |count: usize| vec![count as f64];
    let mut properties = match shape.geometry {
        Geometry::Convex(ref hull) => vec![("polygons", count(hull.polygons.len()))],
        Geometry::Box { half_extents } => vec![("half-extents", half_extents.map(f64::from).into())],
        Geometry::Sphere { radius } => vec![("radius", vec![radius.into()])],
        Geometry::Capsule { radius, half_height } => {
            vec![("radius", vec![radius.into()]), ("half-height", vec![half_height.into()])]
        }
        Geometry::Cloth(ref cloth) => vec![
            ("constraints", count(cloth.constraints.len())),
            ("rest-length", vec![cloth.constraints.iter().map(|it| f64::from(it.rest_length)).sum()]),
            ("groups", count(cloth.groups.len())),
            ("pins", count(cloth.pins.len())),
        ],
        _ => Vec::new(),
    };
    let Mass { volume, mass, center_of_mass, inertia, .. } = Description::from(shape).mass;
    properties.extend(volume.map(|volume| ("volume", vec![volume])));
    properties.extend(mass.map(|mass| ("mass", vec![mass])));
    properties.extend(center_of_mass.map(|center| ("center-of-mass", center.into())));
    properties.extend(inertia.map(|inertia| ("inertia", inertia.concat())));
    dump::Shape { kind: shape.geometry.kind(), name: shape.name.to_string(), properties }
}

impl Listing {
    pub fn of(shapes: &[Shape]) -> serde_json::Result<Self> {
        let (described, compounds) = (shapes.iter().map(Description::from).collect::<Vec<_>>(), Compound::all(shapes));
        let lines = described.iter().map(Description::line).chain(compounds.iter().map(Compound::line)).collect();
        let properties = shapes.iter().map(properties).collect();
        Ok(Self { shapes: to_json(&described)?, compounds: to_json(&compounds)?, lines, properties })
    }
}

#[derive(Serialize)]
struct Manifest<'a> {
    shapes: Vec<Listed<'a>>,
    compounds: Vec<Compound<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    file: String,
    #[serde(flatten)]
    description: Description<'a>,
}

/// One shape goes to the main file, and several to a numbered file each. A manifest says what a stream cannot.
pub fn write_physx(shapes: &[Shape], release: physx::Release, sink: &mut dyn Sink) -> Result<()> {
    let (stem, mut listed) = (sink.location().map(|(_, stem)| stem.to_owned()), Vec::new());
    let compounds = Compound::all(shapes);
    let shapes: Vec<Shape> = shapes.iter().map(physx::centered).collect();
    for (number, shape) in shapes.iter().enumerate() {
        let (bytes, is_alone) = (physx::write(shape, release)?, shapes.len() == 1);
        let suffix = if is_alone { "physx".to_owned() } else { format!("{number}.physx") };
        if is_alone { sink.main() } else { sink.part(&suffix) }?.write_all(&bytes)?;
        listed.push(Listed {
            file: format!("{}.{suffix}", stem.as_deref().unwrap_or_default()),
            description: shape.into(),
        });
    }
    if shapes.len() > 1 || shapes.iter().any(|shape| shape.is_moved() || (shape.materials.len() > 1 && stem.is_some()))
    {
        let text = serde_json::to_string_pretty(&Manifest { shapes: listed, compounds })? + "\n";
        sink.part("json")?.write_all(text.as_bytes())?;
    }
    Ok(())
}

pub fn write_mujoco(shapes: &[Shape], sink: &mut dyn Sink) -> Result<()> {
    let model = mesh_cook::to_mujoco(shapes, sink.location().map_or("model", |(_, stem)| stem))?;
    model.pieces.iter().try_for_each(|(suffix, text)| sink.part(suffix)?.write_all(text.as_bytes()))?;
    Ok(sink.main()?.write_all(model.xml.as_bytes())?)
}

/// The files that an earlier [`write_physx`] to `main` left. A loader would take them for part of the new output.
pub fn earlier_physx_files(main: &Path) -> Vec<PathBuf> {
    let stem = main.file_stem().unwrap_or_default().to_string_lossy();
    let beside = |suffix: &str| main.with_file_name(format!("{stem}.{suffix}"));
    let mut files = vec![main.to_owned()];
    if let Some(count) = listed_streams(&beside("json"), &stem) {
        files.push(beside("json"));
        files.extend((0..count).filter(|_| count > 1).map(|number| beside(&format!("{number}.physx"))));
    }
    files.retain(|file| file.is_file());
    files
}

/// The file that has the name of the manifest of `main`, if it is something else, such as an asset's own metadata.
pub fn foreign_manifest(main: &Path) -> Option<PathBuf> {
    let stem = main.file_stem()?.to_string_lossy();
    let file = main.with_file_name(format!("{stem}.json"));
    (file.is_file() && listed_streams(&file, &stem).is_none()).then_some(file)
}

/// The hulls that the model at `main` names, if [`write_mujoco`] wrote it.
pub fn earlier_mujoco_files(main: &Path) -> Vec<PathBuf> {
    let stem = main.file_stem().unwrap_or_default().to_string_lossy();
    let xml = main.is_file().then(|| std::fs::read_to_string(main).ok()).flatten().unwrap_or_default();
    let files = mesh_cook::mujoco_pieces(&xml, &stem).map(|suffix| main.with_file_name(format!("{stem}.{suffix}")));
    files.filter(|file| file.is_file()).collect()
}

/// How many streams the file at `path` lists, if it is a manifest as [`write_physx`] writes it.
fn listed_streams(path: &Path, stem: &str) -> Option<usize> {
    let text = path.is_file().then(|| std::fs::read(path).ok())??;
    let manifest: serde_json::Value = serde_json::from_slice(&text).ok()?;
    let shapes = manifest["shapes"].as_array().filter(|shapes| !shapes.is_empty())?;
    let name = |number| if shapes.len() == 1 { format!("{stem}.physx") } else { format!("{stem}.{number}.physx") };
    shapes.iter().enumerate().all(|(number, shape)| shape["file"] == name(number)).then_some(shapes.len())
}
