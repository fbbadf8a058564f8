use std::fmt;

/// Why an input failed, as scripts see it.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Problem {
    pub code: &'static str,
    pub message: String,
    pub place: Option<String>,
}

impl Problem {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), place: None }
    }

    /// The message, after the place.
    pub fn located(&self) -> String {
        self.place.as_ref().map_or(self.message.clone(), |place| format!("{place}: {}", self.message))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

impl From<anyhow::Error> for Problem {
    /// Takes the code and the place from the library's error, and puts any context before its message.
    fn from(error: anyhow::Error) -> Self {
        let mut problem = if let Some(problem) = error.downcast_ref::<Self>() {
            problem.clone()
        } else if let Some(cause) = error.downcast_ref::<mesh_io::Error>() {
            Self { place: cause.place.clone(), ..Self::new(cause.kind.code(), &cause.message) }
        } else if let Some(cause) = error.downcast_ref::<mesh_ops::Error>() {
            Self::new(cause.code(), cause.to_string())
        } else if let Some(cause) = error.downcast_ref::<mesh_cook::Error>() {
            Self::new(cause.code(), cause.to_string())
        } else if let Some(cause) = error.downcast_ref::<mesh_cook::cooked::LoadError>() {
            Self::new("invalid-input", cause.to_string())
        } else {
            Self::new("io", error.root_cause().to_string())
        };
        for context in error.chain().rev().skip(1) {
            problem.message = format!("{context}: {}", problem.message);
        }
        problem
    }
}
