//! Groups the channels of `<animation>`s into clips, and finds what each one animates.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use mesh_core::{Channel, Clip, Code, LocalTransform, NodeId, Scene};

use super::baking::{Baker, Track};
use super::curves::Curve;
use super::document::{Document, Xml, descendants, id_in, name_of};
use super::nodes::Hierarchy;
use super::sources::{Sources, input};
use crate::Result;
use crate::text::excerpt;

/// A `<channel>`, with the `<animation>` that it is in.
#[derive(Clone, Copy)]
struct Link<'a> {
    channel: Xml<'a>,
    animation: Xml<'a>,
}

impl<'a> Link<'a> {
    fn target(&self) -> &'a str {
        self.channel.attribute("target").unwrap_or("").trim()
    }
}

/// The channels of one clip.
struct Group<'a> {
    name: &'a str,
    links: Vec<Link<'a>>,
    start: Option<f64>,
    end: Option<f64>,
}

/// Adds the clips. `morphed` has each node that shows a morphed mesh, with its `<morph>`.
pub fn read<'a>(
    document: &Document<'a>,
    hierarchy: &Hierarchy<'a>,
    morphed: &[(NodeId, Xml<'a>)],
    scene: &mut Scene,
) -> Result<()> {
    let mut targets = Targets { document, hierarchy, morphed: HashMap::default() };
    for &(node, morph) in morphed {
        // A channel names the source of the weights, or the array in it.
        let weights = morph.child("targets").and_then(|targets| input(targets, "MORPH_WEIGHT"));
        let Some(source) = weights.and_then(|it| document.find_near("source", it.attribute("source")?, morph)) else {
            continue;
        };
        for id in [Some(source), source.child("float_array")].into_iter().filter_map(|it| it?.attribute("id")) {
            targets.morphed.entry(id).or_default().push(node);
        }
    }
    for group in groups(document)? {
        let channels = targets.bake(&group, scene)?;
        if !channels.is_empty() {
            scene.clips.push(Clip { name: group.name.to_owned(), channels, ..Clip::default() });
        }
    }
    Ok(())
}

fn links_in<'a>(document: &Document, animation: Xml<'a>) -> Result<Vec<Link<'a>>> {
    document.spend(animation, descendants(animation).count(), size_of::<Link>())?;
    let nested = descendants(animation).filter(|element| element.name == "animation");
    Ok(nested.flat_map(|it| it.children_named("channel").map(move |channel| Link { channel, animation: it })).collect())
}

fn groups<'a>(document: &Document<'a>) -> Result<Vec<Group<'a>>> {
    let mut groups = Vec::new();
    let mut in_clips = HashSet::default();
    for clip in document.library("library_animation_clips", "animation_clip") {
        let mut links = Vec::new();
        for animation in
            clip.children_named("instance_animation").filter_map(|it| document.follow(it, "url", "animation"))
        {
            links.extend(links_in(document, animation)?);
        }
        in_clips.extend(links.iter().map(|link| link.channel.span.start));
        let (start, end) = (document.number_attribute(clip, "start")?, document.number_attribute(clip, "end")?);
        groups.push(Group { name: name_of(clip), links, start, end });
    }

    let mut loose = Vec::new();
    for animation in document.library("library_animations", "animation") {
        let mut links = links_in(document, animation)?;
        links.retain(|link| !in_clips.contains(&link.channel.span.start));
        if !links.is_empty() {
            loose.push(Group { name: name_of(animation), links, start: None, end: None });
        }
    }
    // Animations outside any clip play together, unless they animate the same thing. Then they are alternatives.
    let mut seen = HashSet::default();
    if loose.len() > 1 && loose.iter().flat_map(|group| &group.links).all(|link| seen.insert(link.target())) {
        let links = loose.into_iter().flat_map(|group| group.links).collect();
        loose = vec![Group { name: "", links, start: None, end: None }];
    }
    for group in loose {
        groups.extend(split_alternatives(group));
    }
    Ok(groups)
}

/// Puts the first channel for each target in one clip, the second in the next, and so on.
fn split_alternatives(group: Group<'_>) -> Vec<Group<'_>> {
    let mut layers = Vec::<Group>::new();
    let mut uses = HashMap::<&str, usize>::default();
    for link in group.links {
        let layer = uses.entry(link.target()).or_default();
        if *layer == layers.len() {
            let name = if *layer == 0 { group.name } else { name_of(link.animation) };
            layers.push(Group { name, links: Vec::new(), start: None, end: None });
        }
        layers[*layer].links.push(link);
        *layer += 1;
    }
    layers
}

/// The index of the number that a selector such as `.X`, `(2)` or `(3)(0)` picks; 0 without one.
fn selected(selector: &str) -> Option<usize> {
    let index = |text: &str| text.parse::<u16>().ok().map(usize::from);
    match selector {
        "" | ".X" => Some(0),
        ".Y" => Some(1),
        ".Z" => Some(2),
        ".ANGLE" | ".W" => Some(3),
        _ => {
            let inner = selector.strip_prefix('(')?.strip_suffix(')')?;
            match inner.split_once(")(") {
                Some((column, row)) => Some(index(column)? + 4 * index(row)?),
                None => index(inner),
            }
        }
    }
}

/// The tracks of a clip, by node and by whether they are of its morph weights.
type Tracks = BTreeMap<(usize, bool), Vec<Track>>;

struct Targets<'d, 'a> {
    document: &'d Document<'a>,
    hierarchy: &'d Hierarchy<'a>,
    /// The nodes whose morph weights each id stands for.
    morphed: HashMap<&'a str, Vec<NodeId>>,
}

impl<'a> Targets<'_, 'a> {
    fn bake(&self, group: &Group<'a>, scene: &mut Scene) -> Result<Vec<Channel>> {
        let document = self.document;
        let mut tracks = Tracks::new();
        let mut earliest = 0.0_f64;
        for link in &group.links {
            let mut sources = Sources::of(document, link.animation);
            let Some(sampler) = sources.follow(link.channel, "sampler") else { continue };
            let Some(curve) = Curve::read(sampler, &mut sources)? else { continue };
            earliest = earliest.min(curve.times()[0]);
            if !self.add_tracks(link, &Rc::new(curve), scene, &mut tracks)? {
                let target = excerpt(link.target());
                let message = format!("left out the animation of '{target}', which is no transform or morph weight");
                document.warn(Code::IgnoredInput, link.channel, message);
            }
        }

        let start = group.start.unwrap_or(earliest) as f32;
        let end = group.end.map(|end| end as f32).filter(|&end| end > start).unwrap_or(f32::MAX);
        let mut channels = Vec::new();
        for (&(index, is_morph), tracks) in &tracks {
            let node = NodeId(index);
            let baker = Baker { document, element: group.links[0].animation, tracks, start, end };
            if is_morph {
                channels.push(baker.morph_weights(node, scene.morph_weights_of(node))?);
                continue;
            }
            let template = &self.hierarchy.nodes[index].template;
            let (moves, has_shear) = baker.transform(node, &template.transforms)?;
            if has_shear {
                let message = format!("the animated node '{}' loses its shear", excerpt(name_of(template.element)));
                document.warn(Code::IgnoredInput, template.element, message);
            }
            channels.extend(moves);
            scene.nodes[node].transform = LocalTransform::Trs(scene.nodes[node].transform.trs());
        }
        Ok(channels)
    }

    /// Adds a track for each node that `link` animates. Returns whether there is any.
    fn add_tracks(&self, link: &Link<'a>, curve: &Rc<Curve>, scene: &Scene, tracks: &mut Tracks) -> Result<bool> {
        let target = id_in(link.target());
        let mut found = Vec::new();
        let (id, selector) = target.split_at(target.rfind('(').unwrap_or(target.len()));
        for &node in self.morphed.get(id).into_iter().flatten() {
            let first = selected(selector).filter(|first| first + curve.width <= scene.morph_weights_of(node).len());
            found.extend(first.map(|first| ((node.0, true), first)));
        }

        // The target is a node's id, the sids of any nodes on the way down, and a transform's sid with a selector.
        let (path, last) = target.rsplit_once('/').unwrap_or_default();
        let (id, way_down) = match path.split_once('/') {
            Some(parts) if self.hierarchy.all_with("id", path).is_empty() => parts,
            _ => (path, ""),
        };
        for &top in self.hierarchy.all_with("id", id) {
            let mut sids = way_down.split_terminator('/');
            let Some(node) = sids.try_fold(top, |node, sid| self.hierarchy.below(node, "sid", sid)) else { continue };
            let steps = &self.hierarchy.nodes[node.0].template.transforms.steps;
            self.document.spend(link.channel, 1 + steps.len(), size_of::<Track>() + target.len())?;
            let first = steps.iter().find_map(|(step, range)| {
                let first = range.start + selected(last.strip_prefix(step.attribute("sid")?)?)?;
                (first + curve.width <= range.end).then_some(first)
            });
            found.extend(first.map(|first| ((node.0, false), first)));
        }
        self.document.spend(link.channel, found.len(), size_of::<Channel>())?;
        for &(key, first) in &found {
            tracks.entry(key).or_default().push(Track { curve: curve.clone(), first });
        }
        Ok(!found.is_empty())
    }
}
