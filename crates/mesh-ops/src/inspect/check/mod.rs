//! A linter for meshes. It changes nothing, and checks each mesh once, however many instances it
//! has.
//!
//! Triangles are connected by equal positions, so a seam in UVs, normals or materials is not a
//! hole. Topology is checked as [`repair`](crate::geometry::repair) would leave it, so each problem
//! is reported once, under its cause: the crack at a T-junction is not also three open edges.

mod assets;
mod attributes;
mod budgets;
mod collector;
mod exposure;
mod finding;
mod masses;
mod rule;
mod solids;
mod topology;
mod uv_overlap;
mod world;

use mesh_core::{Material, Scene};
use mesh_geom::parallel::Jobs;

use crate::geometry::mesh_groups;
use crate::{Selection, length};
pub use budgets::Budgets;
use collector::Collector;
pub use finding::{Element, Finding, Remedy};
pub use rule::{Profile, Rule};
use world::World;

/// What to look for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The rules to apply. By default, all.
    pub rules: Vec<Rule>,
    /// The rules that report all that they find. The others leave out what neither a viewer nor an importer shows.
    pub thorough: Vec<Rule>,
    /// The surfaces to report on. Other surfaces still close their edges, and budgets apply to the
    /// whole scene.
    pub surfaces: Selection,
    /// How many findings to keep for each rule. The rest are only counted.
    pub max_findings: usize,
    /// The UV set that must not overlap. By default it is set 1 if a surface has it and otherwise
    /// set 0, and a set that tiles is skipped.
    pub uv_set: Option<usize>,
    /// Whether a surface with a normal map must have tangents.
    pub expects_tangents: bool,
    /// Whether engines use the values as they are, as those of glTF. Importers of other formats normalise them.
    pub expects_unit_values: bool,
    /// Whether each surface must have UVs within the unit square, for a lightmap.
    pub expects_lightmap_uvs: bool,
    /// How much the scene may hold.
    pub budgets: Budgets,
    /// The bytes of the scene's files, if they are known.
    pub bytes: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self { rules: Rule::ALL.to_vec(), thorough: Rule::ALL.to_vec(), ..Self::for_profiles(&[]) }
    }
}

impl Options {
    /// The rules of [`Profile::Render`], with those that `profiles` add.
    pub fn for_profiles(profiles: &[Profile]) -> Self {
        let rules_where = |test: &dyn Fn(&Profile) -> bool| {
            Rule::ALL.iter().copied().filter(|rule| rule.profiles().iter().any(test)).collect()
        };
        Self {
            rules: rules_where(&|profile| *profile == Profile::Render || profiles.contains(profile)),
            thorough: rules_where(&|profile| *profile != Profile::Render && profiles.contains(profile)),
            surfaces: Selection::ALL,
            max_findings: 100,
            uv_set: None,
            expects_tangents: true,
            expects_unit_values: true,
            expects_lightmap_uvs: profiles.contains(&Profile::Lightmap),
            budgets: Budgets::default(),
            bytes: None,
        }
    }

    /// Turns `rule` on, to report all that it finds.
    pub fn add_rule(&mut self, rule: Rule) {
        self.rules.push(rule);
        self.thorough.push(rule);
    }
}

/// What was found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Each rule that found something, in the order of [`Rule::ALL`], with the number of all its findings.
    pub counts: Vec<(Rule, usize)>,
    /// The first findings of each rule, in the same order and then by surface.
    pub findings: Vec<Finding>,
    /// Each budget that was broken, with the value that is farthest beyond it.
    pub amounts: Vec<(Rule, f64)>,
}

/// What every rule works with.
struct Context<'a> {
    scene: &'a Scene,
    options: &'a Options,
    world: World<'a>,
    /// For each mesh, the largest scale factor from its space to world space.
    scales: Vec<f64>,
}

impl Context<'_> {
    /// The material of the surface with this index.
    fn material(&self, surface: usize) -> Option<&Material> {
        self.world.surface(surface).material.map(|material| &self.scene.materials[material])
    }
}

/// Applies the rules to `scene`.
pub fn check(scene: &Scene, options: &Options) -> Report {
    let context = &Context { scene, options, world: World::of(scene), scales: length::mesh_scales(scene) };
    let mut found = Collector::new(options);
    let checks_solids = solids::RULES.into_iter().any(|rule| found.wants(rule));
    let needs_groups = checks_solids
        || topology::RULES.into_iter().chain([Rule::Normals, Rule::Tangents]).any(|rule| found.wants(rule));
    let frames = if needs_groups { mesh_groups::frames(scene, &options.surfaces, &|_| 0.0) } else { Vec::new() };
    if checks_solids {
        solids::check(context, &frames, &mut found);
    }
    let mut backward = vec![Vec::new(); scene.surfaces().count()];
    for (of_frame, places) in frames.into_iter().par_map(|frame| topology::check(context, &frame)) {
        found.absorb(of_frame);
        for place in places {
            backward[place.surface].push(place.triangle);
        }
    }

    let of_surface = |number: usize| {
        let mut found = Collector::new(options);
        attributes::check(context, number, &backward[number], &mut found);
        uv_overlap::check(context, number, &mut found);
        found
    };
    let chosen: Vec<usize> = options.surfaces.numbers(backward.len()).collect();
    for surface_findings in chosen.into_iter().par_map(of_surface) {
        found.absorb(surface_findings);
    }
    assets::check(context, &mut found);
    masses::check(context, &mut found);
    budgets::check(context, &mut found);
    found.finish()
}
