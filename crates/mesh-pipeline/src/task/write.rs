//! Writes the files of one result, all together or not at all.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use glam::DVec3;
use mesh_core::{Code, ErrorContext, Remedy, Setting, Warning, counted};
use mesh_io::{Format, Sink, StreamSink, WriteOptions};
use mesh_ops::conform::WhenFar;

use super::Surroundings;
use super::conform::{conform, when_far};
use crate::files::{self, Change, Marks, Mode, PathText, Relation, Staging, interim_name};
use crate::step::{Asset, Context, Parts};
use crate::{Destination, Error, ErrorKind, Result};

/// A result whose main scene is conformed to the output format.
pub struct Writer<'a, 'c> {
    asset: Asset,
    format: Format,
    options: WriteOptions,
    context: &'a mut Context<'c>,
    surroundings: &'a Surroundings<'a>,
    /// The files that the input refers to, with links resolved.
    referenced: HashSet<PathBuf>,
    /// What recentring took from the positions of the main scene.
    offset: DVec3,
}

impl<'a, 'c> Writer<'a, 'c> {
    pub fn new(
        asset: Asset,
        format: Format,
        context: &'a mut Context<'c>,
        surroundings: &'a Surroundings<'a>,
        referenced: HashSet<PathBuf>,
    ) -> Result<Self> {
        let mut options = asset.hints.write_options(&context.output.write);
        options.replaces_source = context.output.destination == Destination::InPlace;
        if let (Destination::Folder(root), Some(path)) = (&context.output.destination, &context.task.output) {
            let folder = path.strip_prefix(root).ok().and_then(Path::parent).unwrap_or(Path::new(""));
            options.name_prefix = folder.iter().map(|name| format!("{}/", name.to_string_lossy())).collect();
        }
        // An edit that was killed left its input naming interim files, which this one must give their names back.
        let is_interim = |file: &PathBuf| interim_name(&context.task.input.path, file).as_ref() == Some(file);
        options.keep_material_libraries = options.replaces_source && !referenced.iter().any(is_interim);

        let mut writer = Self { asset, format, options, context, surroundings, referenced, offset: DVec3::ZERO };
        let when_far = when_far(writer.context);
        writer.offset = conform(&mut writer.asset.scene, format, &writer.asset.hints, when_far, writer.context)?;
        Ok(writer)
    }

    pub fn offset(&self) -> Option<DVec3> {
        (self.offset != DVec3::ZERO).then_some(self.offset)
    }

    /// Returns the files that were written, and what would change if they were only checked.
    pub fn write(&mut self) -> Result<(Vec<PathBuf>, Option<Vec<Change>>)> {
        require_no_warnings(self.context)?;
        let task = self.context.task;
        let Some(path) = &task.output else {
            let mut outputs = vec![self.write_stream()?];
            outputs.extend(sidecars_alone(&self.asset, self.surroundings)?);
            return Ok((outputs, None));
        };
        // The format of standard input is known only now.
        let lacks_extension = task.input.is_standard_input() && self.context.output.format.is_none();
        let path = if lacks_extension { path.with_extension(self.format.name()) } else { path.clone() };
        let committed = self.write_files(&path)?;
        Ok((committed.outputs, self.context.output.check_only.then_some(committed.changes)))
    }

    fn write_scene(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.format.write(&self.asset.scene, sink, &self.options, self.context.warnings)
    }

    fn write_stream(&mut self) -> Result<PathBuf> {
        let mut sink = StreamSink::default();
        self.write_scene(&mut sink)?;
        require_no_warnings(self.context)?;
        let (path, written) = match &self.context.output.destination {
            Destination::Device(path) => (path.clone(), std::fs::write(path, &sink.bytes)),
            _ => ("-".into(), io::stdout().write_all(&sink.bytes).and_then(|()| io::stdout().flush())),
        };
        match written {
            // A reader that has seen enough, as `head` has, is no error.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::from(error).context("the output cannot be written"))
            }
            _ => Ok(path),
        }
    }

    fn write_files(&mut self, main: &Path) -> Result<files::Committed> {
        let cannot_write = || format!("'{}' cannot be written", main.shown());
        let is_in_place = self.options.replaces_source;
        let has_parts = self.asset.main_part.is_some() || !self.asset.parts.is_empty();

        let mut staging = self.begin_staging(main)?;
        // Levels of detail ship together, whereas a frame or an extracted surface has to stand alone.
        if self.surroundings.pipeline.parts() == Parts::Beside {
            staging.share_textures();
        }
        if let Some(name) = &self.asset.main_part {
            staging.begin_part(name);
        }
        self.write_scene(&mut staging).with_context(cannot_write)?;
        if staging.mode() == Mode::WriteInPlace {
            self.guard_input(main, &mut staging).with_context(cannot_write)?;
        }
        let mut parts = std::mem::take(&mut self.asset.parts).into_iter();
        while let Some(part) = parts.next().map(Ok).or_else(|| self.asset.next_in_series(self.context.warnings)) {
            let (name, scene) = part?;
            self.asset.scene = scene;
            self.conform_part()?;
            staging.begin_part(&name);
            self.write_scene(&mut staging).with_context(cannot_write)?;
        }
        let own_files: Vec<PathBuf> = staging.targets().cloned().collect();
        stage_sidecars(&self.asset, &mut staging)?;

        require_no_warnings(self.context)?;
        if is_in_place {
            self.require_no_loss()?;
        }
        for target in staging.targets() {
            self.claim(main, target)?;
        }

        // The levels of detail of a model stay when it is edited in place, unless that makes levels too.
        let marks = (!is_in_place || has_parts).then(|| Marks::of(main, self.asset.main_part.is_some()));
        let has_many_files = has_parts || self.format.writes_many_files();
        let mut outdated = self.format.earlier_files(main, &own_files)?;
        if let Some(marks) = &marks
            && (has_many_files || marks.is_on(main))
        {
            outdated.extend(marks.earlier_files(&self.surroundings.claims.listings));
        }
        for file in outdated {
            // The manifest that an input refers to is outdated by an edit in place that needs none.
            let may_remove = || {
                self.surroundings.claims.claim_part(self.surroundings.index, &file).is_ok()
                    || (is_in_place && file != main && self.claim(main, &file).is_ok())
            };
            if !staging.has_target(&file) && may_remove() {
                staging.remove_on_commit(file);
            }
        }

        let writes = staging.mode() != Mode::Check;
        (self.surroundings.before_commit)(&mut staging).with_context(cannot_write)?;
        let committed = staging.commit().with_context(cannot_write)?;
        if let Some(marks) = marks
            && writes
            && (has_many_files || own_files.len() > 1)
        {
            marks.apply(&own_files);
        }
        Ok(committed)
    }

    fn begin_staging(&self, main: &Path) -> Result<Staging> {
        let output = self.context.output;
        let keys = &self.surroundings.claims.keys;
        let mode = match output.destination {
            _ if output.check_only => Mode::Check,
            Destination::InPlace => Mode::WriteInPlace,
            _ => Mode::Write,
        };
        let staging = Staging::new(main, mode, keys);
        if let (Destination::Folder(folder), Some((resolved, _))) = (&output.destination, staging.location())
            && !resolved.starts_with(keys.folder(folder))
        {
            let message = format!("a link takes '{}' outside the output folder", main.shown());
            return Err(Error::new(ErrorKind::OutsideOutput, message));
        }
        Ok(staging)
    }

    /// Conforms a further part. It gets the offset of the main scene, so that the two still line up.
    fn conform_part(&mut self) -> Result<()> {
        let when_far = match (self.offset(), when_far(self.context)) {
            (Some(offset), _) => WhenFar::Subtract(offset),
            (None, WhenFar::Recenter) => WhenFar::Round,
            (None, other) => other,
        };
        conform(&mut self.asset.scene, self.format, &self.asset.hints, when_far, self.context).map(drop)
    }

    /// Sees to it that the input is whole at every moment of an edit in place, and tidies up after one that was killed.
    fn guard_input(&mut self, main: &Path, staging: &mut Staging) -> Result<()> {
        if staging.would_alter(&self.referenced)? {
            let warnings = self.context.warnings.clone();
            self.write_scene(staging.stand_in(&self.surroundings.claims.keys))?;
            *self.context.warnings = warnings;
        }
        let textures: HashSet<&PathBuf> =
            self.asset.scene.images.iter().filter_map(|image| image.path.as_ref()).collect();
        let parts = staging.targets().chain(&self.referenced);
        let interim_names: BTreeSet<PathBuf> = parts.filter_map(|part| interim_name(main, part)).collect();
        for file in interim_names {
            if file.is_file() && !textures.contains(&files::resolve(&file)) && self.claim(main, &file).is_ok() {
                staging.remove_on_commit(file);
            }
        }
        Ok(())
    }

    /// Asks leave to write or remove `file`, which is `main` or lies beside it.
    fn claim(&self, main: &Path, file: &Path) -> Result<()> {
        let Surroundings { claims, index, .. } = *self.surroundings;
        let is_referenced =
            |file: &Path| !self.referenced.is_empty() && self.referenced.contains(&files::resolve(file));
        if !self.options.replaces_source {
            return if file == main && !is_referenced(file) {
                claims.claim(index, file)
            } else {
                claims.claim_part(index, file)
            };
        }
        if file == main {
            return Ok(());
        }
        let relation = match interim_name(main, file) {
            _ if is_referenced(file) => Relation::Referenced,
            Some(interim) if interim == file || is_referenced(&interim) => Relation::Leftover,
            _ => Relation::None,
        };
        claims.claim_in_place(index, file, relation)
    }

    /// Refuses to replace the input with an output that lacks more than the steps asked for.
    fn require_no_loss(&self) -> Result<()> {
        /// The warnings name the others.
        const MOST_NAMED: usize = 3;
        let is_refused = |warning: &&Warning| {
            let code = warning.code;
            code.is_loss()
                && !self.asset.hints.intended_losses.contains(&code)
                && !self.context.policy.allows(code.name())
        };
        let losses: Vec<&Warning> = self.context.warnings.iter().filter(is_refused).collect();
        let Some(first) = losses.first() else { return Ok(()) };
        let named = Vec::from_iter(losses.iter().take(MOST_NAMED).map(|loss| &loss.message[..])).join("; ");
        let mut error =
            Error::new(ErrorKind::Lossy, format!("it is left as it was, since replacing it would lose data ({named})"));
        error.place = first.place.clone();
        error.remedies.push(Remedy::Use(Setting::OutputFolder));
        let codes = Code::ALL.iter().copied().filter(|&code| losses.iter().any(|loss| loss.code == code));
        Err(error.with_remedy(Remedy::Allow(codes.collect())))
    }
}

/// Fails if there is a warning that the policy denies.
pub fn require_no_warnings(context: &Context) -> Result<()> {
    let denied: Vec<&Warning> =
        context.warnings.iter().filter(|warning| context.policy.denies(warning.code.name())).collect();
    let Some(first) = denied.first() else { return Ok(()) };
    let message = format!("strict mode fails it for {}", counted(denied.len(), "warning"));
    Err(Error::new(ErrorKind::Strict, message).with_remedy(Remedy::Allow(vec![first.code])))
}

fn stage_sidecars(asset: &Asset, staging: &mut Staging) -> Result<()> {
    for (path, bytes) in &asset.sidecars {
        if staging.targets().any(|target| files::key(target) == files::key(path)) {
            let message = format!("two outputs would be written to '{}'", path.shown());
            return Err(Error::new(ErrorKind::OutputCollision, message));
        }
        let written = staging.create(path.clone()).and_then(|file| file.write_all(bytes));
        written.with_context(|| format!("'{}' cannot be written", path.shown()))?;
    }
    Ok(())
}

/// Writes the sidecars of a result whose main output is no file.
pub fn sidecars_alone(asset: &Asset, surroundings: &Surroundings) -> Result<Vec<PathBuf>> {
    let Some((first, _)) = asset.sidecars.first() else { return Ok(Vec::new()) };
    let mut staging = Staging::new(first, Mode::Write, &Default::default());
    stage_sidecars(asset, &mut staging)?;
    for target in staging.targets() {
        surroundings.claims.claim_part(surroundings.index, target)?;
    }
    Ok(staging.commit().with_context(|| format!("'{}' cannot be written", first.shown()))?.outputs)
}
