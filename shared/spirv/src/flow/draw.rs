//! Turns a grid into boxes and lines.
//!
//! An edge runs level only in the gaps between rows. It passes rows through empty cells, or else in a lane beside a
//! column. So it meets no block, and shares a stretch only with edges that end where it does or leave the same switch.

use super::grid::Grid;
use super::read::{Block, Function};
use super::{EdgeKind, FlowBlock, FlowEdge, FlowGraph};
use std::collections::{BTreeMap, HashMap};

const LONGEST_LABEL: usize = 24;
const LINE_HEIGHT: f32 = 2.0;
/// Inside a box, on each side.
const PADDING: (f32, f32) = (1.0, 0.5);
/// Between edges that run side by side, and between those and a box.
const SPACING: f32 = 1.5;

/// How an edge gets past the rows between its ends.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    AboveTarget,
    UnderSource,
    /// Each column has two channels of lanes: an even one on its left, and an odd one on its right.
    Channel(usize),
}

struct Route {
    source: usize,
    target: usize,
    kind: EdgeKind,
    way: Way,
}

/// Stretches that each have an owner and lie in a strip: a channel, or a gap between rows.
#[derive(Default)]
struct Stretches(BTreeMap<(usize, usize), (f32, f32)>);

/// The track of each owner in each strip, and how many tracks each strip has.
struct Tracks {
    places: HashMap<(usize, usize), usize>,
    counts: HashMap<usize, usize>,
}

impl Stretches {
    fn add(&mut self, strip: usize, owner: usize, from: f32, to: f32) {
        let (low, high) = self.0.entry((strip, owner)).or_insert((from, from));
        (*low, *high) = (low.min(from).min(to), high.max(from).max(to));
    }

    /// Short ones get the first tracks, so that an inner loop lies inside an outer one.
    fn share_out(self) -> Tracks {
        let mut stretches: Vec<_> = self.0.into_iter().collect();
        stretches.sort_by(|(_, a), (_, b)| (a.1 - a.0).total_cmp(&(b.1 - b.0)));
        let (mut strips, mut places) = (HashMap::<usize, Vec<Vec<(f32, f32)>>>::new(), HashMap::new());
        for (key @ (strip, _), (low, high)) in stretches {
            let tracks = strips.entry(strip).or_default();
            let is_free = |track: &Vec<(f32, f32)>| track.iter().all(|&(from, to)| to < low || high < from);
            let place = tracks.iter().position(is_free).unwrap_or(tracks.len());
            tracks.resize(tracks.len().max(place + 1), Vec::new());
            tracks[place].push((low, high));
            places.insert(key, place);
        }
        Tracks { places, counts: strips.into_iter().map(|(strip, tracks)| (strip, tracks.len())).collect() }
    }
}

impl Tracks {
    fn room(&self, strip: usize) -> f32 {
        SPACING * self.counts.get(&strip).map_or(0.0, |&count| count as f32)
    }

    /// From the strip's start.
    fn offset(&self, strip: usize, owner: usize) -> f32 {
        SPACING * (self.places[&(strip, owner)] + 1) as f32
    }
}

pub fn graph(function: &Function, grid: &Grid) -> FlowGraph {
    let (mut blocks, routes) = (boxes(&function.blocks), routes(&function.blocks, grid));
    let mut lanes = Stretches::default();
    for route in &routes {
        if let Way::Channel(channel) = route.way {
            lanes.add(channel, route.target, (grid.rows[route.source] + 1) as f32, grid.rows[route.target] as f32);
        }
    }
    let lanes = lanes.share_out();
    let width = place_columns(&mut blocks, grid, &lanes);
    let crossings = crossings(&routes, &blocks, grid, &lanes);

    // The gap of a number is above the row of that number.
    let turns = |route: &Route| {
        let first_owner = if route.kind == EdgeKind::Case { grid.rows.len() + route.source } else { route.target };
        [(grid.rows[route.source] + 1, first_owner), (grid.rows[route.target], route.target)]
    };
    let mut levels = Stretches::default();
    for (route, xs) in routes.iter().zip(&crossings) {
        for ((gap, owner), pair) in turns(route).into_iter().zip(xs.windows(2)).filter(|(_, it)| it[0] != it[1]) {
            levels.add(gap, owner, pair[0], pair[1]);
        }
    }
    let levels = levels.share_out();
    let (gap_tops, height) = place_rows(&mut blocks, grid, &levels);

    let edge = |(route, xs): (&Route, &[f32; 3])| {
        let source = &blocks[route.source];
        let mut points = vec![(xs[0], source.y + source.height)];
        for ((gap, owner), pair) in turns(route).into_iter().zip(xs.windows(2)).filter(|(_, it)| it[0] != it[1]) {
            let y = gap_tops[gap] + levels.offset(gap, owner);
            points.extend([(pair[0], y), (pair[1], y)]);
        }
        points.push((xs[2], blocks[route.target].y));
        FlowEdge { kind: route.kind, points }
    };
    let edges = routes.iter().zip(&crossings).map(edge).collect();
    FlowGraph { function: function.name.into(), width, height, blocks, edges }
}

/// All of one width, and not yet placed.
fn boxes(blocks: &[Block]) -> Vec<FlowBlock> {
    let mut roles = vec![None; blocks.len()];
    for (at, block) in blocks.iter().enumerate() {
        let ending = if block.continuing.is_some() { "after the loop" } else { "merge" };
        let own = block.continuing.map(|_| at);
        for (place, role) in [(block.merge, ending), (block.continuing, "continue"), (own, "loop header")] {
            place.into_iter().for_each(|place| roles[place] = Some(role));
        }
    }
    let unplaced = |(block, role): (&Block, Option<&str>)| {
        let count = kerf_model::counted(block.instructions as u64, "instruction");
        let exit = match block.terminator {
            "OpReturn" | "OpReturnValue" => Some("returns"),
            "OpUnreachable" => Some("unreachable"),
            "OpSwitch" => Some("switch"),
            _ => None,
        };
        let summary: Vec<String> = [count].into_iter().chain(role.into_iter().chain(exit).map(String::from)).collect();
        let label = match block.label.char_indices().nth(LONGEST_LABEL - 1) {
            Some((end, _)) if block.label.chars().count() > LONGEST_LABEL => format!("{}…", &block.label[..end]),
            _ => block.label.into(),
        };
        let longest = summary.iter().chain([&label]).map(|line| line.chars().count()).max().unwrap_or(0);
        let (width, height) =
            (longest as f32 + 2.0 * PADDING.0, (1 + summary.len()) as f32 * LINE_HEIGHT + 2.0 * PADDING.1);
        FlowBlock { label, summary, lines: block.lines.clone(), x: 0.0, y: 0.0, width, height }
    };
    let mut boxes: Vec<FlowBlock> = blocks.iter().zip(roles).map(unplaced).collect();
    let widest = boxes.iter().map(|it| it.width).fold(0.0, f32::max);
    boxes.iter_mut().for_each(|it| it.width = widest);
    boxes
}

fn routes(blocks: &[Block], Grid { rows, columns }: &Grid) -> Vec<Route> {
    // By column and row: a block, or the target of the edges that pass through.
    let mut cells: BTreeMap<(usize, usize), Option<usize>> =
        columns.iter().zip(rows).map(|(&column, &row)| ((column, row), None)).collect();
    let mut routes = Vec::new();
    for (source, block) in blocks.iter().enumerate() {
        for &(target, kind) in &block.successors {
            if rows[target] <= rows[source] {
                routes.push(Route { source, target, kind: EdgeKind::Back, way: Way::Channel(2 * columns[target]) });
                continue;
            }
            let between = rows[source] + 1..rows[target];
            let is_free = |&(_, column): &(Way, usize)| {
                cells.range((column, between.start)..(column, between.end)).all(|(_, user)| *user == Some(target))
            };
            let (above, under) = ((Way::AboveTarget, columns[target]), (Way::UnderSource, columns[source]));
            let is_direct = between.is_empty() || columns[source] <= columns[target];
            let free = if is_direct { [above, under] } else { [under, above] }.into_iter().find(is_free);
            if let Some((_, column)) = free {
                cells.extend(between.map(|row| ((column, row), Some(target))));
            }
            let way = free.map_or(Way::Channel(2 * columns[source] + 1), |(way, _)| way);
            routes.push(Route { source, target, kind, way });
        }
    }
    routes
}

/// Gives the whole width.
fn place_columns(blocks: &mut [FlowBlock], grid: &Grid, lanes: &Tracks) -> f32 {
    let (mut lefts, mut x) = (Vec::new(), SPACING);
    for column in 0..=grid.columns.iter().copied().max().unwrap_or(0) {
        lefts.push(x + lanes.room(2 * column));
        x = lefts[column] + blocks[0].width + lanes.room(2 * column + 1) + 2.0 * SPACING;
    }
    blocks.iter_mut().zip(&grid.columns).for_each(|(block, &column)| block.x = lefts[column]);
    x - SPACING
}

/// For each edge, the x at which it leaves its source, passes the rows between, and enters its target.
fn crossings(routes: &[Route], blocks: &[FlowBlock], grid: &Grid, lanes: &Tracks) -> Vec<[f32; 3]> {
    let middle = |block: usize| blocks[block].x + blocks[block].width / 2.0;
    let of = |&Route { source, target, kind, way }: &Route| {
        let (from, to) = (&blocks[source], &blocks[target]);
        let heading = match way {
            Way::Channel(channel) if kind == EdgeKind::Back => to.x - lanes.offset(channel, target),
            Way::Channel(channel) => from.x + from.width + lanes.offset(channel, target),
            Way::AboveTarget | Way::UnderSource => middle(target),
        };
        // The middle is for edges that enter a block. The two of one branch leave apart.
        let step = if matches!(kind, EdgeKind::False | EdgeKind::Back) { 2.0 * SPACING } else { SPACING };
        let is_straight = way == Way::AboveTarget && grid.columns[source] == grid.columns[target];
        let exit = middle(source) + if is_straight { 0.0 } else { step.copysign(heading - middle(source)) };
        [exit, if way == Way::UnderSource { exit } else { heading }, middle(target)]
    };
    routes.iter().map(of).collect()
}

/// Gives the top of each gap, and the whole height.
fn place_rows(blocks: &mut [FlowBlock], grid: &Grid, levels: &Tracks) -> (Vec<f32>, f32) {
    let mut heights = vec![0.0f32; grid.rows.iter().copied().max().unwrap_or(0) + 2];
    blocks.iter().zip(&grid.rows).for_each(|(block, &row)| heights[row] = heights[row].max(block.height));
    let (mut gap_tops, mut row_tops, mut y) = (Vec::new(), Vec::new(), 0.0);
    for (row, height) in heights.iter().enumerate() {
        let is_margin = row == 0 || row + 1 == heights.len();
        gap_tops.push(y);
        // An arrow's head needs room under the last track.
        row_tops.push(y + (levels.room(row) + SPACING + 0.5).max(if is_margin { 0.0 } else { 2.0 * SPACING }));
        y = row_tops[row] + height;
    }
    blocks.iter_mut().zip(&grid.rows).for_each(|(block, &row)| block.y = row_tops[row]);
    (gap_tops, y)
}
