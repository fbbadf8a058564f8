//! Smooths the jagged borders between sets of triangles.

const MAX_PASSES: usize = 4;

/// Gives a triangle the label that two of its `neighbours` share, which always shortens the border.
pub fn straighten<T: Copy + PartialEq>(
    labels: &mut [T],
    neighbours: impl Fn(usize) -> [Option<usize>; 3],
    may_take: impl Fn(usize, T) -> bool,
) {
    for _ in 0..MAX_PASSES {
        let mut is_straight = true;
        for triangle in 0..labels.len() {
            let [a, b, c] = neighbours(triangle).map(|neighbour| neighbour.map(|it| labels[it]));
            let shared = if a.is_some() && (a == b || a == c) {
                a
            } else if b == c {
                b
            } else {
                None
            };
            if let Some(label) = shared.filter(|&label| label != labels[triangle] && may_take(triangle, label)) {
                labels[triangle] = label;
                is_straight = false;
            }
        }
        if is_straight {
            return;
        }
    }
}
