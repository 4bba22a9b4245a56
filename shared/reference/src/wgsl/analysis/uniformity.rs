//! Uniformity analysis, as the specification gives it, with the workgroup as the scope of every rule.
//!
//! The first nodes of each function's graph are its *sources*: what is never uniform, the control
//! flow at its start, and for each parameter its value and what it points to. A caller needs to know
//! only which sources lead to what.

use super::graph::{Graph, Node};
use super::{Findings, functions};
use crate::error::Result;
use crate::wgsl::tree::{
    Action, Behavior, Case, Expr, ExprId, Function, Input, Kind, LocalId, Module, Root, Statement, Write,
};
use crate::wgsl::types::Space;
use kerf_model::Span;

const NEVER_UNIFORM: Node = 0;
const START: Node = 1;

fn value_source(parameter: usize) -> Node {
    2 + 2 * parameter
}

fn contents_source(parameter: usize) -> Node {
    3 + 2 * parameter
}

/// Lists of sources.
struct Summary {
    required: Vec<Node>,
    result: Vec<Node>,
    /// For each parameter that points into the `function` space, what is there afterwards.
    contents: Vec<(usize, Vec<Node>)>,
}

/// A place where paths meet, with a node for each variable that may differ between them.
type Meeting = Vec<(LocalId, Node)>;

struct Walk<'a> {
    module: &'a Module,
    function: &'a Function,
    summaries: &'a [Summary],
    findings: &'a mut Findings,
    graph: Graph,
    /// What each `let` or parameter stands for, and whether that is a view of a whole variable.
    bound: Vec<(Node, bool)>,
    /// What each variable, or the memory behind a pointer parameter, holds at this point.
    held: Vec<Node>,
    required: Vec<(Node, Span)>,
    result: Node,
    on_return: Meeting,
    on_break: Vec<Meeting>,
    on_continue: Vec<Meeting>,
}

pub fn analyse(module: &Module, findings: &mut Findings) -> Result<()> {
    let is_collective = |expr: &Expr| {
        matches!(expr.kind, Kind::Barrier { .. } | Kind::UniformLoad | Kind::Foreign { uniform_control: true, .. })
    };
    if !module.exprs.iter().any(is_collective) {
        return Ok(());
    }
    let mut summaries = Vec::new();
    for (index, _) in functions(module) {
        let inputs = module.entries.iter().find(|entry| entry.function == index).map(|entry| &entry.inputs[..]);
        let summary =
            Walk::new(module, &module.functions[index], &summaries, findings).summarise(inputs.unwrap_or_default())?;
        summaries.push(summary);
    }
    Ok(())
}

impl<'a> Walk<'a> {
    fn new(module: &'a Module, function: &'a Function, summaries: &'a [Summary], findings: &'a mut Findings) -> Self {
        let mut graph = Graph::default();
        while graph.len() < value_source(function.parameters) {
            graph.fresh();
        }
        let initially = |source: fn(usize) -> Node| {
            (0..function.locals.len()).map(move |local| if local < function.parameters { source(local) } else { START })
        };
        let is_local_pointer = |&parameter: &usize| {
            module.types.view_of(function.locals[parameter].ty).is_some_and(|view| view.space == Space::Function)
        };
        Self {
            module,
            function,
            summaries,
            findings,
            bound: initially(value_source).map(|node| (node, true)).collect(),
            held: initially(contents_source).collect(),
            required: Vec::new(),
            result: graph.fresh(),
            on_return: (0..function.parameters)
                .filter(is_local_pointer)
                .map(|parameter| (parameter, graph.fresh()))
                .collect(),
            on_break: Vec::new(),
            on_continue: Vec::new(),
            graph,
        }
    }

    fn summarise(mut self, inputs: &[Vec<Option<Input>>]) -> Result<Summary> {
        let is_uniform = |input: &Option<Input>| {
            matches!(input, Some(Input::WorkgroupId | Input::WorkgroupCount | Input::Subgroup { uniform: true, .. }))
        };
        for parameter in (0..inputs.len()).filter(|&parameter| !inputs[parameter].iter().all(is_uniform)) {
            self.graph.link(value_source(parameter), NEVER_UNIFORM);
        }
        self.block(&self.function.body, START)?;
        if Behavior::of(&self.function.body).has(Behavior::NEXT) {
            self.arrive(&self.on_return.clone())?;
        }
        let varies = self.graph.reversed().reachable([NEVER_UNIFORM]);
        for &(_, span) in self.required.iter().filter(|&&(node, _)| varies[node]) {
            self.findings.breach(span, || {
                "this call must be uniform, but may depend on a value that differs between invocations".into()
            });
        }
        self.findings.spend(self.graph.len() * self.on_return.len())?;
        let sources = |starts: Vec<Node>| {
            let reached = self.graph.reachable(starts);
            (0..value_source(self.function.parameters)).filter(|&source| reached[source]).collect()
        };
        Ok(Summary {
            required: sources(self.required.iter().map(|&(node, _)| node).filter(|&node| !varies[node]).collect()),
            result: sources(vec![self.result]),
            contents: self.on_return.iter().map(|&(parameter, node)| (parameter, sources(vec![node]))).collect(),
        })
    }

    fn meeting(&mut self, statement: &Statement) -> Result<Meeting> {
        self.findings.spend(4 * statement.writes.len())?;
        let local = |&(Write::Assigned(root) | Write::PassedOn(root)): &Write| {
            if let Root::Local(local) = root { Some(local) } else { None }
        };
        let mut locals: Vec<_> = self.function.writes[statement.writes.clone()].iter().filter_map(local).collect();
        locals.sort_unstable();
        locals.dedup();
        Ok(locals.into_iter().map(|local| (local, self.graph.fresh())).collect())
    }

    fn arrive(&mut self, meeting: &Meeting) -> Result<()> {
        meeting.iter().for_each(|&(local, node)| self.graph.link(node, self.held[local]));
        self.findings.spend(2 * meeting.len())
    }

    fn go_on_from(&mut self, meeting: &Meeting) {
        meeting.iter().for_each(|&(local, node)| self.held[local] = node);
    }

    /// Returns the control flow at its end.
    fn block(&mut self, statements: &[Statement], mut control: Node) -> Result<Node> {
        for statement in statements {
            let after = match &statement.action {
                Action::Block(statements) => self.block(statements, control)?,
                Action::If { arms, otherwise } => self.choice(statement, arms, otherwise, control)?,
                Action::Switch { selector, cases } => self.switch(statement, *selector, cases, control)?,
                Action::Loop { body, continuing, break_if } => {
                    self.repeat(statement, body, continuing, *break_if, control)?
                }
                action => self.simple(action, control).map(|()| control)?,
            };
            if statement.behavior != Behavior::NEXT {
                control = after;
            }
            if !statement.behavior.has(Behavior::NEXT) {
                break;
            }
        }
        Ok(control)
    }

    #[inline(never)]
    fn simple(&mut self, action: &Action, control: Node) -> Result<()> {
        let mut exit = None;
        match *action {
            Action::Var(local, value) => {
                self.held[local] = value.map_or(control, |value| self.expression(value, control))
            }
            Action::Let(local, value) => self.bound[local] = (self.expression(value, control), self.is_whole(value)),
            Action::Evaluate(value) => drop(self.expression(value, control)),
            Action::Assign { target, value } => {
                let (place, value) = (self.expression(target, control), self.expression(value, control));
                if let Some(Root::Local(local)) = self.module[target].root {
                    let new = self.graph.both(place, value);
                    self.held[local] = if self.is_whole(target) { new } else { self.graph.both(new, self.held[local]) };
                }
            }
            Action::Return(value) => {
                let value = value.map_or(control, |value| self.expression(value, control));
                self.graph.link(self.result, value);
                exit = Some(self.on_return.clone());
            }
            Action::Break => exit = self.on_break.last().cloned(),
            Action::Continue => exit = self.on_continue.last().cloned(),
            _ => {}
        }
        exit.map_or(Ok(()), |meeting| self.arrive(&meeting))
    }

    /// Walks one of several alternatives, and leaves the variables as they were before it.
    fn alternative(&mut self, body: &[Statement], control: Node, end: &Meeting) -> Result<Node> {
        let before = end.iter().map(|&(local, _)| (local, self.held[local])).collect();
        self.findings.spend(end.len())?;
        let after = self.block(body, control)?;
        if Behavior::of(body).has(Behavior::NEXT) {
            self.arrive(end)?;
        }
        self.go_on_from(&before);
        Ok(after)
    }

    #[inline(never)]
    fn choice(
        &mut self,
        whole: &Statement,
        arms: &[(ExprId, Vec<Statement>)],
        otherwise: &[Statement],
        mut control: Node,
    ) -> Result<Node> {
        let end = self.meeting(whole)?;
        let mut walked = Vec::new();
        for (condition, body) in arms {
            let before = control;
            control = self.expression(*condition, control);
            walked.push((before, self.alternative(body, control, &end)?, Behavior::of(body)));
        }
        let (mut after, mut behavior) = (self.alternative(otherwise, control, &end)?, Behavior::of(otherwise));
        self.go_on_from(&end);
        // `else if` is an `if` inside an `else`, and each one that only falls through reconverges.
        for (before, after_arm, of_arm) in walked.into_iter().rev() {
            behavior = behavior.or(of_arm);
            after = if behavior == Behavior::NEXT { before } else { self.graph.both(after, after_arm) };
        }
        Ok(after)
    }

    #[inline(never)]
    fn switch(&mut self, whole: &Statement, selector: ExprId, cases: &[Case], control: Node) -> Result<Node> {
        let (selector, end, after) = (self.expression(selector, control), self.meeting(whole)?, self.graph.fresh());
        self.on_break.push(end.clone());
        for case in cases {
            let after_case = self.alternative(&case.body, selector, &end)?;
            self.graph.link(after, after_case);
        }
        self.on_break.pop();
        self.go_on_from(&end);
        Ok(after)
    }

    #[inline(never)]
    fn repeat(
        &mut self,
        whole: &Statement,
        body: &[Statement],
        continuing: &[Statement],
        break_if: Option<ExprId>,
        control: Node,
    ) -> Result<Node> {
        let (head, tail, end) = (self.meeting(whole)?, self.meeting(whole)?, self.meeting(whole)?);
        let each_turn = self.graph.fresh();
        self.graph.link(each_turn, control);
        self.arrive(&head)?;
        self.go_on_from(&head);
        self.on_break.push(end.clone());
        self.on_continue.push(tail.clone());
        let mut after = self.block(body, each_turn)?;
        self.on_break.pop();
        self.on_continue.pop();
        if Behavior::of(body).has(Behavior::NEXT) {
            self.arrive(&tail)?;
        }
        if Behavior::of(body).has(Behavior::NEXT.or(Behavior::CONTINUE)) {
            self.go_on_from(&tail);
            after = self.block(continuing, after)?;
            if let Some(condition) = break_if {
                after = self.expression(condition, after);
                self.arrive(&end)?;
            }
            self.arrive(&head)?;
            self.graph.link(each_turn, after);
        }
        self.go_on_from(&end);
        Ok(after)
    }

    fn is_whole(&self, view: ExprId) -> bool {
        self.module.spine(view).into_iter().all(|step| match self.module[step].kind {
            Kind::Local(local) => self.bound[local].1,
            ref kind => matches!(kind, Kind::Same),
        })
    }

    /// What a pointer or reference leads to.
    fn contents(&self, view: ExprId) -> Node {
        let expr = &self.module[view];
        match (self.module.types.view_of(expr.ty), expr.root) {
            (Some(view), Some(Root::Local(local))) if view.space == Space::Function => self.held[local],
            (Some(view), _) if view.writable => NEVER_UNIFORM,
            _ => START,
        }
    }

    /// For a pointer or reference, tells of the place and not of what is there.
    fn expression(&mut self, id: ExprId, control: Node) -> Node {
        let module = self.module;
        let mut value = control;
        for expr in module.spine(id).into_iter().rev().map(|id| &module[id]) {
            let mut operands = vec![value];
            let inner_control = if matches!(expr.kind, Kind::ShortCircuit { .. }) { value } else { control };
            for &arg in expr.args.iter().skip(1) {
                operands.push(if module[arg].time == crate::wgsl::tree::Time::Run {
                    self.expression(arg, inner_control)
                } else {
                    inner_control
                });
            }
            value = self.combine(expr, operands, control);
        }
        value
    }

    #[inline(never)]
    fn combine(&mut self, expr: &Expr, mut operands: Vec<Node>, control: Node) -> Node {
        match expr.kind {
            Kind::Local(local) => operands.push(self.bound[local].0),
            Kind::Load | Kind::Atomic(_) => operands.push(self.contents(expr.args[0])),
            Kind::Call(callee) => return self.call(expr, &self.summaries[callee], &operands, control),
            Kind::Barrier { .. } | Kind::UniformLoad => {
                self.required.push((operands[0], expr.span));
                return control;
            }
            Kind::Foreign { uniform_control, uniform_result, uniform_last_argument, .. } => {
                let last = operands[operands.len() - 1];
                let needs = [uniform_control.then_some(control), uniform_last_argument.then_some(last)];
                self.required.extend(needs.into_iter().flatten().map(|node| (node, expr.span)));
                operands.extend((!uniform_result).then_some(NEVER_UNIFORM));
            }
            _ => {}
        }
        operands.into_iter().reduce(|a, b| self.graph.both(a, b)).unwrap_or(control)
    }

    fn call(&mut self, call: &Expr, callee: &Summary, arguments: &[Node], control: Node) -> Node {
        let mut sources = vec![NEVER_UNIFORM, control];
        for (&arg, &value) in call.args.iter().zip(arguments) {
            sources.extend([value, self.graph.both(value, self.contents(arg))]);
        }
        self.required.extend(callee.required.iter().map(|&source| (sources[source], call.span)));
        let mut gather = |needed: &[Node]| {
            let node = self.graph.fresh();
            self.findings.steps += needed.len() as u64;
            needed.iter().chain(&[START]).for_each(|&source| self.graph.link(node, sources[source]));
            node
        };
        let contents: Vec<_> =
            callee.contents.iter().map(|(parameter, needed)| (call.args[*parameter], gather(needed))).collect();
        let result = gather(&callee.result);
        for (arg, node) in contents {
            if let Some(Root::Local(local)) = self.module[arg].root {
                self.held[local] = if self.is_whole(arg) { node } else { self.graph.both(node, self.held[local]) };
            }
        }
        result
    }
}
