//! The detectors against brute force, on meshes whose whole coordinates make every test exact.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use mesh_core::glam::{Vec2, Vec3};
use mesh_core::{MaterialId, Scene, Surface};
use mesh_ops::Selection;
use mesh_ops::geometry::repair;
use mesh_ops::inspect::check::{Element, Options, Report, Rule, check};

type Triangle = [Vec3; 3];

fn point(whole: [i32; 3]) -> Vec3 {
    whole.map(|it| it as f32).into()
}

fn whole(point: Vec3) -> [i32; 3] {
    point.to_array().map(|it| it as i32)
}

fn scene_of(triangles: &[Triangle], random: &mut Rng) -> Scene {
    let surface = |part: &[Triangle]| {
        let positions = part.as_flattened().to_vec();
        Surface::from_triangles(positions, (0..3 * part.len() as u32).collect())
    };
    let (first, second) = triangles.split_at(random.usize(..=triangles.len()));
    let mut scene = Scene::from_surfaces([surface(first)]);
    scene.meshes[0].surfaces.push(surface(second));
    scene
}

fn lint(scene: &Scene) -> Report {
    let mut options = Options::default();
    options.max_findings = usize::MAX;
    check(scene, &options)
}

fn count(report: &Report, rule: Rule) -> usize {
    report.counts.iter().find(|it| it.0 == rule).map_or(0, |it| it.1)
}

fn sides(triangle: &Triangle) -> [[Vec3; 2]; 3] {
    [0, 1, 2].map(|at| [triangle[at], triangle[(at + 1) % 3]])
}

fn triangles_of(scene: &Scene) -> Vec<Triangle> {
    let of = |it: &Surface| it.triangles().iter().map(|at| at.map(|at| it.positions[at as usize])).collect::<Vec<_>>();
    scene.surfaces().flat_map(of).collect()
}

/// The skin of some cells of a grid, 4 units each, two triangles to a face.
fn voxel_surface(cells: &BTreeSet<[i32; 3]>) -> Vec<[Vec3; 4]> {
    let mut faces = Vec::new();
    for (cell, axis, sign) in cells.iter().flat_map(|&it| (0..6).map(move |at| (point(it), at / 2, at % 2))) {
        let [normal, u, v] = [0, 1, 2].map(|step| Vec3::AXES[(axis + step) % 3]);
        if !cells.contains(&whole(cell + normal * (2.0 * sign as f32 - 1.0))) {
            let (corner, (u, v)) = (cell + normal * sign as f32, if sign == 1 { (u, v) } else { (v, u) });
            faces.push([corner, corner + u, corner + u + v, corner + v].map(|it| it * 4.0));
        }
    }
    faces
}

fn halves([a, b, c, d]: [Vec3; 4]) -> [Triangle; 2] {
    [[a, b, c], [a, c, d]]
}

#[test]
fn open_edges_and_non_manifold_places_agree_with_counting() {
    let (mut random, mut totals) = (Rng::with_seed(1), [0; 3]);
    for _ in 0..200 {
        let cells = (0..random.usize(1..14)).map(|_| [(); 3].map(|()| random.i32(0..3))).collect();
        let triangles: Vec<Triangle> =
            voxel_surface(&cells).into_iter().flat_map(halves).filter(|_| random.u8(..12) > 0).collect();
        let mut edges = BTreeMap::<_, Vec<usize>>::new();
        for (number, [from, to]) in triangles.iter().enumerate().flat_map(|(at, it)| sides(it).map(|side| (at, side))) {
            let [from, to] = [from, to].map(whole);
            edges.entry([from.min(to), from.max(to)]).or_default().push(number);
        }
        let is_pinched = |point: &[i32; 3]| {
            let round: Vec<&Vec<usize>> =
                edges.iter().filter(|(ends, _)| ends.contains(point)).map(|it| it.1).collect();
            let mut fan = BTreeSet::from([round[0][0]]);
            for edge in round.iter().cycle().take(round.len() * round.len()) {
                if edge.iter().any(|it| fan.contains(it)) {
                    fan.extend(edge.iter());
                }
            }
            round.iter().all(|it| it.len() < 3) && round.iter().any(|it| !fan.contains(&it[0]))
        };
        let pinches = edges.keys().flatten().copied().collect::<BTreeSet<_>>().into_iter().filter(is_pinched).count();
        let [open, crowded] = [1..2, 3..9].map(|range| edges.values().filter(|it| range.contains(&it.len())).count());
        let report = lint(&scene_of(&triangles, &mut random));
        assert_eq!([count(&report, Rule::OpenEdges), count(&report, Rule::NonManifold)], [open, crowded + pinches]);
        totals = [totals[0] + open, totals[1] + crowded, totals[2] + pinches];
    }
    assert!(totals.iter().all(|&total| total > 100), "{totals:?}");
}

#[test]
fn a_damaged_box_has_the_faults_that_it_was_given_and_is_repaired_to_its_volume() {
    let (mut random, mut junctions) = (Rng::with_seed(2), 0);
    for _ in 0..100 {
        let [width, depth, height] = [(); 3].map(|()| random.i32(2..5));
        let cells =
            (0..width * depth * height).map(|at| [at % width, at / width % depth, at / width / depth]).collect();
        let mut triangles = Vec::new();
        for [a, b, c, d] in voxel_surface(&cells) {
            let cuts: &[i32] = [&[0, 4][..], &[0, 4], &[0, 1, 4], &[0, 1, 2, 4]][random.usize(..4)];
            let at = |from: Vec3, to: Vec3, step: i32| from + (to - from) / 4.0 * step as f32;
            let strips = cuts.windows(2).map(|it| [at(a, b, it[0]), at(a, b, it[1]), at(d, c, it[1]), at(d, c, it[0])]);
            triangles.extend(strips.flat_map(halves));
        }
        random.shuffle(&mut triangles);
        let all: Vec<[Vec3; 2]> = triangles.iter().flat_map(sides).collect();
        let points: BTreeSet<[i32; 3]> = all.iter().map(|side| whole(side[0])).collect();
        let lies_on = |[from, to]: [Vec3; 2], point: Vec3| {
            (from - point).cross(to - point) == Vec3::ZERO && (from - point).dot(to - point) < 0.0
        };
        let on_sides = all.iter().map(|&side| points.iter().filter(|&&it| lies_on(side, point(it))).count()).sum();
        junctions += on_sides;

        let is_inside_out = random.bool();
        let (strays, repeats, needles) = (random.usize(..6), random.usize(..3), random.usize(..3));
        let reversed = triangles.iter_mut().enumerate().filter(|(at, _)| (*at < strays) != is_inside_out);
        for (_, triangle) in reversed {
            triangle.swap(0, 1);
        }
        triangles.extend_from_within(10..10 + repeats);
        triangles.extend(all[..needles].iter().map(|&[from, to]| [from, to, 2.0 * to - from]));

        let mut scene = scene_of(&triangles, &mut random);
        let report = lint(&scene);
        let rules =
            [Rule::TJunctions, Rule::Winding, Rule::Degenerate, Rule::InsideOut, Rule::OpenEdges, Rule::NonManifold];
        let expected = [on_sides, strays, repeats + needles, is_inside_out.into(), 0, 0];
        assert_eq!(rules.map(|rule| count(&report, rule)), expected);

        let mut options = repair::Options::default();
        options.orient = repair::Orient::Solids;
        repair::repair(&mut scene, &Selection::ALL, &options).unwrap();
        let mended = triangles_of(&scene);
        let all: Vec<[Vec3; 2]> = mended.iter().flat_map(sides).collect();
        assert!(all.iter().all(|&[from, to]| all.iter().filter(|&&side| side == [to, from]).count() == 1));
        assert_eq!(
            mended.iter().map(|[a, b, c]| a.dot(b.cross(*c))).sum::<f32>() as i32,
            6 * 64 * width * depth * height
        );
        assert_eq!(lint(&scene).counts, []);
    }
    assert!(junctions > 1000);
}

#[test]
fn any_soup_is_repaired_for_good() {
    let mut random = Rng::with_seed(3);
    for round in 0..600 {
        let any = |random: &mut Rng| point([random.i32(0..5), random.i32(0..3), random.i32(0..1 + round % 2)]);
        let triangles: Vec<Triangle> = (0..random.usize(1..25)).map(|_| [(); 3].map(|()| any(&mut random))).collect();
        let mut scene = scene_of(&triangles, &mut random);
        scene.meshes[0].surfaces[1].material = (round % 3 == 0).then_some(MaterialId(0));
        scene.materials.push(mesh_core::Material::named("other"));
        let mut repair = || repair::repair(&mut scene, &Selection::ALL, &repair::Options::default()).unwrap();
        let (_, second) = (repair(), repair());
        assert_eq!(second, repair::Report::default(), "{triangles:?}");
        scene.validate().unwrap();
        let needs_an_option = [Rule::InsideOut, Rule::SelfIntersections, Rule::InnerShells];
        let mut findings = lint(&scene).findings.into_iter();
        let mendable = findings.find(|it| it.remedy.is_some() && !needs_an_option.contains(&it.rule));
        assert_eq!(mendable, None, "{triangles:?}");
    }
}

fn unwrapped(uvs: Vec<Vec2>) -> Scene {
    let positions = (0..uvs.len()).map(|at| Vec3::new((at / 3) as f32, f32::from(at % 3 == 1), f32::from(at % 3 == 2)));
    let surface = Surface::from_triangles(positions.collect(), (0..uvs.len() as u32).collect());
    Scene::from_surfaces([Surface { uv_sets: vec![uvs.into()], ..surface }])
}

#[test]
fn uv_overlaps_agree_with_testing_every_pair() {
    let (mut random, mut verdicts) = (Rng::with_seed(4), [0; 2]);
    let turn = |a: Vec2, b: Vec2, c: Vec2| (b - a).perp_dot(c - a);
    let is_beside = |a: &[Vec2; 3], b: &[Vec2; 3]| {
        (0..3).any(|at| b.iter().all(|&it| turn(a[at], a[(at + 1) % 3], it) * turn(a[0], a[1], a[2]) <= 0.0))
    };
    for _ in 0..200 {
        let mut point = |range: i32| Vec2::new(random.i32(0..range) as f32, random.i32(0..range) as f32);
        let triangles = [(); 40].map(|()| (point(13), [(); 3].map(|()| point(4)))).map(|(at, it)| it.map(|it| at + it));
        let overlaps = |a: usize, b: usize| {
            a != b && !is_beside(&triangles[a], &triangles[b]) && !is_beside(&triangles[b], &triangles[a])
        };
        let expected =
            (0..40).filter(|&a| (0..40).any(|b| overlaps(a, b))).map(|it| Some(Element::Triangle(it as u32)));
        let report = lint(&unwrapped(triangles.as_flattened().iter().map(|it| it / 16.0).collect()));
        let found: Vec<_> =
            report.findings.iter().filter(|it| it.rule == Rule::UvOverlap).map(|it| it.element).collect();
        assert_eq!(found, expected.collect::<Vec<_>>());
        verdicts = [verdicts[0] + found.len(), verdicts[1] + 40 - found.len()];
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
}

#[test]
fn a_fan_of_slivers_overlaps_only_past_a_full_turn() {
    const COUNT: usize = 6000;
    for (extra, overlaps) in [(0, false), (1, true)] {
        let rim =
            |step: usize| Vec2::from_angle((step % COUNT) as f32 / COUNT as f32 * std::f32::consts::TAU) * 0.5 + 0.5;
        let uvs = (1000..1000 + COUNT + extra).flat_map(|step| [Vec2::splat(0.5), rim(step), rim(step + 1)]);
        assert_eq!(count(&lint(&unwrapped(uvs.collect())), Rule::UvOverlap) > 0, overlaps);
    }
}
