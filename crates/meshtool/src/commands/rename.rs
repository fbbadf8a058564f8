//! `meshtool rename`

use mesh_core::counted;
use mesh_ops::scene::rename::{Kind, Rule};
use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes};

pub const ENTRY: Entry = Entry::of::<Rename>(
    "rename",
    Writes::Always,
    "Rename surfaces, nodes, bones, animations, morph targets, materials or attributes, and sort by name",
    "meshtool rename hero.glb --bone 'mixamorig:*=*' --animation 0=walk --sort --in-place",
);

const ACTIONS: [&str; 8] = ["surface", "node", "bone", "animation", "morph", "material", "attribute", "sort"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").args(ACTIONS).required(true).multiple(true))]
struct Rename {
    /// Rename surfaces. OLD is a name, a glob or an index; a * in NEW stands for what the * in OLD matched (repeatable)
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    surface: Vec<(String, String)>,
    /// Rename nodes, as --surface does
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    node: Vec<(String, String)>,
    /// Rename bones, as --surface does
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    bone: Vec<(String, String)>,
    /// Rename animations, as --surface does
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    animation: Vec<(String, String)>,
    /// Rename morph targets, as --surface does
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    morph: Vec<(String, String)>,
    /// Rename materials, as --surface does
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    material: Vec<(String, String)>,
    /// Rename custom vertex attributes, as --surface does
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    attribute: Vec<(String, String)>,
    /// Afterwards, sort surfaces and animations by name
    #[arg(long)]
    sort: bool,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (old, new) = text.rsplit_once('=').filter(|(_, new)| !new.is_empty()).ok_or("it is OLD=NEW")?;
    Ok((old.to_owned(), new.to_owned()))
}

impl Command for Rename {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let kinds = [
            (Kind::Surface, &self.surface),
            (Kind::Node, &self.node),
            (Kind::Bone, &self.bone),
            (Kind::Clip, &self.animation),
            (Kind::Morph, &self.morph),
            (Kind::Material, &self.material),
            (Kind::Attribute, &self.attribute),
        ];
        let mut step = steps::Rename { rules: Vec::new(), sort: self.sort };
        for (kind, pairs) in kinds {
            for (pattern, name) in pairs.iter().cloned() {
                step.rules.push(Rule { kind, pattern, name });
            }
        }
        let only_sorts = step.rules.is_empty();
        let describe = move |report: &steps::RenameReport| {
            let changed = format!("changed {}", counted(report.renamed.len(), "name"));
            [vec![if only_sorts { "sorted by name".to_owned() } else { changed }], report.unchanged.clone()].concat()
        };
        Ok(Stage::described(step, describe).into())
    }
}
