//! A k-d tree from which items can be taken and put back, as in Bentley, "K-d Trees for Semidynamic Point Sets"
//! (1990). Unlike a grid, it has no cell walls for a near pair to fall on either side of.

use mesh_geom::GRAIN;

/// The first six coordinates of a key are lengths (a bounding box), and the others are attributes.
pub const LENGTHS: usize = 6;
pub const DIMENSIONS: usize = 9;
/// The relative rounding error of the attribute coordinates, which are sums.
const ATTRIBUTE_ROUNDING: f64 = 1e-6;

/// A search's stack holds a range for each level of a tree of up to 2^32 items, and two children.
const STACK_SIZE: usize = 34;

/// No coordinate is NaN or infinite.
pub type Key = [f32; DIMENSIONS];

struct Slot {
    key: Key,
    item: u32,
    /// The number of items still present in this slot's subtree.
    present_below: u32,
    is_present: bool,
    axis: u8,
}

pub struct Tree {
    slots: Vec<Slot>,
    /// How far from a query an item may be, along each axis.
    radii: [f64; DIMENSIONS],
}

/// What a search does after it has seen an item.
pub enum Next {
    Continue,
    /// Continues only among items whose lengths are within this distance.
    Within(f64),
    Stop,
}

impl Tree {
    pub fn new(items: Vec<(Key, u32)>, radii: [f64; DIMENSIONS]) -> Self {
        let slot = |(key, item)| Slot { key, item, present_below: 0, is_present: true, axis: 0 };
        let mut slots: Vec<Slot> = items.into_iter().map(slot).collect();
        build(&mut slots, &radii);
        Self { slots, radii }
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    pub fn item(&self, slot: usize) -> u32 {
        self.slots[slot].item
    }

    pub fn is_present(&self, slot: usize) -> bool {
        self.slots[slot].is_present
    }

    pub fn set_present(&mut self, slot: usize, present: bool) {
        if std::mem::replace(&mut self.slots[slot].is_present, present) == present {
            return;
        }
        let mut range = 0..self.slots.len();
        loop {
            let middle = range.start + range.len() / 2;
            let below = &mut self.slots[middle].present_below;
            *below = if present { *below + 1 } else { *below - 1 };
            range = match slot.cmp(&middle) {
                std::cmp::Ordering::Less => range.start..middle,
                std::cmp::Ordering::Equal => return,
                std::cmp::Ordering::Greater => middle + 1..range.end,
            };
        }
    }

    /// Calls `visit` with the slot of each item near `key`, roughly nearest first. Each node
    /// visited uses up one of `steps`.
    pub fn search(&self, key: &Key, steps: &mut usize, mut visit: impl FnMut(usize) -> Next) {
        let mut radii = self.radii;
        for axis in LENGTHS..DIMENSIONS {
            radii[axis] += ATTRIBUTE_ROUNDING * (1.0 + f64::from(key[axis]).abs());
        }
        let offset = |slot: &Slot, axis: usize| f64::from(key[axis]) - f64::from(slot.key[axis]);
        // Each entry is a range of slots, with the axis and the distance that separate it from the
        // key.
        let mut stack = [(0, self.slots.len() as u32, 0, 0.0); STACK_SIZE];
        let mut height = 1;
        while height > 0 && *steps > 0 {
            height -= 1;
            let (start, end, axis, away) = stack[height];
            let middle = start + (end - start) / 2;
            if start == end || away > radii[axis as usize] || self.slots[middle as usize].present_below == 0 {
                continue;
            }
            *steps -= 1;
            let slot = &self.slots[middle as usize];
            if slot.is_present && (0..DIMENSIONS).all(|axis| offset(slot, axis).abs() <= radii[axis]) {
                match visit(middle as usize) {
                    Next::Continue => {}
                    Next::Within(radius) => radii[..LENGTHS].fill(radius),
                    Next::Stop => return,
                }
            }
            let across = offset(slot, slot.axis.into());
            let halves = [(start, middle), (middle + 1, end)];
            let (near, far) = (halves[usize::from(across > 0.0)], halves[usize::from(across <= 0.0)]);
            stack[height] = (far.0, far.1, slot.axis, across.abs());
            stack[height + 1] = (near.0, near.1, axis, away);
            height += 2;
        }
    }
}

fn build(slots: &mut [Slot], radii: &[f64; DIMENSIONS]) {
    /// How many items are sampled to choose the axis with the widest spread.
    const SAMPLE: usize = 16;
    let count = slots.len();
    if count <= 1 {
        if let [only] = slots {
            only.present_below = 1;
        }
        return;
    }
    let (mut low, mut high) = (slots[0].key, slots[0].key);
    for slot in slots.iter().step_by(count.div_ceil(SAMPLE)) {
        for (axis, &value) in slot.key.iter().enumerate() {
            low[axis] = low[axis].min(value);
            high[axis] = high[axis].max(value);
        }
    }
    // A radius may be zero.
    let spread = |axis: usize| (f64::from(high[axis]) - f64::from(low[axis])) / radii[axis].max(1e-100);
    let axis = (0..DIMENSIONS).max_by(|&a, &b| spread(a).total_cmp(&spread(b))).unwrap_or(0);
    let (below, middle, above) = slots.select_nth_unstable_by(count / 2, |a, b| a.key[axis].total_cmp(&b.key[axis]));
    middle.axis = axis as u8;
    middle.present_below = count as u32;
    if count > GRAIN {
        rayon::join(|| build(below, radii), || build(above, radii));
    } else {
        build(below, radii);
        build(above, radii);
    }
}
