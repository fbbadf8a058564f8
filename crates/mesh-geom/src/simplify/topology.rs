//! Tells whether a collapse keeps the topology, by the link condition of Dey, Edelsbrunner, Guha and Nekhayev,
//! "Topology Preserving Edge Contraction" (1999).

use super::mesh::{Corner, Mesh, Spoke, edges};

/// The faces at the two ends of an edge.
#[derive(Default)]
pub struct Patch {
    pub ends: [u32; 2],
    /// The corners at each end. A face on the edge itself is in both lists.
    pub stars: [Vec<Corner>; 2],
    spokes: [Vec<Spoke>; 2],
}

/// Whether the edge of these `sides` is anything but an ordinary edge between two faces. The front and the back of a
/// double-sided sheet count as one face.
pub fn is_rim(sides: &[Spoke]) -> bool {
    let first = sides[0].opposite;
    let Some(second) = sides.iter().map(|side| side.opposite).find(|&it| it != first) else { return true };
    sides.iter().any(|side| side.opposite != first && side.opposite != second)
}

impl Patch {
    pub fn gather(&mut self, mesh: &Mesh, ends: [u32; 2]) {
        self.ends = ends;
        for (end, point) in ends.into_iter().enumerate() {
            self.stars[end].clear();
            self.stars[end].extend(mesh.star(point));
        }
    }

    /// Whether the face of `corner`, which is at `end`, goes with the edge.
    #[inline]
    pub fn is_dying(&self, end: usize, corner: &Corner) -> bool {
        corner.others.contains(&self.ends[1 - end])
    }

    /// The corners of the faces that outlive the edge, each with its end.
    pub fn survivors(&self) -> impl Iterator<Item = (usize, Corner)> + '_ {
        let at =
            |end: usize| self.stars[end].iter().filter(move |it| !self.is_dying(end, it)).map(move |&it| (end, it));
        at(0).chain(at(1))
    }

    /// All the faces, each once.
    pub fn faces(&self) -> impl Iterator<Item = u32> + '_ {
        let further = self.stars[1].iter().filter(|corner| !self.is_dying(1, corner));
        self.stars[0].iter().chain(further).map(|corner| corner.face())
    }

    /// Between two ordinary points, each neighbour comes next in exactly one face. Only the two that lie across the edge
    /// may be common, and no face at one end may lie on a face at the other.
    fn keeps_ordinary_topology(&self) -> bool {
        let mut common = 0;
        for first in &self.stars[0] {
            for second in &self.stars[1] {
                common += usize::from(first.others[0] == second.others[0]);
                if first.others == [second.others[1], second.others[0]] {
                    return false;
                }
            }
        }
        common == 2
    }

    /// The sides from one `end` to `point`.
    fn sides_to(&self, end: usize, point: u32) -> &[Spoke] {
        let spokes = &self.spokes[end];
        let first = spokes.partition_point(|spoke| spoke.end < point);
        let count = spokes[first..].iter().take_while(|spoke| spoke.end == point).count();
        &spokes[first..first + count]
    }

    pub fn keeps_topology(&mut self, mesh: &Mesh) -> bool {
        let [a, b] = self.ends;
        if mesh.is_ordinary[a as usize] && mesh.is_ordinary[b as usize] {
            return self.keeps_ordinary_topology();
        }
        mesh.spokes(a, &mut self.spokes[0]);
        mesh.spokes(b, &mut self.spokes[1]);
        let own_sides = self.sides_to(0, b);
        // Joining two rims by way of an inner edge would pinch the surface.
        if !is_rim(own_sides) && self.spokes.iter().all(|spokes| edges(spokes).any(is_rim)) {
            return false;
        }
        for from_a in edges(&self.spokes[0]) {
            let neighbour = from_a[0].end;
            let from_b = self.sides_to(1, neighbour);
            if from_b.is_empty() {
                continue;
            }
            // The two edges to a common neighbour become one, which is sound only if a face between them goes.
            let closes_a_loop = own_sides.iter().all(|side| side.opposite != neighbour);
            // The face would leave an edge behind that no other face has.
            let leaves_an_edge =
                from_a.iter().all(|side| side.opposite == b) && from_b.iter().all(|side| side.opposite == a);
            // Two faces would come to lie on each other, as in a tetrahedron.
            let doubles_a_face = from_a.iter().any(|side| from_b.iter().any(|other| other.opposite == side.opposite));
            if closes_a_loop || leaves_an_edge || doubles_a_face {
                return false;
            }
        }
        true
    }
}
