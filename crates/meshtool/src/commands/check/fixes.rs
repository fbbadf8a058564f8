//! Spells the fix for a finding as a command line for a POSIX shell.

use std::collections::HashMap;
use std::path::Path;

use mesh_core::Scene;
use mesh_ops::inspect::check::{Finding, Remedy};
use mesh_pipeline::Context;
use mesh_pipeline::files::PathText;

use crate::text::terminal::printable;

pub struct Fixes<'a> {
    scene: &'a Scene,
    context: &'a Context<'a>,
    /// For each surface, the value of `--surface` that chooses it alone; `None` if there is none, or it is the only one.
    selectors: Vec<Option<String>>,
    has_lightmap_set: bool,
}

impl<'a> Fixes<'a> {
    pub fn new(scene: &'a Scene, context: &'a Context) -> Self {
        let mut uses = HashMap::<&str, usize>::new();
        for surface in scene.surfaces() {
            *uses.entry(&surface.name).or_default() += 1;
        }
        let count: usize = uses.values().sum();
        let selector = |(number, name): (usize, &String)| {
            let is_plain = !name.is_empty() && !name.starts_with('-') && printable(name) == *name;
            if count == 1 {
                None
            } else if is_plain && uses[&name[..]] == 1 {
                Some(name.clone())
            } else {
                // A name wins over a number.
                Some(number.to_string()).filter(|number| !uses.contains_key(&number[..]))
            }
        };
        let selectors = scene.surfaces().map(|surface| &surface.name).enumerate().map(selector).collect();
        Self {
            scene,
            context,
            selectors,
            has_lightmap_set: scene.surfaces().any(|surface| surface.uv_set(1).is_some()),
        }
    }

    pub fn command(&self, finding: &Finding) -> Option<String> {
        let remedy = finding.remedy?;
        let format = self.context.source_format.capabilities(self.scene, &self.context.output.write);
        let selector = finding.surface.and_then(|surface| self.selectors[surface].as_deref());
        let words = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let of_surface = |text: &str| {
            [words(text), selector.map_or(Vec::new(), |it| vec!["--surface".to_owned(), it.to_owned()])].concat()
        };
        let tangents = |set: usize| {
            of_surface(&if set == 0 { "gen-tangents".into() } else { format!("gen-tangents --uv-set {set}") })
        };
        let normals = || of_surface("gen-normals --angle 60");
        let mut command = match remedy {
            Remedy::Weld => words("weld"),
            Remedy::Repair => words("repair"),
            Remedy::CloseCracks(weld) => words(&format!("repair --weld {weld:?}")),
            Remedy::TurnSolids => words("repair --orient solids"),
            Remedy::MakeSolid => words("repair --solid"),
            Remedy::GenNormals { tangents: None } => normals(),
            Remedy::GenNormals { tangents: Some(set) } => {
                vec!["run".into(), "--step".into(), join(&normals())?, "--step".into(), join(&tangents(set))?]
            }
            Remedy::GenTangents(set) => tangents(set),
            Remedy::NormalizeWeights => words("skin --normalize"),
            // The surfaces of a mesh are best lit from one page.
            Remedy::GenUv(1) if !self.has_lightmap_set => words("gen-uv --uv-set 1"),
            Remedy::GenUv(set) => of_surface(&format!("gen-uv --uv-set {set}")),
            Remedy::Simplify(ratio) => words(&format!("simplify --ratio {ratio}")),
            Remedy::SplitSkin(bones) => words(&format!("skin --max-bones {bones}")),
            Remedy::LimitInfluences(bones) => words(&format!("skin --max-influences {bones}")),
            Remedy::Scale(factor) => words(&format!("transform --scale {factor}")),
            Remedy::ShrinkImages(side) => words(&format!("textures --max-texture {side} --images keep")),
            Remedy::Pack => words("pack"),
            Remedy::Prune => words("prune"),
            Remedy::Join => words("join"),
            Remedy::Bake => words("simplify --ratio 1 --bake"),
        };
        let holds_result = format.is_some_and(|format| match remedy {
            Remedy::GenUv(set) => set < format.uv_sets,
            Remedy::SplitSkin(_) | Remedy::Join => format.hierarchy,
            // These make a file to ship, which is no source.
            Remedy::Pack | Remedy::Bake | Remedy::ShrinkImages(_) => false,
            _ => true,
        });
        command.insert(1, argument(&self.context.task.input.path)?);
        command.extend(self.input_flags()?);
        command.extend(self.destination(holds_result)?);
        Some(format!("meshtool {}", join(&command)?))
    }

    /// The flags that let the command read the input as this run did.
    fn input_flags(&self) -> Option<Vec<String>> {
        let flags = self.context.input;
        let input = &self.context.task.input;
        let mut words: Vec<String> = flags.format.iter().flat_map(|it| ["--from".into(), it.name().into()]).collect();
        if flags.read.recenter {
            words.push("--recenter".to_owned());
        }
        if let Some(space) = flags.read.color_space {
            words.extend(["--colors-in".to_owned(), format!("{space:?}").to_lowercase()]);
        }
        // A file that was found in a folder may refer to anything in that.
        let own_folder = input.path.with_file_name(".").canonicalize().ok()?;
        let is_needed = |root: &&std::path::PathBuf| root.canonicalize().is_ok_and(|root| root != own_folder);
        for root in input.found_in.iter().filter(is_needed).chain(&flags.asset_roots) {
            words.extend(["--asset-root".to_owned(), argument(root)?]);
        }
        Some(words)
    }

    fn destination(&self, holds_result: bool) -> Option<Vec<String>> {
        let input = &self.context.task.input;
        Some(match input.is_standard_input() {
            true => vec!["-o".into(), "mended.glb".into()],
            false if holds_result && self.context.source_format.is_writable() => vec!["--in-place".into()],
            false => vec!["-o".into(), argument(&input.path.with_extension("mended.glb"))?],
        })
    }
}

/// A path that is taken for neither a flag nor a list; `None` if it is not text.
fn argument(path: &Path) -> Option<String> {
    let text = path.to_str().map(|_| path.shown())?;
    Some(if text.starts_with(['-', '@']) && text != "-" { format!("./{text}") } else { text.into_owned() })
}

fn join(words: &[String]) -> Option<String> {
    shlex::try_join(words.iter().map(String::as_str)).ok()
}
