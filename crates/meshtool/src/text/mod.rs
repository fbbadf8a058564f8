//! Text for people and for other programs.

pub mod cooking;
pub mod github;
pub mod mistakes;
pub mod robots;
pub mod shapes;
pub mod terminal;
pub mod wording;
