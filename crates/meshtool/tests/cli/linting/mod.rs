//! `check` and `repair`.
