//! Calls the parser, and words what it reports.

use std::borrow::Cow;

use mesh_core::{Axis, Code, Warnings};
use ufbx::{CoordinateAxes, CoordinateAxis, ErrorType, LoadOpts, WarningType};

use crate::budget::Budget;
use crate::cursor::{Cursor, Scalar};
use crate::text::{DECIMAL_COMMA_HINT, without_byte_order_mark};
use crate::{Error, ErrorKind, Result};

const BINARY_MARK: &str = "Kaydara FBX Binary";

pub fn looks_like(text: &str) -> bool {
    text.starts_with(BINARY_MARK) || text.starts_with("; FBX") || text.contains("FBXHeaderExtension:")
}

/// To the parser, a limit of zero is none.
pub fn allocator(budget: &Budget) -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts { memory_limit: budget.left().max(1).try_into().unwrap_or(usize::MAX), ..Default::default() }
}

/// Everything but geometry, animation and embedded files.
pub fn outline(bytes: &[u8], budget: &Budget) -> Result<ufbx::SceneRoot> {
    parse(bytes, budget, LoadOpts { ignore_all_content: true, ..LoadOpts::default() })
}

/// With `match_units`, the scene is in metres and in the usual right-handed frame of its up axis.
pub fn load(bytes: &[u8], budget: &Budget, match_units: bool) -> Result<ufbx::SceneRoot> {
    let mut options = LoadOpts {
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        geometry_transform_helper_name: "geometry".into(),
        scale_helper_name: "scale".into(),
        use_blender_pbr_material: true,
        clean_skin_weights: true,
        ..LoadOpts::default()
    };
    if match_units {
        let outline = outline(bytes, budget)?;
        options.target_unit_meters = 1.0;
        options.target_axes = up(&outline).map(usual_frame).unwrap_or(outline.settings.axes);
        options.handedness_conversion_axis = ufbx::MirrorAxis::X;
        // Blender keeps its vertices in metres and scales the roots to the file's unit, so undoing that leaves no scale.
        options.space_conversion = match outline.metadata.exporter {
            ufbx::Exporter::BlenderBinary => ufbx::SpaceConversion::AdjustTransforms,
            _ => ufbx::SpaceConversion::ModifyGeometry,
        };
    }
    parse(bytes, budget, options)
}

pub fn up(scene: &ufbx::Scene) -> Option<Axis> {
    match scene.settings.axes.up {
        CoordinateAxis::PositiveX | CoordinateAxis::NegativeX => Some(Axis::X),
        CoordinateAxis::PositiveY | CoordinateAxis::NegativeY => Some(Axis::Y),
        CoordinateAxis::PositiveZ | CoordinateAxis::NegativeZ => Some(Axis::Z),
        CoordinateAxis::Unknown => None,
    }
}

/// The frame that a quarter turn takes to glTF's.
fn usual_frame(up: Axis) -> CoordinateAxes {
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
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    if !looks_like(&head) {
        return Err(Error::new(
            ErrorKind::UnknownFormat,
            "this is no FBX file: it has neither the binary nor the text header",
        ));
    }
    if !head.starts_with(BINARY_MARK) {
        check_blocks(&bytes)?;
        if bytes.contains(&0) {
            blank_out_nuls(bytes.to_mut())?;
        }
        // Only a line feed ends a comment for the parser.
        if !bytes.contains(&b'\n') {
            bytes.to_mut().iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
    }
    ufbx::load_memory(&bytes, within(budget, options)).map_err(|cause| match error(&cause, budget) {
        error if error.kind == ErrorKind::Invalid => match place_of_fault(&bytes, budget) {
            Some(place) => error.at(place),
            None if cause.type_ == ErrorType::Unknown => {
                Error::invalid("the FBX objects do not fit together, as when nodes form a cycle; export it again")
            }
            None => error,
        },
        error => error,
    })
}

/// The parser names no place, but it reports its progress, so a second attempt shows about where it stops. `None` if
/// the fault shows only once everything is read.
fn place_of_fault(bytes: &[u8], budget: &Budget) -> Option<String> {
    const MOST_REPORTS: u64 = 1 << 20;
    let mut reached = 0;
    let mut note = |progress: &ufbx::Progress| {
        reached = progress.bytes_read as usize;
        ufbx::ProgressResult::Continue
    };
    let options = LoadOpts {
        progress_cb: ufbx::ProgressCb::Mut(&mut note),
        progress_interval_hint: 1 + bytes.len() as u64 / MOST_REPORTS,
        ..within(budget, LoadOpts::default())
    };
    ufbx::load_memory(bytes, options).err()?;
    let before = bytes.get(..reached).filter(|before| before.len() < bytes.len())?;
    Some(match bytes.starts_with(BINARY_MARK.as_bytes()) {
        true => format!("near byte {reached}"),
        false => format!("near line {}", 1 + memchr::memchr_iter(b'\n', before).count()),
    })
}

fn within<'a>(budget: &Budget, options: LoadOpts<'a>) -> LoadOpts<'a> {
    let (temp_allocator, result_allocator) = (allocator(budget), allocator(budget));
    LoadOpts { file_format: ufbx::FileFormat::Fbx, temp_allocator, result_allocator, ..options }
}

/// The parser takes a NUL for the end of the file. One in a comment or after the last statement becomes a space.
fn blank_out_nuls(text: &mut [u8]) -> Result<()> {
    let end = text.iter().rposition(|&byte| byte > b' ').unwrap_or(0);
    let (mut line, mut in_string, mut in_comment) = (1, false, false);
    for (at, byte) in text.iter_mut().enumerate() {
        match *byte {
            b'\n' | b'\r' => (in_string, in_comment) = (false, false),
            b'"' => in_string = !in_string,
            b';' => in_comment |= !in_string,
            0 if in_comment || at > end => *byte = b' ',
            // Zeros are what a crash leaves of a part of a file.
            0 => {
                return Err(
                    Error::invalid("a NUL byte stands outside a comment; export it again").at(format!("line {line}"))
                );
            }
            _ => {}
        }
        line += usize::from(*byte == b'\n');
    }
    Ok(())
}

/// The parser takes the end of a text for the end of every open block, and so would accept half a file. It also reads
/// an array that is longer than it declares, as one with decimal commas is.
fn check_blocks(bytes: &[u8]) -> Result<()> {
    let (mut cursor, mut depth) = (Cursor::new(bytes), 0usize);
    let (mut declared, mut commas) = (None, 0);
    while !cursor.rest().is_empty() {
        cursor.start_row();
        let (line, mut in_string) = (cursor.line(), false);
        for (at, &byte) in line.iter().enumerate() {
            match byte {
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b',' => commas += 1,
                b';' => break,
                b'*' => {
                    (declared, commas) =
                        (Cursor::new(&line[at + 1..line.len().min(at + 24)]).count(Scalar::I32, "").ok(), 0)
                }
                b'{' => depth += 1,
                b'}' => {
                    depth = depth.saturating_sub(1);
                    // A comma may follow the last number.
                    if let Some(declared) = declared.take().filter(|&declared| commas > declared) {
                        return Err(
                            cursor.invalid(format!("an array of {declared} has more numbers{DECIMAL_COMMA_HINT}"))
                        );
                    }
                }
                _ => {}
            }
        }
    }
    if depth > 0 { Err(cursor.expected("the '}' that closes a block", &[])) } else { Ok(()) }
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
