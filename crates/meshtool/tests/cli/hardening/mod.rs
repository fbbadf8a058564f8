//! Damaged, degenerate and oversized inputs.
