//! `preview`.

use image::RgbaImage;

use crate::support::{Scratch, assert_contains};

/// Two units wide and high, facing +Z, with the whole of a texture on it.
const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";

fn open(scratch: &Scratch, name: &str) -> RgbaImage {
    image::load_from_memory(&scratch.read(name)).unwrap().into_rgba8()
}

/// A preview 100 pixels square with a transparent background. The scene fills 90 of the pixels across.
fn picture(scratch: &Scratch, arguments: &str) -> RgbaImage {
    scratch.ok(&format!("preview {arguments} --size 100 --background none -o a.png"));
    open(scratch, "a.png")
}

fn area(picture: &RgbaImage) -> f64 {
    picture.pixels().map(|pixel| f64::from(pixel[3]) / 255.0).sum()
}

fn count(picture: &RgbaImage, fits: impl Fn([u8; 4]) -> bool) -> usize {
    picture.pixels().filter(|pixel| fits(pixel.0)).count()
}

#[test]
fn a_sphere_is_a_disc_with_the_normals_of_a_sphere() {
    let scratch = Scratch::new();
    scratch.ok("make sphere --slices 128 --stacks 64 -o ball.glb");
    let ball = picture(&scratch, "ball.glb --mode normals --view front");
    assert!((area(&ball) / (std::f64::consts::PI * 45.0 * 45.0) - 1.0).abs() < 0.003, "{}", area(&ball));
    for (column, row, pixel) in ball.enumerate_pixels() {
        let [x, y] = [(f64::from(column) - 49.5) / 45.0, (49.5 - f64::from(row)) / 45.0];
        if x * x + y * y < 0.9 {
            let expected = [x, y, (1.0 - x * x - y * y).sqrt()].map(|part| (part + 1.0) * 127.5);
            assert!((0..3).all(|at| (f64::from(pixel[at]) - expected[at]).abs() < 1.5), "{column},{row}: {pixel:?}");
        }
    }
}

#[test]
fn each_view_sees_its_side_whichever_axis_is_up() {
    let scratch = Scratch::new();
    scratch.ok("make box -o box.glb");
    scratch.ok("convert box.glb -o box.mesh");
    for (file, view, normal) in [
        ("box.glb", "front", [0, 0, 1]),
        ("box.glb", "back", [0, 0, -1]),
        ("box.glb", "right", [1, 0, 0]),
        ("box.glb", "-90,0", [-1, 0, 0]),
        ("box.glb", "top", [0, 1, 0]),
        ("box.mesh", "front", [0, -1, 0]),
        ("box.mesh", "top", [0, 0, 1]),
        ("box.glb --up-in z", "bottom", [0, 0, -1]),
    ] {
        let seen = picture(&scratch, &format!("{file} --mode normals --view {view}"))[(30, 40)];
        assert_eq!([0, 1, 2].map(|at| (f64::from(seen[at]) / 127.5 - 1.0).round() as i32), normal, "{file} {view}");
    }
}

#[test]
fn a_texture_stands_upright_in_its_own_colours_in_every_format() {
    let scratch = Scratch::with("a.obj", format!("mtllib a.mtl\nusemtl m\n{SQUARE}"));
    scratch.write("a.mtl", "newmtl m\nKd 1 1 1\nmap_Kd quarters.png\n");
    let colors = [[200, 10, 30, 255], [0, 255, 0, 255], [7, 60, 250, 255], [128, 128, 128, 255]];
    let texture = RgbaImage::from_fn(64, 64, |x, y| colors[(y / 32 * 2 + x / 32) as usize].into());
    texture.save(scratch.path("quarters.png")).unwrap();
    scratch.ok("convert a.obj -o a.glb");
    for file in ["a.obj", "a.glb"] {
        let seen = picture(&scratch, &format!("{file} --mode base-color --view front"));
        assert_eq!([(25, 25), (75, 25), (25, 75), (75, 75)].map(|at| seen[at].0), colors);
        assert_eq!(area(&seen), 90.0 * 90.0);
    }
    scratch.write("quarters.png", &scratch.read("quarters.png")[..30]);
    assert_eq!(scratch.warnings("preview a.obj -o a.png"), ["skipped"]);
}

#[test]
fn the_nearer_of_two_crossing_triangles_shows_in_either_order() {
    let corners = "v -1 -1 -1 1 0 0\nv 1 -1 1 1 0 0\nv 1 1 1 1 0 0\nv -1 1 -1 1 0 0\n\
                   v -1 -1 1 0 0 1\nv 1 -1 -1 0 0 1\nv 1 1 -1 0 0 1\nv -1 1 1 0 0 1\n";
    for faces in ["f 1 2 3 4\nf 5 6 7 8\n", "f 8 7 6 5\nf 1 2 3 4\n"] {
        let seen =
            picture(&Scratch::with("a.obj", format!("{corners}{faces}")), "a.obj --mode base-color --view front");
        assert!((5..95).all(|x| seen[(x, 50)].0 == if x < 50 { [0, 0, 255, 255] } else { [255, 0, 0, 255] }));
    }
}

#[test]
fn a_wireframe_has_the_edges_in_sight_and_no_others() {
    let hidden = "v -0.5 -0.8 -1\nv 0.8 -0.8 -1\nv 0.8 0.5 -1\nf -3 -2 -1\n";
    let scratch = Scratch::with("a.obj", format!("{}f 1 2 3\nf 1 3 4\n{hidden}", SQUARE.split("vt").next().unwrap()));
    let seen = picture(&scratch, "a.obj --mode wireframe --view front");
    for (x, y) in (8..92).flat_map(|x| (8..92).map(move |y| (x, y))) {
        match u32::abs_diff(x + y, 99) {
            0 => assert!(seen[(x, y)][0] < seen[(20, 20)][0] - 40),
            2.. => assert_eq!(seen[(x, y)], seen[(20, 20)]),
            _ => {}
        }
    }
}

#[test]
fn a_uv_layout_shows_overlaps_in_red() {
    let half = SQUARE.replace("vt 1 0\nvt 1 1", "vt 0.5 0\nvt 0.5 1");
    let scratch = Scratch::with("a.obj", format!("{half}vt 0 0.5\nvt 0.5 0.5\nf 1/5 2/6 3/3 4/4\n"));
    let seen = picture(&scratch, "a.obj --mode uv");
    let is_red = |[red, green, _, alpha]: [u8; 4]| alpha == 255 && red / 2 > green;
    assert!(
        is_red(seen[(15, 20)].0) && !is_red(seen[(15, 70)].0) && seen[(15, 70)][3] == 255 && seen[(75, 50)][3] == 0
    );
    assert_contains(&scratch.error("preview a.obj --mode uv --uv-set 1 -o a.png"), "no surface has UV set 1");
}

#[test]
fn each_hull_has_its_colour_and_its_place_in_every_format() {
    let scratch = Scratch::new();
    scratch.ok("make box -o box.obj");
    scratch.ok("transform box.obj --translate 3,0,0 -o far.obj");
    scratch.ok("merge box.obj far.obj -o art/two.glb");
    let bare = picture(&scratch, "art --view front");
    assert_eq!(bare[(15, 50)], bare[(85, 50)]);
    let mut pictures = Vec::new();
    for format in ["cooked", "physx", "glb"] {
        scratch.ok(&format!("cook art --shape convex --per-node --out-dir {format} --to {format}"));
        pictures.push(picture(&scratch, &format!("art --view front --overlay {format}")));
    }
    pictures.push(picture(&scratch, "art --view front --overlay physx/*.physx"));
    for seen in &pictures {
        assert_eq!(area(seen), area(&bare));
        assert_eq!([seen[(15, 50)], seen[(85, 50)]], [pictures[0][(15, 50)], pictures[0][(85, 50)]]);
        assert!(seen[(15, 50)] != seen[(85, 50)] && seen[(15, 50)] != bare[(15, 50)]);
    }
    assert_contains(&scratch.error("preview box.obj --overlay cooked -o a.png"), "there is no 'cooked/box.*'");
}

#[test]
fn findings_are_marked_where_they_are_and_named_in_the_legend() {
    let scratch = Scratch::with("open.obj", SQUARE);
    scratch.ok("make box -o closed.obj");
    assert!(picture(&scratch, "closed.obj --mark=open-edges") == picture(&scratch, "closed.obj"));
    assert!(picture(&scratch, "open.obj --mark=winding") == picture(&scratch, "open.obj"));
    let (seen, yellow) = (picture(&scratch, "--mark open.obj --view front"), [0xff, 0xd2, 0x1f, 0xff]);
    assert_eq!([(50, 5), (5, 50), (94, 50)].map(|at| seen[at].0), [yellow; 3]);
    let is_yellowish = |[red, _, blue, _]: [u8; 4]| red > blue.saturating_add(60);
    let part = |top, height| count(&image::imageops::crop_imm(&seen, 8, top, 84, height).to_image(), is_yellowish);
    assert!(part(8, 70) == 0 && part(80, 12) > 50);
}

#[test]
fn lines_points_and_tetrahedra_are_drawn_and_size_does_not_matter() {
    let scratch = Scratch::with("line.obj", "v 0 0 0\nv 1 0 0\nv 0 0.5 0\nl 1 2\np 3\n");
    let seen = picture(&scratch, "line.obj --view front");
    assert!(seen[(50, 72)][3] > 200 && seen[(5, 27)][3] > 200 && area(&seen) < 200.0);
    scratch.ok("boundary tets/blocks.msh -o skin.glb");
    assert!((area(&picture(&scratch, "tets/blocks.msh")) - area(&picture(&scratch, "skin.glb"))).abs() < 2.0);
    for scale in ["e-30", "e30"] {
        scratch.write("a.obj", format!("v 0 0 0\nv 1{scale} 0 0\nv 0 1{scale} 0\nf 1 2 3\n"));
        assert!((area(&picture(&scratch, "a.obj --view front")) - 4050.0).abs() < 20.0);
    }
}

#[test]
fn a_sheet_has_each_picture_with_a_label_and_survives_a_bad_file() {
    let scratch = Scratch::with("levels/bad.obj", "f 1 2 3");
    let run = scratch.run("preview levels props --size 100 --background none -o sheet.png --json");
    assert_eq!((run.code, &run.lines()[0]["pictures"]), (1, &3.into()));
    assert_contains(&run.stderr, "levels/bad.obj");
    let sheet = open(&scratch, "sheet.png");
    assert_eq!(sheet.dimensions(), (200, 280));
    let part = |x, y, height| image::imageops::crop_imm(&sheet, x, y, 100, height).to_image();
    assert!(part(100, 140, 100) == picture(&scratch, "props") && area(&part(0, 0, 100)) == 0.0);
    assert!(
        [(0, 100), (100, 100), (0, 240), (100, 240)]
            .iter()
            .all(|&(x, y)| count(&part(x, y, 16), |it| it[3] > 128) > 50)
    );
}

#[test]
fn a_picture_is_the_same_on_any_threads_and_may_end_a_run() {
    let scratch = Scratch::new();
    scratch.ok("preview characters levels props -o 1.png -j 1");
    scratch.ok("preview characters levels props -o 4.png -j 4");
    assert!(scratch.read("1.png") == scratch.read("4.png"));
    scratch.ok("pose characters/arm.gltf --animation 0 --time 0.5 -o posed.glb");
    scratch
        .ok("run --step 'pose --animation 0 --time 0.5' --step 'preview --size 100' characters/arm.gltf --out-dir out");
    scratch.ok("preview posed.glb --size 100 -o posed.png");
    assert!(open(&scratch, "out/arm.png") == open(&scratch, "posed.png"));
    for line in ["preview props --in-place", "preview props -o a.glb", "convert props -o a.png", "preview props"] {
        assert_eq!(scratch.run(line).code, 2, "{line}");
    }
}

/// The number of pixels in which two pictures differ clearly.
fn differing_pixels(scratch: &Scratch, a: &str, b: &str) -> usize {
    let [a, b] = [a, b].map(|name| image::load_from_memory(&scratch.read(name)).unwrap().to_rgb8());
    a.pixels().zip(b.pixels()).filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 24)).count()
}

#[test]
fn a_moment_of_a_clip_is_drawn_as_its_baked_pose() {
    let scratch = Scratch::new();
    let arm = "characters/arm.gltf --size 64";
    scratch.ok(&format!("preview {arm} -o rest.png"));
    scratch.ok(&format!("preview {arm} --animation bend --time 0.5 -o bent.png"));
    scratch.ok(
        "run characters/arm.gltf --step 'pose --animation bend --time 0.5' --step 'preview --size 64' -o baked.png",
    );
    assert_eq!(differing_pixels(&scratch, "bent.png", "baked.png"), 0);
    assert!(differing_pixels(&scratch, "bent.png", "rest.png") > 100);
    assert!(scratch.error(&format!("preview {arm} --time 1 -o a.png")).contains("--animation"));
}

#[test]
fn an_overlay_is_found_in_every_cooked_output_and_looks_the_same() {
    let scratch = Scratch::new();
    let outputs = ["physx", "glb", "mesh", "obj", "stl", "xml", "usda", "usdz"].map(|format| format!("--to {format}"));
    let beside_render_meshes =
        ["--to glb", "--engine godot", "--engine unreal", "--to glb --body static", "--to xml", "--to usdz"];
    let outputs = outputs.into_iter().chain(beside_render_meshes.map(|flags| format!("{flags} --keep-render-mesh")));
    let draw = |number: usize, flags: &str| {
        // The arm is long, so each primitive has one best fit, whichever axis is up.
        let model = if flags.contains("convex") { "collada/cart.dae" } else { "characters/arm.gltf" };
        scratch.ok(&format!("cook {model} {flags} --out-dir {number}"));
        scratch.ok(&format!("preview {model} --overlay {number} --size 64 -o {number}.png"));
    };
    draw(0, "--shape convex");
    scratch.ok("preview collada/cart.dae --size 64 -o bare.png");
    assert!(differing_pixels(&scratch, "0.png", "bare.png") > 300);
    for (number, flags) in (1..).zip(outputs) {
        draw(number, &format!("--shape convex {flags}"));
        assert!(differing_pixels(&scratch, "0.png", &format!("{number}.png")) < 20, "{flags}");
    }
    // A round shape is tessellated about another axis in another format, so only the outlines agree.
    let outline = |number: usize| {
        let picture = image::load_from_memory(&scratch.read(format!("{number}.png"))).unwrap().to_rgb8();
        Vec::from_iter(picture.pixels().map(|pixel| *pixel != picture[(0, 0)]))
    };
    for (number, shape) in (100..).step_by(3).zip(["box", "capsule", "cylinder", "sphere"]) {
        draw(number, &format!("--shape {shape}"));
        for (other, format) in (number + 1..).zip(["xml", "usda"]) {
            draw(other, &format!("--shape {shape} --to {format}"));
            let differing = outline(number).iter().zip(outline(other)).filter(|(a, b)| *a != b).count();
            assert!(differing < 40, "{shape} {format}: {differing}");
        }
    }
}

#[test]
fn a_damaged_mujoco_or_usd_overlay_is_drawn_or_refused() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(4);
    for format in [mesh_io::Format::Mujoco, mesh_io::Format::Usda] {
        let name = format!("a.{}", format.name());
        scratch.ok(&format!("cook collada/cart.dae --shape primitives --per-node -o {name}"));
        let assets = mesh_io::Assets::new(&scratch.path(&name), Default::default());
        let read = |bytes: Vec<u8>| format.read_colliders(&bytes.into(), &assets, &Default::default());
        let whole = scratch.read(&name);
        assert!(read(whole.clone()).is_ok() && read(whole[..whole.len() / 2].to_vec()).is_err());
        for _ in 0..300 {
            let mut bytes = whole.clone();
            bytes[random.usize(..whole.len())] = *random.choice(b"09-e}\n \"").unwrap();
            if let Ok(scene) = read(bytes) {
                assert_eq!(scene.validate(), Ok(()));
                drop(scene.collision_shapes());
            }
        }
    }
}
