//! The names by which artists mark collision proxies for Unreal and Godot.

/// The shape that the name of a proxy asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The triangles as they are.
    Trimesh,
    /// A convex hull.
    Convex,
    /// A box.
    Box,
    /// A sphere.
    Sphere,
    /// A capsule.
    Capsule,
}

/// Unreal's prefixes.
const PREFIXES: [(&str, Kind); 4] =
    [("UCX_", Kind::Convex), ("UBX_", Kind::Box), ("USP_", Kind::Sphere), ("UCP_", Kind::Capsule)];

/// Godot's suffixes, each with whether the mesh is drawn as well.
const SUFFIXES: [(&str, Kind, bool); 5] = [
    ("colonly", Kind::Trimesh, false),
    ("convcolonly", Kind::Convex, false),
    ("col", Kind::Trimesh, true),
    ("convcol", Kind::Convex, true),
    ("rigid", Kind::Convex, true),
];

/// What the name of a collision proxy says.
pub struct Proxy<'a> {
    /// The shape to make of the mesh.
    pub kind: Kind,
    /// The name of the render mesh that the proxy belongs to.
    pub owner: &'a str,
    /// Whether the engine also renders the mesh.
    pub is_drawn: bool,
    /// Whether each connected component of the mesh is a shape of its own, as in Unreal.
    pub splits: bool,
}

/// `name` without a number such as `_01`, or Blender's `.001`.
fn without_number(name: &str) -> &str {
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    if stem.len() == name.len() {
        return name;
    }
    stem.strip_suffix(['_', '.']).unwrap_or(name)
}

/// The part of `name` before its last word, and that word, as Godot finds its suffixes.
fn split_suffix(name: &str) -> Option<(&str, &str)> {
    name.trim_end_matches(|it: char| it.is_ascii_digit() || "_. ".contains(it)).rsplit_once(['-', '_', '$'])
}

/// Whether Godot takes `name` to end in `suffix`, such as "noimp".
pub fn has_godot_suffix(name: &str, suffix: &str) -> bool {
    split_suffix(name).is_some_and(|(_, last)| last.eq_ignore_ascii_case(suffix))
}

/// Returns `None` if `name` follows neither convention.
pub fn parse(name: &str) -> Option<Proxy<'_>> {
    let has_prefix = |prefix: &str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    if let Some(&(prefix, kind)) = PREFIXES.iter().find(|(prefix, _)| has_prefix(prefix)) {
        return Some(Proxy { kind, owner: without_number(&name[prefix.len()..]), is_drawn: false, splits: true });
    }
    let (owner, last) = split_suffix(name)?;
    let &(_, kind, is_drawn) = SUFFIXES.iter().find(|(suffix, ..)| last.eq_ignore_ascii_case(suffix))?;
    Some(Proxy { kind, owner, is_drawn, splits: false })
}

/// The name of the render mesh that a proxy called `name` belongs to, or `name` itself if that is no proxy's.
pub fn owner_of(name: &str) -> &str {
    parse(name).map_or(name, |proxy| proxy.owner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_conventions() {
        let parsed = |name| parse(name).map(|proxy| (proxy.kind, proxy.owner));
        assert_eq!(parsed("UCX_Tree_01_00"), Some((Kind::Convex, "Tree_01")));
        assert_eq!(parsed("ucp_Pole"), Some((Kind::Capsule, "Pole")));
        assert_eq!(parsed("Wall$ColOnly_02"), Some((Kind::Trimesh, "Wall")));
        assert_eq!(parsed("Rock-convcol.001"), Some((Kind::Convex, "Rock")));
        assert_eq!([parsed("protocol"), parsed("Front_Wheel_01"), parsed("éé")], [None; 3]);
    }
}
