//! `diff` and `dump`.
