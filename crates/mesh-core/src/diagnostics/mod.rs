//! Warnings, and the wording of counts and sizes in messages.

mod warning;
mod wording;

pub use warning::{Code, Warning, Warnings};
pub use wording::{byte_size, counted};
