//! COLLADA input. Expected values are worked out by hand from the specification.

use glam::{Vec2, Vec3};
use mesh_core::{AlphaMode, LightKind, Projection, TextureRole, Topology, Wrap};

use crate::support::viewer::{Triangle, area, volume};
use crate::support::{Scratch, assert_contains};

fn document(body: &str) -> String {
    format!("<COLLADA version=\"1.4.1\">\n{body}\n</COLLADA>")
}

fn source(id: &str, stride: usize, numbers: &str) -> String {
    let accessor = format!(r##"<technique_common><accessor source="#{id}-a" stride="{stride}"/></technique_common>"##);
    format!(r#"<source id="{id}"><float_array id="{id}-a">{numbers}</float_array>{accessor}</source>"#)
}

const VERTEX: &str = r##"<input semantic="VERTEX" source="#v" offset="0"/>"##;
const SQUARE: &str = "0 0 0  1 0 0  1 1 0  0 1 0";

/// The geometry `g`, with `rest` after its vertices.
fn geometry(positions: &str, rest: &str) -> String {
    let vertices = r##"<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>"##;
    let mesh = format!("<mesh>{}{vertices}{rest}</mesh>", source("p", 3, positions));
    format!(r#"<library_geometries><geometry id="g">{mesh}</geometry></library_geometries>"#)
}

fn triangle() -> String {
    geometry("1 0 0  0 1 0  0 0 1", &format!("<triangles>{VERTEX}<p>0 1 2</p></triangles>"))
}

fn visual_scene(nodes: &str) -> String {
    format!("<library_visual_scenes><visual_scene>{nodes}</visual_scene></library_visual_scenes>")
}

/// A material `m`. `profile` comes before the technique.
fn material(profile: &str, shader: &str) -> String {
    let effect = format!(r#"<effect id="e"><profile_COMMON>{profile}<technique>{shader}</technique></profile_COMMON>"#);
    let material = r##"<material id="m"><instance_effect url="#e"/></material>"##;
    format!("<library_effects>{effect}</effect></library_effects><library_materials>{material}</library_materials>")
}

fn shown(scratch: &Scratch, name: &str, at: Option<(usize, f32)>) -> Vec<Triangle> {
    scratch.ok(&format!("convert {name} -o shown.glb"));
    scratch.viewer("shown.glb").triangles(at)
}

#[track_caller]
fn assert_box(triangles: &[Triangle], min: [f32; 3], max: [f32; 3]) {
    let corners = || triangles.as_flattened().iter().copied();
    let found = [corners().reduce(Vec3::min).unwrap(), corners().reduce(Vec3::max).unwrap()];
    assert!(found[0].abs_diff_eq(min.into(), 2e-3) && found[1].abs_diff_eq(max.into(), 2e-3), "{found:?}");
}

#[test]
fn the_cart_arrives_in_metres_with_y_up() {
    let scratch = Scratch::new();
    assert_eq!(scratch.warnings("convert collada/cart.dae -o a.glb"), [""; 0]);
    let triangles = shown(&scratch, "collada/cart.dae", None);
    assert_box(&triangles, [-0.5, 0.0, -0.34], [0.5, 0.5, 0.34]);
    // A deck with a hole, a handle, and two octahedra.
    let wheel = 4.0 * (0.1_f32.powi(4) + 2.0 * (0.1_f32 * 0.02).powi(2)).sqrt();
    assert!((area(&triangles) - (0.6 - 0.04 + 0.24 + 2.0 * wheel)).abs() < 1e-5);
    assert!((volume(&triangles[10..18]) - 4.0 / 3.0 * 0.1 * 0.1 * 0.02).abs() < 1e-7);
    assert!(triangles[..8].iter().all(|[a, b, c]| (b - a).cross(c - a).y > 0.0));

    let scene = scratch.scene("collada/cart.dae");
    assert_eq!((scene.space.meters_per_unit, scene.space.up), (Some(0.01), Some(mesh_core::Axis::Z)));
    assert_eq!((scene.meshes.len(), scene.meshes[0].surfaces[0].positions[0].x), (2, -50.0));
    assert_eq!(scene.meshes[1].surfaces[0].color_sets[0][4], glam::vec4(1.0, 0.5, 0.0, 1.0));
    assert_eq!((scene.materials[0].base_color.x, scene.materials[0].roughness), (0.8, 0.5));
    let Projection::Perspective { vertical_fov, .. } = scene.cameras[0].projection else { panic!() };
    assert!((vertical_fov - 2.0 * 0.5_f64.atan()).abs() < 1e-9);
    let LightKind::Spot { outer_angle, .. } = scene.lights[0].kind else { panic!() };
    assert_eq!((outer_angle, scene.lights[0].intensity), (30_f64.to_radians(), 4.0));
    let eye = scratch.world("shown.glb", "eye", None);
    assert!(eye.transform_point3(Vec3::ZERO).abs_diff_eq(Vec3::new(2.0, 0.1, 0.0), 1e-5));
    assert!(eye.transform_vector3(Vec3::NEG_Z).normalize().abs_diff_eq(Vec3::NEG_X, 1e-5));
}

#[test]
fn every_kind_of_primitive() {
    let scratch = Scratch::new();
    let kinds = [
        ("triangles", "<p>0 1 2</p><p>0 2 3</p>", Topology::Triangles, vec![0, 1, 2, 0, 2, 3]),
        ("polylist", "<vcount>4</vcount><p>0 1 2 3</p>", Topology::Triangles, vec![0, 1, 2, 0, 2, 3]),
        ("polygons", "<p>0 1 2</p><p>0 2 3</p>", Topology::Triangles, vec![0, 1, 2, 0, 2, 3]),
        ("tristrips", "<p>3 0 2 1 1</p>", Topology::Triangles, vec![3, 0, 2, 2, 0, 1]),
        ("trifans", "<p>1 2 3 0</p>", Topology::Triangles, vec![1, 2, 3, 1, 3, 0]),
        ("lines", "<p>0 1 2 3</p>", Topology::Lines, vec![0, 1, 2, 3]),
        ("linestrips", "<p>0 1 2</p><p>3 0</p>", Topology::Lines, vec![0, 1, 1, 2, 3, 0]),
        ("triangles", "", Topology::Points, vec![0, 1, 2, 3]),
    ];
    for (tag, lists, topology, indices) in kinds {
        scratch.write("a.dae", document(&geometry(SQUARE, &format!("<{tag}>{VERTEX}{lists}</{tag}>"))));
        let surface = scratch.scene("a.dae").meshes[0].surfaces[0].clone();
        assert_eq!((surface.topology, surface.position_indices.to_vec()), (topology, indices), "{tag}");
    }
}

#[test]
fn accessors_skip_what_has_no_name_and_numbers_may_have_decimal_commas() {
    let accessor = r#"stride="4" offset="1"><param name="X"/><param/><param name="Y"/><param name="Z"/></accessor>"#;
    let text = document(&geometry("9  1,5 9 2 3  4 9 5 6e0", "")).replace(r#"stride="3"/>"#, accessor);
    let scene = Scratch::with("a.dae", text).scene("a.dae");
    assert_eq!(scene.meshes[0].surfaces[0].positions[..], [Vec3::new(1.5, 2.0, 3.0), Vec3::new(4.0, 5.0, 6.0)]);
}

#[test]
fn a_long_list_is_read_in_pieces_without_losing_a_number() {
    let numbers: String = (0..90_000).map(|number| format!("{number}.5 ")).collect();
    let scene = Scratch::with("a.dae", document(&geometry(&numbers, ""))).scene("a.dae");
    let read = scene.meshes[0].surfaces[0].positions.iter().flat_map(|position| position.to_array());
    assert!(read.eq((0..90_000).map(|number| number as f32 + 0.5)));
}

#[test]
fn transforms_apply_from_the_last_to_the_first() {
    let scratch = Scratch::new();
    let cases = [
        (
            "<translate>1 0 0</translate><rotate>0 0 2 90</rotate><scale>2 3 4</scale>",
            [[1, 2, 0], [-2, 0, 0], [1, 0, 4]],
        ),
        ("<matrix>0 -1 0 5  1 0 0 6  0 0 1 7  0 0 0 1</matrix>", [[5, 7, 7], [4, 6, 7], [5, 6, 8]]),
        ("<skew>45  0 1 0  1 0 0</skew>", [[1, 0, 0], [1, 1, 0], [0, 0, 1]]),
        ("<lookat>5 0 0  0 0 0  0 1 0</lookat>", [[5, 0, -1], [5, 1, 0], [6, 0, 0]]),
    ];
    for (steps, expected) in cases {
        let node = format!(r##"<node>{steps}<instance_geometry url="#g"/></node>"##);
        scratch.write("a.dae", document(&(triangle() + &visual_scene(&node))));
        let found = shown(&scratch, "a.dae", None)[0];
        let expected = expected.map(|corner| Vec3::from(corner.map(|number: i8| f32::from(number))));
        assert!((0..3).all(|at| found[at].abs_diff_eq(expected[at], 1e-5)), "{steps}: {found:?}");
    }
}

#[test]
fn transparency_in_each_exporters_sense() {
    let scratch = Scratch::new();
    let cases = [
        ("1.4.1", r#" opaque="A_ONE""#, "0 0 0 0.5", 0.5, 0.25),
        ("1.4.1", r#" opaque="RGB_ZERO""#, "0.25 0.25 0.25 1", 1.0, 0.75),
        ("1.5.0", r#" opaque="A_ZERO""#, "1 1 1 0.25", 1.0, 0.75),
        ("1.4.1", "", "1 1 1 1", 0.25, 0.25),
        ("1.4.0", "", "1 1 1 1", 0.25, 0.75),
        // These would be invisible.
        ("1.4.1", "", "1 1 1 1", 0.0, 1.0),
        ("1.4.1", r#" opaque="A_ONE""#, "1 1 1 1", 0.0, 1.0),
        ("1.4.1", r#" opaque="RGB_ZERO""#, "1 1 1 1", 1.0, 1.0),
    ];
    for (version, mode, color, amount, opacity) in cases {
        let filter = format!("<transparent{mode}><color>{color}</color></transparent>");
        let shader = format!("<phong>{filter}<transparency><float>{amount}</float></transparency></phong>");
        scratch.write("a.dae", document(&material("", &shader)).replace("1.4.1", version));
        let read = scratch.scene("a.dae").materials[0].clone();
        assert!((read.base_color.w - opacity).abs() < 1e-6, "{version} {shader}: {}", read.base_color.w);
        assert_eq!(read.alpha_mode == AlphaMode::Blend, opacity < 1.0);
    }
}

#[test]
fn a_texture_is_found_through_its_sampler_and_bound_to_its_uv_set() {
    let profile = r#"<newparam sid="surface"><surface><init_from>i</init_from></surface></newparam>
        <newparam sid="sampler"><sampler2D><source>surface</source><wrap_s>MIRROR</wrap_s></sampler2D></newparam>"#;
    let shader = r#"<lambert><diffuse><texture texture="sampler" texcoord="DETAIL"/></diffuse></lambert>"#;
    let image =
        r#"<library_images><image id="i"><init_from>file://old%20planks.png</init_from></image></library_images>"#;
    let inputs = r##"<input semantic="TEXCOORD" source="#second" offset="1" set="7"/>
        <input semantic="TEXCOORD" source="#first" offset="0" set="2"/>"##;
    let sources = source("first", 2, "0 0  1 0  1 1") + &source("second", 3, "0.5 0.25 0");
    let mesh = geometry(
        SQUARE,
        &format!(r#"{sources}<triangles material="s">{VERTEX}{inputs}<p>0 0 1 0 2 0</p></triangles>"#),
    );
    let node = |set: u8| {
        format!(
            r##"<node><instance_geometry url="#g"><bind_material><technique_common><instance_material symbol="s" target="#m">
            <bind_vertex_input semantic="DETAIL" input_semantic="TEXCOORD" input_set="{set}"/>
            </instance_material></technique_common></bind_material></instance_geometry></node>"##
        )
    };
    let body = [image.to_owned(), material(profile, shader), mesh, visual_scene(&(node(7) + &node(2)))].concat();
    let scratch = Scratch::with("a.dae", document(&body));
    scratch.write("old planks.png", scratch.read("props/planks.png"));
    let scene = scratch.scene("a.dae");
    assert!(scene.images[0].data[..] == scratch.read("props/planks.png"));
    assert_eq!(scene.samplers[0].wrap, [Wrap::MirroredRepeat, Wrap::Repeat]);
    let set_of = |mesh: usize| {
        let material = &scene.materials[scene.meshes[mesh].surfaces[0].material.unwrap()];
        material.slot(TextureRole::BaseColor).unwrap().uv_set
    };
    assert_eq!([set_of(0), set_of(1)], [1, 0]);
    assert_eq!(scene.meshes[0].surfaces[0].uv_sets[1][0], Vec2::new(0.5, 0.75));
    scratch.ok("convert a.dae -o a.glb --depfile a.d");
    assert_contains(&scratch.text("a.d"), "planks.png");
}

#[test]
fn the_flag_turns_a_full_circle_between_two_keys_and_billows() {
    let scratch = Scratch::new();
    assert_eq!(scratch.warnings("convert collada/flag.dae -o a.glb"), [""; 0]);
    assert_eq!(scratch.names("a.glb", "animations"), ["spin", "gust"]);
    let viewer = scratch.viewer("a.glb");
    assert_box(&viewer.triangles(None), [0.0, 3.0, 0.0], [2.0, 4.0, 0.0]);
    assert_box(&viewer.triangles(Some((0, 0.25))), [0.0, 3.0, -1.0], [1.0, 4.0, 0.0]);
    assert_box(&viewer.triangles(Some((0, 0.75))), [0.0, 3.0, 0.0], [1.0, 4.0, 1.0]);
    scratch.ok("pose collada/flag.dae --animation gust --time 0.5 -o posed.glb");
    assert_box(&scratch.viewer("posed.glb").triangles(None), [0.0, 3.0, 0.0], [2.0, 4.0, 0.25]);
}

#[test]
fn a_missing_joint_or_weight_leaves_its_positions_in_the_bind_shape() {
    let scratch = Scratch::new();
    let flag = scratch.text("collada/flag.dae");
    scratch.write("joint.dae", flag.replace("Pole Tip", "Pole Gone"));
    scratch.write("weight.dae", flag.replace("1 1 2 2 1 1<", "1 1 2 2 0 1<").replace("1 0  1 0</v>", "-1 0</v>"));
    assert_eq!(scratch.warnings("info joint.dae"), ["missing-bone"]);
    for name in ["joint.dae", "weight.dae"] {
        assert_box(&shown(&scratch, name, Some((0, 0.25))), [0.0, 3.0, 0.0], [2.0, 4.0, 0.0]);
    }
}

#[test]
fn curves_are_followed_between_their_keys() {
    let scratch = Scratch::new();
    let animation = |kind: &str, leaving: &str, arriving: &str| {
        let names = format!(r#"<source id="INTERPOLATION"><Name_array>{kind} {kind}</Name_array></source>"#);
        let lists = [("INPUT", "0 1"), ("OUTPUT", "0 8"), ("OUT_TANGENT", leaving), ("IN_TANGENT", arriving)];
        let input = |id: &str| format!(r##"<input semantic="{id}" source="#{id}"/>"##);
        let sources = lists.map(|(id, numbers)| source(id, 1, numbers)).concat();
        let sampler =
            format!(r#"<sampler id="s">{}{}</sampler>"#, lists.map(|it| input(it.0)).concat(), input("INTERPOLATION"));
        format!(r##"<animation>{names}{sources}{sampler}<channel source="#s" target="n/t.Y"/></animation>"##)
    };
    let node =
        visual_scene(r##"<node id="n"><translate sid="t">0 0 0</translate><instance_geometry url="#g"/></node>"##);
    // Each curved one is 8 times the cube of the time.
    let cases = [
        ("LINEAR", "0 0", "0 0", 4.0),
        ("STEP", "0 0", "0 0", 0.0),
        ("BEZIER", "0.333333 0  2 8", "0 0  0.666667 0", 1.0),
        ("HERMITE", "0 0", "0 24", 1.0),
    ];
    for (kind, leaving, arriving, expected) in cases {
        let library = format!("<library_animations>{}</library_animations>", animation(kind, leaving, arriving));
        scratch.write("a.dae", document(&[triangle(), library, node.clone()].concat()));
        let height = shown(&scratch, "a.dae", Some((0, 0.5)))[0][0].y;
        assert!((height - expected).abs() < 0.01, "{kind}: {height}");
    }
    // Two animations of one number cannot play together.
    let library = format!("<library_animations>{}</library_animations>", animation("LINEAR", "0 0", "0 0").repeat(2));
    scratch.write("a.dae", document(&[triangle(), library, node].concat()));
    assert_eq!(scratch.scene("a.dae").clips.len(), 2);
}

#[test]
fn a_convex_mesh_that_only_a_rigid_body_uses_is_shown() {
    let corners = "0 0 0  1 0 0  0 1 0  0 0 1  0.1 0.1 0.1";
    let shape = r#"<shape><translate>0 2 0</translate><instance_geometry url="g"/></shape>"#;
    let body =
        format!("<physics_model><rigid_body><technique_common>{shape}</technique_common></rigid_body></physics_model>");
    let mesh = geometry(corners, "").replace("mesh>", "convex_mesh>");
    let scratch =
        Scratch::with("a.dae", document(&format!("{mesh}<library_physics_models>{body}</library_physics_models>")));
    let triangles = shown(&scratch, "a.dae", None);
    assert_box(&triangles, [0.0, 2.0, 0.0], [1.0, 3.0, 1.0]);
    assert!(triangles.len() == 4 && (volume(&triangles) - 1.0 / 6.0).abs() < 1e-5);
}

#[test]
fn dangling_references_are_warnings_with_their_lines() {
    let scratch = Scratch::new();
    let cart = scratch.text("collada/cart.dae");
    let line_of = |text: &str| format!("line {}", cart.lines().position(|line| line.contains(text)).unwrap() + 1);
    let cases = [
        ("#paint-effect", "missing-material", 26),
        ("#deck-uvs\"", "ignored-input", 26),
        ("#view", "ignored-input", 26),
        ("#tyre-positions\"", "ignored-input", 10),
    ];
    for (reference, code, triangles) in cases {
        scratch.write("a.dae", cart.replace(reference, &reference.replace('#', "#no-")));
        let report = scratch.json("convert a.dae -o a.glb");
        let warning = &report["warnings"][0];
        assert_eq!((warning["code"].as_str(), warning["place"].as_str()), (Some(code), Some(&line_of(reference)[..])));
        assert_eq!(scratch.viewer("a.glb").triangles(None).len(), triangles, "{reference}");
    }
}

#[test]
fn broken_lists_are_errors_that_name_the_cause() {
    let scratch = Scratch::new();
    let cart = scratch.text("collada/cart.dae");
    for (old, new, message) in [
        ("<p>4 0 3", "<p>6 0 3", "a corner has position 6, but there are 6"),
        ("<vcount>4", "<vcount>5", "<vcount> adds up to 5 corners, but <p> holds 4"),
        ("8 1  9 1<", "8 1  9<", "<p> holds 7 indices, but each corner takes 2"),
        ("-50 30 40", "-50 3O 40", "<float_array> holds '3O', which is not a number"),
        ("-50 30 40", "-50 nan 40", "a position is not a finite"),
        ("0 0 1 180", "0 0 1", "<rotate> needs 4 numbers, not 3"),
        ("meter=\"0.01\"", "meter=\"0\"", "the unit is 0 metres"),
        ("<scale>10 2 10</scale>", "<instance_node url=\"#cart\"/>", "the node 'cart' holds an instance of itself"),
    ] {
        scratch.write("a.dae", cart.replace(old, new));
        let error = scratch.error("info a.dae");
        assert!(error.starts_with("invalid-input | line "), "{error}");
        assert_contains(&error, message);
    }
}

#[test]
fn instances_of_instances_stop_at_the_limits() {
    let nested = |levels: usize, copies: usize| {
        let node = |level: usize| {
            format!(
                r#"<node id="n{level}">{}</node>"#,
                format!(r##"<instance_node url="#n{}"/>"##, level + 1).repeat(copies)
            )
        };
        let library = format!("<library_nodes>{}</library_nodes>", String::from_iter((1..levels).map(node)));
        document(&(library + &visual_scene(&node(0))))
    };
    let scratch = Scratch::with("wide.dae", nested(40, 2));
    scratch.write("deep.dae", nested(5000, 1));
    assert_contains(&scratch.error("info wide.dae --max-decoded 1M"), "--max-decoded");
    assert_contains(&scratch.error("info deep.dae"), "--max-depth");
}

#[test]
fn an_external_entity_is_never_read() {
    let scratch = Scratch::with("secret.txt", "hidden words");
    let body = triangle() + &visual_scene(r##"<node name="&secret;"><instance_geometry url="#g"/></node>"##);
    scratch.write("a.dae", format!("<!DOCTYPE COLLADA [<!ENTITY secret SYSTEM \"secret.txt\">]>{}", document(&body)));
    let run = scratch.run("info a.dae --tree");
    assert_contains(&(run.text() + &run.stderr), "secret");
    assert!(!(run.text() + &run.stderr).contains("hidden words"));
}
