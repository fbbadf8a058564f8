use mesh_core::counted;
use mesh_ops::scene::rename::{self, Kind, Renamed, Rule};

use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Rename>(
    "rename",
    Writes::Always,
    "Rename surfaces, nodes, bones, clips, morph targets, materials or attributes, and sort by name",
    "meshtool rename hero.glb --bone 'mixamorig:*=*' --animation 0=walk --sort --in-place",
);

const ACTIONS: [&str; 8] = ["surface", "node", "bone", "animation", "morph", "material", "attribute", "sort"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").args(ACTIONS).required(true).multiple(true))]
struct Rename {
    /// OLD is a name, a glob or a number; a * in NEW stands for what the * in OLD matched (all repeatable)
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    surface: Vec<(String, String)>,
    /// The same for nodes
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    node: Vec<(String, String)>,
    /// The same for bones
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    bone: Vec<(String, String)>,
    /// The same for clips
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    animation: Vec<(String, String)>,
    /// The same for morph targets
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    morph: Vec<(String, String)>,
    /// The same for materials
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    material: Vec<(String, String)>,
    /// The same for custom attributes
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    attribute: Vec<(String, String)>,
    /// Then order surfaces and clips by name
    #[arg(long)]
    sort: bool,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (old, new) = text.rsplit_once('=').filter(|(_, new)| !new.is_empty()).ok_or("it is OLD=NEW")?;
    Ok((old.to_owned(), new.to_owned()))
}

#[derive(serde::Serialize)]
struct Report {
    renamed: Vec<Renamed>,
}

impl Operation for Rename {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let kinds = [
            (Kind::Surface, &self.surface),
            (Kind::Node, &self.node),
            (Kind::Bone, &self.bone),
            (Kind::Clip, &self.animation),
            (Kind::Morph, &self.morph),
            (Kind::Material, &self.material),
            (Kind::Attribute, &self.attribute),
        ];
        let rules = kinds
            .into_iter()
            .flat_map(|(kind, pairs)| pairs.iter().cloned().map(move |(pattern, name)| Rule { kind, pattern, name }));
        let has_nodes = job.capabilities().is_some_and(|format| format.hierarchy);
        let renamed = rename::rename(&mut job.scene, &rules.collect::<Vec<_>>(), has_nodes, job.warnings)?;
        if self.sort {
            rename::sort(&mut job.scene, false);
            job.sorts = true;
            job.warn_of_stale_numbers();
        }
        let line = format!("changed {}", counted(renamed.len(), "name"));
        Summary::new(&Report { renamed }, [line])
    }
}
