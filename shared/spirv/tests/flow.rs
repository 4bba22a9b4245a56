//! Control-flow graphs: what they hold, and that nothing in them overlaps.

use kerf_spirv::{EdgeKind, FlowBlock, FlowEdge, FlowGraph, flow_graphs};

const LOOP: &str = r#"OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
%declared = OpFunction %void None %fn
OpFunctionEnd
%helper = OpFunction %void None %fn
%only = OpLabel
  OpReturn
OpFunctionEnd

%main = OpFunction %void None %fn
%entry = OpLabel
  OpBranch %head
%head = OpLabel
  %c = OpLoad %bool %p
  OpLoopMerge %end %next None
  OpBranchConditional %c %next %end
%next = OpLabel
  OpBranch %head
%end = OpLabel
  OpReturn
OpFunctionEnd
"#;

/// The blocks that an edge joins.
fn ends(graph: &FlowGraph, edge: &FlowEdge) -> [usize; 2] {
    let touching = |(x, y): (f32, f32), side: fn(&FlowBlock) -> f32| {
        graph
            .blocks
            .iter()
            .position(|it| side(it) == y && it.x < x && x < it.x + it.width)
            .expect("an edge ends at a block")
    };
    [touching(edge.points[0], |it| it.y + it.height), touching(edge.points[edge.points.len() - 1], |it| it.y)]
}

#[test]
fn a_loop_has_its_blocks_lines_and_edges() {
    let graphs = flow_graphs(LOOP);
    assert_eq!(graphs.iter().map(|graph| &graph.function).collect::<Vec<_>>(), ["main", "helper"]);
    let FlowGraph { blocks, edges, .. } = &graphs[0];
    assert_eq!((blocks[1].label.as_str(), blocks[1].lines.clone()), ("%head", 12..16));
    assert_eq!(blocks[1].summary, ["3 instructions", "loop header"]);
    assert_eq!(blocks[3].summary, ["1 instruction", "after the loop", "returns"]);
    let edges: Vec<_> = edges.iter().map(|edge| (ends(&graphs[0], edge), edge.kind)).collect();
    assert_eq!(
        edges,
        [([0, 1], EdgeKind::Next), ([1, 2], EdgeKind::True), ([1, 3], EdgeKind::False), ([2, 1], EdgeKind::Back)]
    );
    assert!(blocks.is_sorted_by(|above, below| above.y < below.y));
    assert_tidy(&graphs[0]);
}

#[test]
fn text_that_is_cut_anywhere_gives_the_whole_functions_in_it() {
    for end in 0..LOOP.len() {
        assert_eq!(flow_graphs(&LOOP[..end]).len(), LOOP[..end].matches("OpFunctionEnd").count().saturating_sub(1));
    }
}

/// Left, top, right and bottom.
type Area = [f32; 4];

fn assert_tidy(graph: &FlowGraph) {
    let meet = |a: &Area, b: &Area| a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
    let is_inside = |it: &Area| it[0] >= 0.0 && it[1] >= 0.0 && it[2] <= graph.width && it[3] <= graph.height;
    let boxes: Vec<Area> = graph.blocks.iter().map(|it| [it.x, it.y, it.x + it.width, it.y + it.height]).collect();
    for (at, (block, area)) in graph.blocks.iter().zip(&boxes).enumerate() {
        assert!(is_inside(area) && !boxes[..at].iter().any(|other| meet(area, other)), "{block:?}");
        assert!(block.summary.iter().chain([&block.label]).all(|line| line.chars().count() as f32 <= block.width));
        assert!(block.summary.len() <= 3 && 2.0 * (1 + block.summary.len()) as f32 <= block.height);
    }
    let mut stretches: Vec<(Area, [usize; 2])> = Vec::new();
    for edge in &graph.edges {
        let own @ [source, target] = ends(graph, edge);
        assert_eq!(edge.kind == EdgeKind::Back, graph.blocks[target].y <= graph.blocks[source].y);
        for pair in edge.points.windows(2) {
            let ((x, y), (to_x, to_y)) = (pair[0], pair[1]);
            let line = [x.min(to_x), y.min(to_y), x.max(to_x), y.max(to_y)];
            assert!(
                (x == to_x) != (y == to_y) && is_inside(&line) && !boxes.iter().any(|it| meet(&line, it)),
                "{edge:?}"
            );
            let runs_along = |other: &Area| {
                [(0, 1), (1, 0)].iter().any(|&(across, along)| {
                    [line[across + 2], other[across], other[across + 2]] == [line[across]; 3]
                        && line[along] < other[along + 2]
                        && other[along] < line[along + 2]
                })
            };
            let mut strangers = stretches.iter().filter(|(_, ends)| ends[0] != source && ends[1] != target);
            assert!(!strangers.any(|(other, _)| runs_along(other)), "{edge:?}");
            stretches.push((line, own));
        }
    }
}

/// Writes a function with seeded control flow.
struct Writer {
    text: String,
    labels: usize,
    seed: u64,
}

impl Writer {
    fn new(seed: u64) -> Self {
        Self { text: "%f = OpFunction\n%0 = OpLabel\n".into(), labels: 0, seed }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.seed >> 33) as usize % bound
    }

    /// Ends the block, and starts the next.
    fn end(&mut self, terminator: String, next: usize) {
        self.text += &format!("{terminator}\n%{next} = OpLabel\n");
    }

    /// `exits` are the innermost loop's merge block and continue target.
    fn construct(&mut self, depth: usize, exits: Option<[usize; 2]>) {
        let [merge, a, b, c] = [1, 2, 3, 4].map(|step| self.labels + step);
        self.labels += 4;
        let selection = format!("OpSelectionMerge %{merge} None");
        let (head, arms) = match self.below(4) {
            _ if depth == 0 => return,
            0 => (format!("{selection}\nOpBranchConditional %c %{a} %{merge}"), vec![a]),
            1 => (format!("{selection}\nOpBranchConditional %c %{a} %{b}"), vec![a, b]),
            2 => (format!("{selection}\nOpSwitch %c %{a} 1 %{b} 2 %{c} 3 %{merge}"), vec![a, b, c]),
            _ => {
                self.end(format!("OpBranch %{a}"), a);
                self.end(format!("OpLoopMerge %{merge} %{c} None\nOpBranch %{b}"), b);
                (0..2).for_each(|_| self.construct(depth - 1, Some([merge, c])));
                self.end(format!("OpBranch %{c}"), c);
                return self.end(format!("OpBranchConditional %c %{merge} %{a}"), merge);
            }
        };
        let mut terminator = head;
        for arm in arms {
            self.end(terminator, arm);
            self.construct(depth - 1, exits);
            terminator = match (self.below(6), exits) {
                (0, _) => "OpReturn".into(),
                (exit @ (1 | 2), Some(exits)) => format!("OpBranch %{}", exits[exit - 1]),
                _ => format!("OpBranch %{merge}"),
            };
        }
        self.end(terminator, merge);
    }

    fn graph(self) -> FlowGraph {
        flow_graphs(&(self.text + "OpReturn\nOpFunctionEnd")).remove(0)
    }
}

#[test]
fn structured_code_is_laid_out_without_overlaps() {
    for seed in 0..60 {
        let mut writer = Writer::new(seed);
        (0..if seed == 0 { 40 } else { 2 }).for_each(|_| writer.construct(3, None));
        let graph = writer.graph();
        assert!(seed > 0 || graph.blocks.len() > 500);
        assert_tidy(&graph);
        for edge in graph.edges.iter().filter(|edge| edge.kind == EdgeKind::Back) {
            assert!(graph.blocks[ends(&graph, edge)[1]].summary.contains(&"loop header".into()), "seed {seed}");
        }
    }
}

#[test]
fn any_tangle_of_branches_is_laid_out_without_overlaps() {
    for seed in 0..200 {
        let (mut writer, blocks) = (Writer::new(seed), 2 + seed as usize % 25);
        for next in 1..blocks {
            let [a, b, c] = [(); 3].map(|()| writer.below(blocks));
            let terminators = [
                format!("OpBranch %{a}"),
                format!("OpBranchConditional %c %{a} %{b}"),
                format!("OpSwitch %c %{a} 1 %{b} 2 %{c}"),
            ];
            let terminator = terminators[writer.below(3)].clone();
            writer.end(terminator, next);
        }
        assert_tidy(&writer.graph());
    }
}
