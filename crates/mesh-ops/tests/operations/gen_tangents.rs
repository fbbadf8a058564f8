use glam::{Vec2, Vec3, Vec4};
use mesh_core::Surface;
use mesh_ops::Selection;
use mesh_ops::geometry::gen_tangents::{Options, gen_tangents};

use crate::shapes::{apply, corners, deformable, each_corner, grid, plane};

/// Returns the surface, and the tangent of each corner.
fn with_tangents(surface: &Surface, options: &Options) -> (Surface, Vec<Vec4>) {
    let result = apply(surface, |scene| gen_tangents(scene, &Selection::ALL, options)).0;
    assert_eq!(corners(&result), corners(surface));
    for (tangent, normal) in result.tangents.iter().zip(result.normals.iter()) {
        assert!(
            tangent.truncate().is_normalized()
                && tangent.w.abs() == 1.0
                && tangent.truncate().dot(*normal).abs() < 2e-3
        );
    }
    let tangents = each_corner(&result).map(|(_, vertex)| result.tangents[vertex]).collect();
    (result, tangents)
}

struct Reference<'a>(&'a Surface, Vec<Vec4>);

impl Reference<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.0.corner_vertices()[3 * face + corner] as usize
    }
}

impl bevy_mikktspace::Geometry for Reference<'_> {
    fn num_faces(&self) -> usize {
        self.0.element_count()
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.positions[self.0.triangles()[face][corner] as usize].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.normals[self.vertex(face, corner)].into()
    }

    /// The reference has V running up.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        (self.0.uv_sets[0][self.vertex(face, corner)] * Vec2::new(1.0, -1.0)).into()
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        self.1[3 * face + corner] = space.unwrap().tangent_encoded().into();
    }
}

#[test]
fn crumpled_and_folded_charts_agree_with_the_reference() {
    let mut random = fastrand::Rng::with_seed(11);
    for jitter in [0.01, 0.05, 0.2] {
        let mut source = grid(14, |uv| Vec3::new(uv.x, -uv.y, (uv.x * 9.0).sin() * (uv.y * 7.0).cos() * 0.2));
        source.uv_sets[0]
            .edit()
            .iter_mut()
            .for_each(|uv| *uv = Vec2::new((uv.x - 0.5).abs(), uv.y) + Vec2::new(random.f32(), random.f32()) * jitter);
        let (result, tangents) = with_tangents(&source, &Options::default());
        let mut reference = Reference(&result, vec![Vec4::ZERO; tangents.len()]);
        bevy_mikktspace::generate_tangents(&mut reference).unwrap();
        tangents
            .iter()
            .zip(&reference.1)
            .for_each(|(ours, theirs)| assert!(ours.abs_diff_eq(*theirs, 1e-4), "{ours}, not {theirs}"));
    }
}

#[test]
fn a_mirror_seam_is_split() {
    let mut source = plane(2);
    source.uv_sets[0].update(|_, uv| Vec2::new((uv.x - 0.5).abs(), uv.y));
    let (result, tangents) = with_tangents(&source, &Options::default());
    assert_eq!(
        (result.vertex_count(), tangents[0], tangents[6]),
        (12, Vec4::new(-1.0, 0.0, 0.0, -1.0), Vec4::new(1.0, 0.0, 0.0, 1.0))
    );
}

#[test]
fn the_uv_set_the_sign_and_the_angle_can_be_chosen() {
    let mut source = plane(1);
    source.uv_sets.push(source.uv_sets[0].map(|uv| uv.perp()));
    assert_eq!(
        with_tangents(&source, &with!(Options::default(), uv_set: Some(1), flip: true, angle: None)).1[0],
        Vec4::new(0.0, 1.0, 0.0, -1.0)
    );
    source.uv_sets[0].edit()[3].y += 1.0;
    let vertices = |angle| with_tangents(&source, &with!(Options::default(), angle: angle)).0.vertex_count();
    assert_eq!([None, Some(30.0), Some(20.0)].map(vertices), [4, 4, 6]);
}

#[test]
fn slivers_and_collapsed_uvs_get_unit_tangents() {
    let mut collapsed = plane(2);
    collapsed.uv_sets[0].update(|_, _| Vec2::ONE);
    assert_eq!(apply(&collapsed, |scene| gen_tangents(scene, &Selection::ALL, &Options::default())).1.substituted, 9);
    for surface in [collapsed, grid(2, |uv| Vec3::X * (uv.x + 3.0 * uv.y)), grid(2, |_| Vec3::ONE)] {
        assert_eq!(with_tangents(&surface, &Options::default()).1.len(), 24);
    }
    let sliver = grid(2, |uv| Vec3::new(uv.x * 1e-20, -uv.y, 0.0));
    assert!(
        with_tangents(&sliver, &Options::default()).1.iter().all(|tangent| *tangent == Vec4::new(1.0, 0.0, 0.0, 1.0))
    );
}

#[test]
fn a_morph_target_gets_the_tangents_of_its_own_shape() {
    // U runs along +Y, which the target shears towards +X.
    let result = with_tangents(&deformable(grid(2, |uv| Vec3::new(uv.y, uv.x, 0.0))), &Options::default()).0;
    assert!(
        (result.tangents[4].truncate() + result.morphs[0].tangents[4])
            .abs_diff_eq(Vec3::new(1.0, 1.0, 0.0).normalize(), 1e-6)
    );
}
