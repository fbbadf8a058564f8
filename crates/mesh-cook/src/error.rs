/// Why shapes could not be cooked, written or read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Scene(#[from] mesh_ops::Error),
    #[error("no node is named as a collision proxy, like UCX_Chair_00 or Chair-colonly")]
    NoProxies,
    #[error("'{shape}' needs repairs, which --no-repair forbids: {needs}")]
    NeedsRepair { shape: String, needs: String },
    /// The format, the engine or the index width has no room for a shape.
    #[error("{0}")]
    CannotHold(String),
    #[error("no valid hull of '{0}' was found within the limits")]
    NoHull(String),
    #[error("the stream is damaged at byte {offset}: {cause}")]
    Damaged { offset: usize, cause: &'static str },
    #[error("{0}")]
    Unsupported(String),
}

impl Error {
    /// The stable name that scripts see.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Scene(error) => error.code(),
            Self::NoProxies => "no-match",
            Self::NeedsRepair { .. } | Self::NoHull(_) => "refused",
            Self::CannotHold(_) => "cannot-hold",
            Self::Damaged { .. } => "invalid-input",
            Self::Unsupported(_) => "unsupported",
        }
    }
}
