//! Commands that pose a character or edit its skin.

mod attach;
mod corpus;
mod pose;
mod skin;
