/// Why an operation could not be done.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are told of with their variant")]
pub enum Error {
    /// A pattern chose nothing.
    #[error("no {kind} matches '{pattern}'; {}", suggest(.near))]
    NoMatch { kind: &'static str, pattern: String, near: Vec<String> },
    /// There is nothing to work on.
    #[error("there is no geometry")]
    NoGeometry,
    /// The surface with this name cannot move without its skeleton.
    #[error("surface '{0}' is skinned, and would come away from its skeleton; leave out --surface to turn both")]
    SkinnedSurface(String),
    /// The clip with this name belongs to another skeleton.
    #[error("clip '{0}' moves no bone that is here")]
    NoSharedBones(String),
    /// The result would be past a limit, which the text names.
    #[error("{0}")]
    TooLarge(String),
    /// The output has no place for the geometry. The text gives the way out.
    #[error("{0}")]
    CannotHold(String),
    /// The request makes no sense for this input. The text gives the cause and the way out.
    #[error("{0}")]
    Refused(String),
}

fn suggest(near: &[String]) -> String {
    if near.is_empty() {
        "none has a name".to_owned()
    } else {
        format!("the nearest names are '{}'", near.join("', '"))
    }
}

impl Error {
    /// The stable name that scripts see.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoMatch { .. } | Self::NoSharedBones(_) => "no-match",
            Self::NoGeometry => "no-geometry",
            Self::SkinnedSurface(_) | Self::Refused(_) => "refused",
            Self::CannotHold(_) => "cannot-hold",
            Self::TooLarge(_) => "too-large",
        }
    }
}

impl From<Error> for mesh_core::Error {
    fn from(error: Error) -> Self {
        use mesh_core::ErrorKind::*;
        let kinds = [NoMatch, NoGeometry, TooLarge, CannotHold, Invalid];
        Self::new(kinds.into_iter().find(|kind| kind.code() == error.code()).unwrap_or(Refused), error.to_string())
    }
}
