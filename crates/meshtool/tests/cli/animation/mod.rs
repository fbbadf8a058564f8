//! Commands that pose a character or edit its skin.

mod corpus;
mod pose;
mod skin;
