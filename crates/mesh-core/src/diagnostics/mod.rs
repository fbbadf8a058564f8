//! Errors and warnings with their remedies, and the wording of counts and sizes in messages.

mod error;
mod remedy;
mod warning;
mod wording;

pub use error::{Error, ErrorContext, ErrorKind};
pub use remedy::{Preparation, Remedy, Setting};
pub use warning::{Code, Warning, Warnings};
pub use wording::{byte_size, counted};
