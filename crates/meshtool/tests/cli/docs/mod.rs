//! The manual, the help and the man pages.

mod help;
mod manual;
