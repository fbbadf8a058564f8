//! Finds the meshes and textures of a robot, which lie in ROS packages and are named by URIs such as
//! `package://NAME/meshes/base.stl`.
//!
//! A robot reaches beyond its own folder, so what it finds there must be a mesh or an image by its content.

use std::path::{Path, PathBuf};

use mesh_core::{Limits, Remedy, Setting};

use super::bounds::{holds_more_than_a_project, is_hidden};
use super::{Assets, Kind, Refusal, Roots, explain};
use crate::xml::Document;
use crate::{Result, decode_text};

/// Gazebo names its models as ROS does its packages.
const SCHEMES: [&str; 2] = ["package://", "model://"];

const MANIFEST: &str = "package.xml";

/// What the folder of a robot's description is usually called, and that of its meshes beside it.
const DESCRIPTION_FOLDERS: [&str; 4] = ["urdf", "urdfs", "robot", "robots"];
const MESH_FOLDERS: [&str; 2] = ["meshes", "mesh"];

/// The name of the package, and the path in it.
fn split_uri(reference: &str) -> Option<(&str, &str)> {
    let rest = SCHEMES.iter().find_map(|scheme| reference.strip_prefix(scheme))?;
    let (package, path) = rest.split_once(['/', '\\']).unwrap_or(("", rest));
    Some((package, path.trim_start_matches(['/', '\\'])))
}

fn is_called(folder: &Path, names: &[&str]) -> bool {
    folder.file_name().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
}

impl Assets {
    /// The mesh file at `reference`, and what follows that file's own references.
    pub(crate) fn find_mesh(&self, reference: &str) -> Result<(PathBuf, Assets)> {
        let (file, root) = self.find_in_robot(reference, Kind::Mesh)?;
        // Its textures may lie anywhere in its package.
        let holds_root = |working: &&PathBuf| root.starts_with(working);
        let working = self.bounds().project.as_ref().filter(holds_root).unwrap_or(&root).clone();
        let own = Assets::new(&file, Roots { working: Some(working), ..self.roots.clone() });
        Ok((file, own))
    }

    pub(crate) fn find_robot_texture(&self, reference: &str) -> Result<PathBuf> {
        Ok(self.find_in_robot(reference, Kind::Image)?.0)
    }

    /// Counts what `other` found and consulted as this input's too.
    pub(crate) fn add_log_of(&self, other: &Assets) {
        let (found, consulted) = (other.found(), other.consulted());
        self.log().found.extend(found);
        self.log().consulted.extend(consulted);
    }

    /// The `package://` URI of the input's folder, with a slash at its end, if it lies in a package.
    pub(crate) fn folder_uri(&self) -> Option<String> {
        let (root, name) = self.folders_above().find_map(|folder| Some((folder, self.package_in(folder)?)))?;
        let folders = self.bounds().own.strip_prefix(root).ok()?.iter();
        Some(format!("package://{name}/{}", String::from_iter(folders.map(|it| format!("{}/", it.to_string_lossy())))))
    }

    /// The file at `reference`, and the folder that it was found in.
    fn find_in_robot(&self, reference: &str, kind: Kind) -> Result<(PathBuf, PathBuf)> {
        let uri = split_uri(reference.trim());
        let path = uri.map_or(reference.trim(), |(_, path)| path);
        let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        let mut refusal = Refusal::Missing;
        let attempts = match uri {
            Some((package, path)) => {
                self.package_folders(package, path).into_iter().map(|it| (it.clone(), it)).collect()
            }
            None => self.folders_for_paths(),
        };
        for (base, root) in attempts {
            let within = Assets::new(&root.join(MANIFEST), self.roots.clone());
            for path in [path, &decoded] {
                let found = within.follow(&base, path, kind);
                let found = found.or_else(|refusal| {
                    if refusal == Refusal::OutOfBounds { self.follow(&base, path, kind) } else { Err(refusal) }
                });
                match found {
                    Ok(file) => {
                        self.add_log_of(&within);
                        return Ok((file, root));
                    }
                    Err(other) if refusal == Refusal::Missing => refusal = other,
                    Err(_) => {}
                }
            }
            self.add_log_of(&within);
        }
        let mut error = explain(reference, refusal, kind);
        if kind == Kind::Mesh {
            error.message.insert_str(0, "mesh ");
        }
        match uri {
            Some((package, _)) if refusal == Refusal::Missing => {
                let remedy = Remedy::Set(Setting::Package, format!("{}=DIR", crate::text::excerpt(package)));
                Err(crate::Error { remedies: vec![remedy], ..error })
            }
            _ => Err(error),
        }
    }

    /// The input's folder and those above it, up to one that holds more than a project.
    fn folders_above(&self) -> impl Iterator<Item = &Path> {
        let own = &self.bounds().own;
        let temporary = std::env::temp_dir().canonicalize().unwrap_or_default();
        let is_in_project = move |folder: &&Path| !holds_more_than_a_project(folder) && *folder != temporary;
        let above = own.ancestors().skip(1).take_while(is_in_project);
        self.input.as_ref().map(|_| own.as_path()).into_iter().chain(above)
    }

    /// The name of the package whose manifest is in `folder`.
    fn package_in(&self, folder: &Path) -> Option<String> {
        let manifest = Some(folder.join(MANIFEST)).filter(|file| file.is_file())?;
        let bytes = std::fs::read(&manifest).ok()?;
        self.log().consulted.push(manifest);
        let text = decode_text(&bytes);
        let document = Document::parse(&text, &Limits::default()).ok()?;
        Some(document.root.child("name")?.text.trim().to_owned())
    }

    /// Where `package` may be, the likeliest first.
    fn package_folders(&self, package: &str, path: &str) -> Vec<PathBuf> {
        if let Some((_, given)) = self.roots.packages.iter().rev().find(|(name, _)| name == package) {
            return Vec::from_iter(given.canonicalize());
        }
        let above = Vec::from_iter(self.folders_above());
        let is_named = |folder: &&&Path| self.package_in(folder).is_some_and(|name| name == package);
        let mut folders = Vec::from_iter(above.iter().find(is_named).map(|folder| folder.to_path_buf()));
        if folders.first().is_some_and(|folder| folder.join(path).is_file()) {
            return folders;
        }
        if !package.is_empty() && (!is_hidden(package.as_ref()) || [".", ".."].contains(&package)) {
            folders
                .extend(above.iter().filter(|folder| is_called(folder, &[package])).map(|folder| folder.to_path_buf()));
            let beside = above.iter().filter_map(|folder| folder.join(package).canonicalize().ok());
            folders.extend(beside.filter(|folder| folder.is_dir() && above.iter().any(|it| folder.starts_with(it))));
        }
        // A workspace has its packages side by side, in folders of any name.
        let workspace =
            above.iter().position(|folder| folder.join(MANIFEST).is_file()).and_then(|own| above.get(own + 1));
        let siblings = workspace.into_iter().flat_map(|workspace| self.roots.folders.subfolders_of(workspace));
        folders.extend(siblings.filter(|folder| self.package_in(folder).is_some_and(|name| name == package)));
        // The folder of a download seldom has the package's name, and may have no manifest.
        folders.extend(above.iter().map(|folder| folder.to_path_buf()));
        folders.extend(
            self.bounds()
                .assets
                .iter()
                .flat_map(|root| [root.join(package), root.clone()])
                .filter(|it| it.is_dir() && !is_hidden(package.as_ref())),
        );
        folders
    }

    /// What a plain path may start from, each with the folder that it may reach.
    fn folders_for_paths(&self) -> Vec<(PathBuf, PathBuf)> {
        let above = Vec::from_iter(self.folders_above());
        let Some(&own) = above.first() else { return Vec::new() };
        let package = above.iter().copied().find(|folder| folder.join(MANIFEST).is_file());
        let parent = above.get(1).copied();
        let root = package.or(parent.filter(|_| is_called(own, &DESCRIPTION_FOLDERS))).unwrap_or(own);
        let mut attempts = vec![(own.to_owned(), root.to_owned())];
        let siblings = parent.into_iter().flat_map(|parent| self.roots.folders.subfolders_of(parent));
        attempts.extend(siblings.filter(|it| is_called(it, &MESH_FOLDERS)).map(|meshes| (own.to_owned(), meshes)));
        // Bullet also looks from the folders above.
        attempts.extend(
            above[1..].iter().take_while(|it| it.starts_with(root)).map(|it| (it.to_path_buf(), root.to_owned())),
        );
        attempts
    }
}
