//! MuJoCo, PyBullet and OpenUSD load robots, which must move as yourdfpy moves their sources.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{PICKER, joint, with_robot};
use crate::support::corpus::{corpus_root, quoted};
use crate::support::judges::python;
use crate::support::{Scratch, column, files};

/// A hundredth of a millimetre.
const MAX_ERROR: f64 = 1e-5;

#[test]
#[ignore = "needs the outside judges"]
fn robots_move_and_weigh_as_their_sources_do() {
    let scratch = Scratch::new();
    let picker = scratch.path(PICKER);
    let real = corpus_root().map(|corpus| files(&corpus.join("robots"), &["urdf"])).unwrap_or_default();
    let mut jobs = vec![(picker.clone(), "convert"), (picker, "cook --shape primitives --keep-render-mesh")];
    jobs.extend(real.into_iter().map(|source| (source, "convert")));
    let mut arguments: Vec<PathBuf> = Vec::new();
    for (number, (source, command)) in jobs.iter().enumerate() {
        for extension in ["xml", "urdf", "usda"] {
            scratch.ok(&format!("{command} {} -o out/r{number}.{extension}", quoted(source)));
        }
        arguments.extend([source.clone(), scratch.path(format!("out/r{number}"))]);
    }
    let reports = python("robots.py", &arguments);
    assert_eq!([&reports[0]["mujoco"]["mimics"], &reports[0]["pybullet"]["colliders"]], [1, 7]);
    for (report, job) in reports.as_array().unwrap().iter().zip(&jobs) {
        let number = |value: &Value| value.as_f64().unwrap();
        let mass = number(&report["mass"]);
        for engine in ["mujoco", "pybullet", "usd"] {
            assert!(number(&report[engine]["error"]) < MAX_ERROR, "{job:?}: {report}");
            // The links of a robot that states no mass are given some.
            assert!(mass == 0.0 || (number(&report[engine]["mass"]) / mass - 1.0).abs() < 1e-5, "{job:?}: {report}");
        }
        let (mujoco, usd) = (&report["mujoco"], &report["usd"]);
        assert_eq!(
            [&mujoco["contacts"], &mujoco["stable"], &mujoco["ranges"]],
            [&json!(0), &json!(true), &report["ranges"]],
            "{job:?}"
        );
        assert!(number(&mujoco["mimic_error"]) < 1e-12, "{job:?}");
        assert_eq!([&usd["faults"], &usd["articulated"]], [&json!([]), &json!([usd["bodies"]])], "{job:?}");
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn every_kind_of_joint_has_its_freedom() {
    let kinds = ["fixed", "continuous", "planar", "spherical", "floating"];
    let ball = "<collision><geometry><sphere radius='0.1'/></geometry></collision>";
    let mut elements = format!("<link name='base'>{ball}</link>");
    for kind in kinds {
        elements +=
            &format!("<link name='{kind}'>{ball}</link>{}", joint(kind, kind, "base", kind, "<origin xyz='0 0 1'/>"));
    }
    let scratch = with_robot(&elements);
    for (flag, freedom_of_base) in [("", 0), ("--floating-base", 6)] {
        for output in ["a.xml", "a.usda"] {
            scratch.ok(&format!("convert robot.urdf {flag} -o {output}"));
        }
        scratch.write("job.json", json!({"files": ["a.xml"]}).to_string());
        let model = python("mujoco_bodies.py", &[scratch.path("job.json")]);
        assert_eq!(column(&model["bodies"], "name")[1..], kinds);
        assert_eq!(column(&model["bodies"], "freedom"), [freedom_of_base, 0, 1, 3, 3, 6]);
        assert_eq!(python("usd_stage.py", &[scratch.path("a.usda")])[0]["faults"], json!([]));
    }
}
