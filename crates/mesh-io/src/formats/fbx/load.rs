//! Calls `ufbx`, and turns its errors and warnings into ours.

use std::borrow::Cow;

use mesh_core::{Axis, Code, Warnings};
use ufbx::{CoordinateAxes, CoordinateAxis, ErrorType, LoadOpts, WarningType};

use super::text_checks::{blank_out_nuls, check_blocks};
use crate::budget::Budget;
use crate::text::without_byte_order_mark;
use crate::{Error, ErrorKind, ReadOptions, Result};

const BINARY_MARK: &str = "Kaydara FBX Binary";
/// How many bytes are searched for a header.
const SNIFF_BYTES: usize = 4096;

pub fn looks_like(text: &str) -> bool {
    text.starts_with(BINARY_MARK) || text.starts_with("; FBX") || text.contains("FBXHeaderExtension:")
}

/// Limits `ufbx` to what is left of `budget`. It takes a limit of zero for no limit.
pub fn allocator(budget: &Budget) -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts { memory_limit: budget.left().max(1).try_into().unwrap_or(usize::MAX), ..Default::default() }
}

/// Parses everything but geometry, animation and embedded files.
pub fn outline(bytes: &[u8], budget: &Budget) -> Result<ufbx::SceneRoot> {
    parse(bytes, budget, LoadOpts { ignore_all_content: true, ..LoadOpts::default() })
}

/// Parses a whole file, and converts its axes and its unit as far as `wanted` asks.
pub fn load(bytes: &[u8], budget: &Budget, wanted: &ReadOptions) -> Result<ufbx::SceneRoot> {
    let mut options = LoadOpts {
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        // A node stands at its pivot, so that a door turns on its hinge.
        pivot_handling: ufbx::PivotHandling::AdjustToRotationPivot,
        geometry_transform_helper_name: "geometry".into(),
        scale_helper_name: "scale".into(),
        target_camera_axes: standard_axes(Axis::Y),
        target_light_axes: standard_axes(Axis::Y),
        use_blender_pbr_material: true,
        clean_skin_weights: true,
        ..LoadOpts::default()
    };
    if !wanted.standard_axes && !wanted.to_meters {
        return parse(bytes, budget, options);
    }
    let outline = outline(bytes, budget)?;
    if wanted.standard_axes {
        options.target_axes = up(&outline).map(standard_axes).unwrap_or(outline.settings.axes);
        options.handedness_conversion_axis = ufbx::MirrorAxis::X;
    }
    if wanted.to_meters {
        // `ufbx` scales by the declared unit over the target, which is 1 metre unless the declared unit is wrong.
        options.target_unit_meters = wanted.meters_per_unit.map_or(1.0, |unit| outline.settings.unit_meters / unit);
    }
    options.space_conversion = if has_unit_in_roots(&outline) {
        ufbx::SpaceConversion::AdjustTransforms
    } else {
        ufbx::SpaceConversion::ModifyGeometry
    };
    parse(bytes, budget, options)
}

/// Whether the vertices are in metres and the root nodes scale them to the file's unit, as Blender writes by default.
/// Undoing that leaves no scale, whereas with its other settings it would add one.
fn has_unit_in_roots(scene: &ufbx::Scene) -> bool {
    let is_scaled = |root: &ufbx::Node| {
        let scale = root.local_transform.scale.x.abs();
        libm::log(scale * scene.settings.unit_meters).abs() <= libm::log(scale).abs()
    };
    let roots = &scene.root_node.children;
    let scaled = roots.iter().filter(|root| is_scaled(root)).count();
    scene.metadata.exporter == ufbx::Exporter::BlenderBinary && 2 * scaled >= roots.len()
}

pub fn up(scene: &ufbx::Scene) -> Option<Axis> {
    match scene.settings.axes.up {
        CoordinateAxis::PositiveX | CoordinateAxis::NegativeX => Some(Axis::X),
        CoordinateAxis::PositiveY | CoordinateAxis::NegativeY => Some(Axis::Y),
        CoordinateAxis::PositiveZ | CoordinateAxis::NegativeZ => Some(Axis::Z),
        CoordinateAxis::Unknown => None,
    }
}

/// The right-handed axes with this up axis that a quarter turn takes to glTF's.
fn standard_axes(up: Axis) -> CoordinateAxes {
    use CoordinateAxis::{NegativeY, PositiveX, PositiveY, PositiveZ};
    let [right, up, front] = match up {
        Axis::X => [NegativeY, PositiveX, PositiveZ],
        Axis::Y => [PositiveX, PositiveY, PositiveZ],
        Axis::Z => [PositiveX, PositiveZ, NegativeY],
    };
    CoordinateAxes { right, up, front }
}

fn parse(bytes: &[u8], budget: &Budget, options: LoadOpts) -> Result<ufbx::SceneRoot> {
    let mut bytes = Cow::from(without_byte_order_mark(bytes));
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(SNIFF_BYTES)]);
    if !looks_like(&head) {
        return Err(Error::new(
            ErrorKind::UnknownFormat,
            "this is not an FBX file: it has neither the binary nor the text header",
        ));
    }
    if !head.starts_with(BINARY_MARK) {
        check_blocks(&bytes)?;
        if bytes.contains(&0) {
            blank_out_nuls(bytes.to_mut())?;
        }
        // Only a line feed ends a comment for the parser.
        if !bytes.contains(&b'\n') {
            for byte in bytes.to_mut().iter_mut().filter(|byte| **byte == b'\r') {
                *byte = b'\n';
            }
        }
    }
    ufbx::load_memory(&bytes, with_limits(budget, options)).map_err(|cause| match error(&cause, budget) {
        error if error.kind == ErrorKind::Invalid => match place_of_error(&bytes, budget) {
            Some(place) => error.at(place),
            None if cause.type_ == ErrorType::Unknown => {
                Error::invalid("the FBX objects do not fit together, as when nodes form a cycle; export it again")
            }
            None => error,
        },
        error => error,
    })
}

/// `ufbx` gives no place for an error, but it reports its progress, so a second attempt shows
/// roughly where it stops. `None` if the error appears only after everything is read.
fn place_of_error(bytes: &[u8], budget: &Budget) -> Option<String> {
    const MAX_PROGRESS_REPORTS: u64 = 1 << 20;
    let mut reached = 0;
    let mut note = |progress: &ufbx::Progress| {
        reached = progress.bytes_read as usize;
        ufbx::ProgressResult::Continue
    };
    let options = LoadOpts {
        progress_cb: ufbx::ProgressCb::Mut(&mut note),
        progress_interval_hint: 1 + bytes.len() as u64 / MAX_PROGRESS_REPORTS,
        ..with_limits(budget, LoadOpts::default())
    };
    ufbx::load_memory(bytes, options).err()?;
    let before = bytes.get(..reached).filter(|before| before.len() < bytes.len())?;
    Some(if bytes.starts_with(BINARY_MARK.as_bytes()) {
        format!("near byte {reached}")
    } else {
        format!("near line {}", 1 + memchr::memchr_iter(b'\n', before).count())
    })
}

fn with_limits<'a>(budget: &Budget, options: LoadOpts<'a>) -> LoadOpts<'a> {
    LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        temp_allocator: allocator(budget),
        result_allocator: allocator(budget),
        ..options
    }
}

pub fn error(cause: &ufbx::Error, budget: &Budget) -> Error {
    let (kind, message) = match cause.type_ {
        ErrorType::TruncatedFile | ErrorType::Io => {
            (ErrorKind::Invalid, "the file ends too early; it may have been cut short".to_owned())
        }
        ErrorType::OutOfMemory | ErrorType::MemoryLimit | ErrorType::AllocationLimit => {
            return budget.exceeded("its contents");
        }
        ErrorType::UnsupportedVersion => {
            (ErrorKind::Unsupported, format!("FBX version {} is not read; export it as FBX 2020", cause.info()))
        }
        ErrorType::Unknown => (ErrorKind::Invalid, "the FBX data is damaged; export it again".to_owned()),
        _ => (ErrorKind::Invalid, format!("the FBX data is damaged: {} {}", cause.description, cause.info())),
    };
    Error::new(kind, message.trim_end())
}

pub fn report_warnings(scene: &ufbx::Scene, warnings: &mut Warnings) {
    for warning in &scene.metadata.warnings {
        let code = match warning.type_ {
            WarningType::IndexClamped | WarningType::TruncatedArray | WarningType::BadUnicode => Code::Repaired,
            WarningType::UnsupportedVersion | WarningType::DuplicateObjectId => Code::Suspicious,
            _ => Code::IgnoredInput,
        };
        let times = if warning.count > 1 { format!(" ({} times)", warning.count) } else { String::new() };
        let message = format!("{}{times}", warning.description);
        match scene.elements.get(warning.element_id as usize).filter(|element| !element.name.is_empty()) {
            Some(element) => warnings.add_at(code, format!("object '{}'", element.name), message),
            None => warnings.add(code, message),
        }
    }
}
