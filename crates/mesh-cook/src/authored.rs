//! Joins the collision proxies that an artist made into rigid bodies, with the mass of the meshes that they stand for.

use std::sync::Arc;

use foldhash::HashMap;
use glam::DAffine3;
use mesh_core::{Scene, Warnings};
use mesh_geom::solid::share_mass;
use mesh_geom::transform_shape::place_mass;
use mesh_ops::{Selection, proxy_names};

use crate::gather::gather;
use crate::{Kind, Object, Options, Result, mass};

/// One object for all `proxies`, or with `per_node` one for those of each render mesh.
pub fn join_by_owner(scene: &Scene, proxies: Vec<Object>, weld: f64, options: &Options) -> Result<Vec<Object>> {
    let owner = |name: &str| proxy_names::owner_of(name).to_owned();
    let key = |name: &str| if options.per_node { owner(name) } else { String::new() };
    let mut objects: Vec<Object> = Vec::new();
    let mut index_of_key = HashMap::default();
    for proxy in proxies {
        let index = *index_of_key.entry(key(&proxy.name)).or_insert(objects.len());
        match objects.get_mut(index) {
            Some(object) => object.pieces.extend(proxy.pieces),
            None => objects.push(Object { name: owner(&proxy.name), nodes: Vec::new(), ..proxy }),
        }
    }

    // A file may hold nothing but proxies, which then keep their own masses.
    let of_render_meshes = Options { authored: false, skip_proxies: true, kind: Kind::Trimesh, ..options.clone() };
    for source in gather(scene, &Selection::ALL, &of_render_meshes, &mut Warnings::default()).unwrap_or_default() {
        let Some(index) = index_of_key.remove(&key(&source.name)) else { continue };
        let object = &mut objects[index];
        object.pose = DAffine3::from_rotation_translation(source.rotation, source.translation);
        object.nodes.clone_from(&source.nodes);
        let Some(solid) = mass::of_source(&source, weld, options.density)? else { continue };
        let mut shares = Vec::new();
        for piece in &mut object.pieces {
            Arc::make_mut(&mut piece.report).solid = true;
            let pose = piece.placement();
            shares.extend(piece.collider.mass.as_mut().map(|own| (pose, own)));
        }
        share_mass(&place_mass(&solid, &object.pose), &mut shares);
    }
    Ok(objects)
}
