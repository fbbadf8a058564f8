//! Grows charts from patches, by joining neighbours for as long as the seam that is saved is worth the added *strain*
//! (distortion; see [`relax`]).
//!
//! How badly two flat borders fit each other predicts that strain, and picks the joins to try. Each is then relaxed,
//! and is kept only on its measured result. The larger chart of a join is its *host*, and the smaller its *guest*.

use foldhash::HashSet;
use glam::{DVec2, DVec3};
use mesh_geom::parallel::Jobs;
use mesh_geom::{Edges, NONE};

use super::chart::Chart;
use super::patches::{self, MAX_TRIANGLES};
use super::relax::relax;
use super::sheet::Sheet;

/// The strain that is worth a seam as long as the connected piece is wide, as a fraction of the piece's area.
const SEAM_PRICE: f64 = 1.5e-3;
/// The most that one join may add to the mean strain of its chart.
const MAX_ADDED_STRAIN: f64 = 0.01;
/// Joins are not tried whose mean squared misfit is more than this many times the strain allowed.
const HOPELESS_MISFIT: f64 = 2.0;
/// Among joins whose misfit is well below this fraction of the strain allowed, the longest seams go first.
const SLIGHT_MISFIT: f64 = 0.1;
/// Charts that meet on less than one part in this many of their perimeters would make a sprawling shape.
const MAX_EXPOSURE: f64 = 10.0;
/// A chart takes several neighbours in one round if they are this many times smaller.
const SMALL_GUEST: usize = 6;
/// Growth ends once each triangle has been relaxed this often on average.
const MAX_PASSES: usize = 24;
/// A smaller mesh gets the budget of one with this many triangles.
const MIN_BUDGET_TRIANGLES: usize = 50_000;

/// A chart, with what is needed to judge its joins.
struct Growing {
    chart: Chart,
    strain: f64,
    /// The sum of its normals, weighted by area.
    facing: DVec3,
    /// The cosine of the widest angle between `facing` and a triangle.
    min_cosine: f64,
    perimeter: f64,
}

impl Growing {
    fn new(sheet: &Sheet, chart: Chart, strain: f64) -> Self {
        let facing = sheet.facing(&chart.triangles);
        let min_cosine = sheet.min_cosine(&chart.triangles, facing.normalize_or_zero());
        let perimeter = chart.border_ends().map(|[from, to]| chart.uvs[from].distance(chart.uvs[to])).sum();
        Self { chart, strain, facing, min_cosine, perimeter }
    }

    /// Whether no triangle is further from the unit vector `axis` than the angle with this `cosine`.
    fn faces(&self, sheet: &Sheet, axis: DVec3, cosine: f64) -> bool {
        let own = self.min_cosine;
        let shift = self.facing.normalize_or_zero().dot(axis);
        let sine = |cosine: f64| (1.0 - cosine * cosine).max(0.0).sqrt();
        let is_surely_within = own + shift > 0.0 && own * shift - sine(own) * sine(shift) >= cosine;
        is_surely_within || sheet.min_cosine(&self.chart.triangles, axis) >= cosine
    }
}

/// A proposal to join a guest chart to a host chart.
#[derive(Clone, Copy)]
struct Join {
    host: usize,
    guest: usize,
    /// The rigid motion that puts the guest beside the host.
    rotation: DVec2,
    offset: DVec2,
    allowed_strain: f64,
    cost: f64,
}

/// The state of all charts while they grow.
struct Growth<'a> {
    sheet: &'a Sheet,
    /// The cosine of the widest angle that is allowed between a triangle and its chart's mean normal.
    cosine: f64,
    /// A chart that was joined to another leaves `None` behind.
    charts: Vec<Option<Growing>>,
    /// For each triangle, its chart and its index there.
    locations: Vec<[u32; 2]>,
    /// The pairs of charts whose join was tried and refused.
    failed: HashSet<[usize; 2]>,
}

/// Charts in which no triangle is further than `angle` degrees from the mean normal.
pub fn charts(sheet: &Sheet, angle: f64, progress: &(dyn Fn(f64) + Sync)) -> Vec<Chart> {
    // Lowered a little, so that exactly that angle is allowed.
    let cosine = libm::cos(angle.to_radians()) - 1e-9;
    let flatten = |triangles: Vec<u32>| {
        let (right, up) = sheet.facing(&triangles).normalize_or(DVec3::Z).any_orthonormal_pair();
        flatten_patch(sheet, Chart::projected(sheet, &triangles, [right, up]), cosine)
    };
    let patches = patches::gather(sheet, angle);
    let mut growth = Growth {
        sheet,
        cosine,
        charts: patches.into_iter().par_concat(flatten).into_iter().map(Some).collect(),
        locations: vec![[NONE; 2]; sheet.triangles.len()],
        failed: HashSet::default(),
    };
    for chart in 0..growth.charts.len() {
        growth.record_locations(chart);
    }
    let budget = MAX_PASSES * sheet.triangles.len().max(MIN_BUDGET_TRIANGLES);
    let mut spent = 0;
    let mut open: Vec<usize> = (0..growth.charts.len()).collect();
    while spent < budget && !open.is_empty() {
        progress(spent as f64 / budget as f64);
        spent += growth.round(&mut open);
    }
    growth.charts.into_iter().flatten().map(|growing| growing.chart).collect()
}

/// Relaxes a patch, in pieces if it will not lie flat whole.
fn flatten_patch(sheet: &Sheet, projected: Chart, cosine: f64) -> Vec<Growing> {
    if let [only] = projected.triangles[..] {
        return vec![Growing::new(sheet, Chart::single(sheet, only), 0.0)];
    }
    let mut chart = projected.clone();
    let strain = relax(sheet, &mut chart, Chart::corner_uvs, MAX_ADDED_STRAIN * projected.area);
    match strain.map(|strain| Growing::new(sheet, chart, strain)).filter(|it| it.min_cosine >= cosine) {
        Some(whole) => vec![whole],
        None => projected.halves(sheet).into_iter().flat_map(|piece| flatten_patch(sheet, piece, cosine)).collect(),
    }
}

impl Growth<'_> {
    fn get(&self, chart: usize) -> &Growing {
        self.charts[chart].as_ref().expect("no triangle refers to a chart that was joined to another")
    }

    /// Records that the triangles of `chart` belong to it.
    fn record_locations(&mut self, chart: usize) {
        for (at, &triangle) in self.charts[chart].iter().flat_map(|it| &it.chart.triangles).enumerate() {
            self.locations[triangle as usize] = [chart as u32, at as u32];
        }
    }

    /// Tries the best join of each of the `open` charts, and leaves there those that may have another. Returns the
    /// number of triangles that it worked on.
    fn round(&mut self, open: &mut Vec<usize>) -> usize {
        let mut joins: Vec<Join> = open.iter().par_map(|&guest| self.best_join(guest)).flatten().collect();
        joins.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        // Looking at a side of a border costs about an eighth of relaxing a triangle.
        let mut spent = open.iter().map(|&chart| self.get(chart).chart.border.len()).sum::<usize>() / 8;
        *open = joins.iter().map(|join| join.guest).collect();
        let batches = self.batches(joins);
        let outcomes: Vec<Outcome> = batches.iter().par_map(|batch| self.try_batch(batch)).collect();
        let mut changed = Vec::new();
        for (batch, outcome) in batches.iter().zip(outcomes) {
            let host = batch[0].host;
            spent += outcome.spent;
            self.failed.extend(outcome.refused.map(|guest| [host.min(guest), host.max(guest)]));
            if let Some(grown) = outcome.grown {
                for join in batch[..outcome.taken].iter() {
                    self.charts[join.guest] = None;
                }
                self.charts[host] = Some(grown);
                self.record_locations(host);
                changed.push(host);
            }
        }
        for host in changed {
            open.push(host);
            open.extend(self.contacts(host).map(|(_, other)| self.locations[other as usize / 3][0] as usize));
        }
        open.sort_unstable();
        open.dedup();
        open.retain(|&chart| self.charts[chart].is_some());
        spent
    }

    /// The sides of a chart's border that have a neighbour: each as the chart numbers it, with the side of the sheet
    /// that lies across.
    fn contacts(&self, chart: usize) -> impl Iterator<Item = (u32, u32)> {
        let chart = &self.get(chart).chart;
        let across = |side: u32| self.sheet.across[(3 * chart.triangles[side as usize / 3] + side % 3) as usize];
        chart.border.iter().map(move |&side| (side, across(side))).filter(|&(_, other)| other != NONE)
    }

    /// The cheapest allowed join of `guest` to a larger neighbour.
    fn best_join(&self, guest: usize) -> Option<Join> {
        let host_of = |&(_, other): &(u32, u32)| self.locations[other as usize / 3][0] as usize;
        let rank = |chart: usize| (self.get(chart).chart.triangles.len(), chart);
        let may_host =
            |host: usize| rank(host) > rank(guest) && !self.failed.contains(&[host.min(guest), host.max(guest)]);
        let mut contacts: Vec<_> = self.contacts(guest).filter(|contact| may_host(host_of(contact))).collect();
        contacts.sort_by_key(host_of);
        let seams = contacts.chunk_by(|a, b| host_of(a) == host_of(b));
        let mut joins: Vec<Join> = seams.filter_map(|seam| self.propose(host_of(&seam[0]), guest, seam)).collect();
        joins.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        joins.into_iter().find(|join| self.may_join(&[*join]))
    }

    /// Whether the charts of these joins would together be small enough, and face the same way.
    fn may_join(&self, batch: &[Join]) -> bool {
        let members = || batch.iter().map(|join| join.guest).chain([batch[0].host]).map(|chart| self.get(chart));
        let axis = members().map(|member| member.facing).sum::<DVec3>().normalize_or_zero();
        members().map(|member| member.chart.triangles.len()).sum::<usize>() <= MAX_TRIANGLES
            && members().all(|member| member.faces(self.sheet, axis, self.cosine))
    }

    /// Fits the guest to the host along `seam`, by least squares.
    fn propose(&self, host: usize, guest: usize, seam: &[(u32, u32)]) -> Option<Join> {
        let large = self.get(host);
        let small = self.get(guest);
        let ends = |chart: &Chart, side| Edges::ends(&chart.corners, side).map(|vertex| chart.uvs[vertex as usize]);
        let mut pairs = Vec::new();
        let mut length = 0.0;
        let mut smooth_length = 0.0;
        for &(side, other) in seam {
            let [from, to] = ends(&small.chart, side);
            let [host_to, host_from] = ends(&large.chart, 3 * self.locations[other as usize / 3][1] + other % 3);
            let weight = self.sheet.side_length(other);
            pairs.extend([(weight / 2.0, from, host_from), (weight / 2.0, to, host_to)]);
            length += weight;
            smooth_length += if self.sheet.is_crease(other, self.cosine) { 0.0 } else { weight };
        }
        let center = pairs.iter().map(|&(weight, own, _)| own * weight).sum::<DVec2>() / length;
        let host_center = pairs.iter().map(|&(weight, _, hosts)| hosts * weight).sum::<DVec2>() / length;
        let turn = |&(weight, own, hosts): &(f64, DVec2, DVec2)| {
            let (from, to) = (own - center, hosts - host_center);
            DVec2::new(from.dot(to), from.perp_dot(to)) * weight
        };
        let rotation = pairs.iter().map(turn).sum::<DVec2>().normalize_or(DVec2::X);
        let offset = host_center - rotation.rotate(center);
        let gaps =
            pairs.iter().map(|&(weight, own, hosts)| weight * hosts.distance_squared(rotation.rotate(own) + offset));
        let misfit = gaps.sum::<f64>() / length;

        let piece_size = self.sheet.face(small.chart.triangles[0]).piece_size;
        let allowed_strain =
            (SEAM_PRICE * piece_size * smooth_length).min(MAX_ADDED_STRAIN * (large.chart.area + small.chart.area));
        let exposure = small.perimeter.min(large.perimeter) / smooth_length;
        let cost = (misfit / allowed_strain + SLIGHT_MISFIT) * exposure * exposure;
        let is_promising = misfit < HOPELESS_MISFIT * allowed_strain && exposure < MAX_EXPOSURE;
        is_promising.then_some(Join { host, guest, rotation, offset, allowed_strain, cost })
    }

    /// Picks from `joins`, in order, batches that each have one host and that have no chart in common.
    fn batches(&self, joins: Vec<Join>) -> Vec<Vec<Join>> {
        let mut batches: Vec<Vec<Join>> = Vec::new();
        let mut batch_of = foldhash::HashMap::<usize, usize>::default();
        let size = |chart: usize| self.get(chart).chart.triangles.len();
        for join in joins {
            if batch_of.contains_key(&join.guest) {
                continue;
            }
            let batch = *batch_of.entry(join.host).or_insert_with(|| {
                batches.push(Vec::new());
                batches.len() - 1
            });
            let is_small = size(join.guest) * SMALL_GUEST <= size(join.host);
            if batches[batch].first().is_none_or(|first| first.host == join.host && is_small) {
                batches[batch].push(join);
                batch_of.insert(join.guest, batch);
            }
        }
        batches
    }

    /// Tries all the joins of a batch at once, and after each failure only the best third.
    fn try_batch(&self, batch: &[Join]) -> Outcome {
        let mut outcome = Outcome { grown: None, taken: batch.len(), refused: None, spent: 0 };
        loop {
            let joins = &batch[..outcome.taken];
            if self.may_join(joins) {
                outcome.spent += self.get(batch[0].host).chart.triangles.len();
                outcome.spent += joins.iter().map(|join| self.get(join.guest).chart.triangles.len()).sum::<usize>();
                outcome.grown = self.joined(joins);
            }
            match (&outcome.grown, outcome.taken) {
                (Some(_), _) => return outcome,
                (None, 1) => return Outcome { refused: Some(batch[0].guest), ..outcome },
                (None, tried) => outcome.taken = tried.div_ceil(3),
            }
        }
    }

    /// The relaxed chart that `joins` give; `None` if it is too distorted or overlaps itself.
    fn joined(&self, joins: &[Join]) -> Option<Growing> {
        let host = self.get(joins[0].host);
        let mut triangles = host.chart.triangles.clone();
        let mut max_strain = host.strain;
        let mut guest_uvs = Vec::new();
        for join in joins {
            let guest = self.get(join.guest);
            let moved = |at| guest.chart.corner_uvs(at).map(|uv| join.rotation.rotate(uv) + join.offset);
            triangles.extend(&guest.chart.triangles);
            guest_uvs.extend((0..guest.chart.triangles.len()).map(moved));
            max_strain += guest.strain + join.allowed_strain;
        }
        let first_uvs = |at: usize| match at.checked_sub(host.chart.triangles.len()) {
            Some(at) => guest_uvs[at],
            None => host.chart.corner_uvs(at),
        };
        let mut chart = Chart::new(self.sheet, triangles, |at, corner| first_uvs(at)[corner]);
        let strain = relax(self.sheet, &mut chart, |_, at| first_uvs(at), max_strain)?;
        Some(Growing::new(self.sheet, chart, strain))
    }
}

/// The result of trying a batch of joins.
struct Outcome {
    /// The host with the first `taken` guests.
    grown: Option<Growing>,
    taken: usize,
    /// A guest that does not fit even alone.
    refused: Option<usize>,
    /// The number of triangles that were relaxed.
    spent: usize,
}
