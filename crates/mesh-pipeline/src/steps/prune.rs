//! The steps that leave a scene with fewer objects.

use mesh_ops::scene::{join, prune};

use crate::{Asset, Context, Result, Step};

/// Removes the objects that nothing uses, and lists equal ones only once.
#[derive(Clone, Debug, Default)]
pub struct Prune {
    /// What counts as unused.
    pub options: prune::Options,
}

impl Step for Prune {
    const NAME: &'static str = "prune";
    type Report = prune::Report;

    fn apply(&self, asset: &mut Asset, _: &mut Context) -> Result<Self::Report> {
        let before = asset.scene.clone();
        let report = prune::prune(&mut asset.scene, &self.options);
        mesh_io::prune_metadata(&mut asset.scene, &before);
        Ok(report)
    }
}

/// Joins the meshes that never move against each other, and makes instances of repeated ones.
#[derive(Clone, Debug, Default)]
pub struct Join {
    /// How to do it.
    pub options: join::Options,
}

impl Step for Join {
    const NAME: &'static str = "join";
    type Report = join::Report;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report> {
        let before = asset.scene.clone();
        let report = join::join(&mut asset.scene, &self.options, context.warnings);
        mesh_io::prune_metadata(&mut asset.scene, &before);
        Ok(report)
    }
}
