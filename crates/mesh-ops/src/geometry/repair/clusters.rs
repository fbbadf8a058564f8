//! Groups the connected components of a mesh by which lie near each other.

use mesh_geom::bvh::Bvh;
use mesh_geom::faults::Mesh;
use mesh_geom::{Aabb, UnionFind};

/// The triangles of each set of connected components whose boxes come within twice `margin` of each other.
pub fn clusters(mesh: &Mesh, margin: f32) -> Vec<Vec<u32>> {
    let mut connected = UnionFind::new(mesh.vertices.len());
    for &[a, b, c] in &mesh.triangles {
        connected.join(a, b);
        connected.join(a, c);
    }
    let components = connected.numbering();
    let mut boxes = vec![Aabb::EMPTY; components.kept.len()];
    for (&vertex, &component) in mesh.vertices.iter().zip(&components.numbers) {
        boxes[component as usize] = boxes[component as usize].union(Aabb::around([vertex]).grown(margin));
    }

    // A flood through the boxes. Each leaves the tree when it is reached, so a dense soup does not take all pairs.
    let tree = Bvh::build(boxes.len(), 4, |component| boxes[component]);
    let mut flood = Flood { left: vec![true; tree.nodes.len()], cluster_of: vec![None; boxes.len()], tree, boxes };
    let mut count = 0;
    for seed in 0..flood.boxes.len() {
        if flood.cluster_of[seed].is_none() {
            let mut waiting = vec![seed];
            while let Some(component) = waiting.pop() {
                flood.take_touching(0, flood.boxes[component], count, &mut waiting);
            }
            count += 1;
        }
    }
    let mut clusters = vec![Vec::new(); count];
    for (triangle, corners) in (0..).zip(&mesh.triangles) {
        clusters[flood.cluster_of[components.numbers[corners[0] as usize] as usize].unwrap_or(0)].push(triangle);
    }
    clusters
}

struct Flood {
    boxes: Vec<Aabb>,
    tree: Bvh,
    /// For each node of the tree, whether it still has a box that is in no cluster.
    left: Vec<bool>,
    cluster_of: Vec<Option<usize>>,
}

impl Flood {
    /// Puts the free boxes below the node at `index` that touch `bounds` into `cluster`, and adds them to `taken`.
    fn take_touching(&mut self, index: usize, bounds: Aabb, cluster: usize, taken: &mut Vec<usize>) {
        let node = self.tree.nodes[index];
        if !self.left[index] || !node.bounds.touches(&bounds) {
            return;
        }
        if node.count == 0 {
            let children = [index + 1, index + node.link as usize];
            for child in children {
                self.take_touching(child, bounds, cluster, taken);
            }
            self.left[index] = children.iter().any(|&child| self.left[child]);
            return;
        }
        let items = &self.tree.order[node.link as usize..][..node.count as usize];
        for item in items.iter().map(|&item| item as usize) {
            if self.cluster_of[item].is_none() && self.boxes[item].touches(&bounds) {
                self.cluster_of[item] = Some(cluster);
                taken.push(item);
            }
        }
        self.left[index] = items.iter().any(|&item| self.cluster_of[item as usize].is_none());
    }
}
