//! Tells formats apart by their first bytes.

use crate::formats::{fbx, obj, stl};
use crate::{Error, ErrorKind, Format, Result, Source, decode_text};

const HEAD: usize = 4096;

pub fn detect(source: &Source, by_extension: Option<Format>) -> Result<Format> {
    let unknown = |message: String| Err(Error::new(ErrorKind::UnknownFormat, message));
    let head = source.slice(0, HEAD)?;
    match head[..] {
        [] => return Err(Error::invalid("the file is empty")),
        [b'g', b'l', b'T', b'F', ..] => return Ok(Format::Glb),
        // The header of a binary STL may start like anything.
        _ if by_extension == Some(Format::Stl) && stl::is_binary_size(&head, source.size()) => return Ok(Format::Stl),
        [b's', b'k', b'0'..=b'9', b'0'..=b'9', ..] => return Ok(Format::MeshSkinned),
        [b's', b'n', b'0'..=b'9', b'0'..=b'9', ..] => return Ok(Format::Skeleton),
        [b'm', b's', b'0'..=b'9', b'0'..=b'9', ..] => return Ok(Format::Mesh),
        [b'a', b'n', b'0'..=b'9', b'0'..=b'9', ..] => return Ok(Format::Anim),
        _ => {}
    }
    let text = decode_text(&head);
    let text = text.trim_start();
    if text.starts_with('{') {
        return Ok(Format::Gltf);
    }
    if let Some(what) = foreign(text) {
        return unknown(format!("this is {what}"));
    }
    let first = first_statement(text).to_ascii_lowercase();
    match () {
        () if text.to_ascii_lowercase().starts_with("# vtk datafile") => return Ok(Format::Vtk),
        () if first.starts_with("meshversionformatted") => return Ok(Format::Medit),
        () if first.starts_with("$meshformat") => return Ok(Format::Gmsh),
        () if first == "ply" => return Ok(Format::Ply),
        () if first.split_whitespace().next() == Some("solid") => return Ok(Format::Stl),
        () if head.contains(&0) && stl::is_binary_size(&head, source.size()) => return Ok(Format::Stl),
        () if !obj::looks_like(text) && fbx::looks_like(text) => return Ok(Format::Fbx),
        // Its files have no mark, and may open with any length of comment.
        () if by_extension == Some(Format::Tetgen) && first.is_empty() => return Ok(Format::Tetgen),
        () => {}
    }
    if obj::looks_like(text) {
        return Ok(Format::Obj);
    }
    match by_extension {
        Some(format) => Ok(format),
        None => {
            let names: Vec<&str> = Format::ALL.iter().map(|format| format.name()).collect();
            unknown(format!("the format is unknown; those that are read are {}", names.join(", ")))
        }
    }
}

fn first_statement(text: &str) -> &str {
    text.split(['\n', '\r']).map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or("")
}

/// Names what else a file that was taken for a mesh often is.
fn foreign(text: &str) -> Option<&'static str> {
    let first = first_statement(text);
    let lowered = first.to_ascii_lowercase();
    let roblox = first.strip_prefix("version ").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    Some(match () {
        () if first.starts_with('<') && text.contains("<VTKFile") => "an XML VTK file; save it as legacy .vtk",
        () if first.contains("[MeshSerializer_v") => "an OGRE mesh, not a UNIGINE one",
        () if first.contains("[Serializer_v") => "an OGRE skeleton, not a UNIGINE one",
        () if first.starts_with("MFEM ") => "an MFEM mesh, not a UNIGINE one",
        () if roblox => "a Roblox mesh, not a UNIGINE one",
        () if first.starts_with("RSRC") || first.starts_with("RSCC") => "a Godot resource, not a UNIGINE mesh",
        () if first.starts_with("version https://git-lfs") => "a Git LFS pointer; run `git lfs pull` to fetch the file",
        () if lowered.starts_with("<!doctype html") || lowered.starts_with("<html") => "an HTML page, not a mesh",
        () => return None,
    })
}
