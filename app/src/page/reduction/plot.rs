//! Size over time. The scale is logarithmic, since each halving is worth as much as the last.

use crate::page::words::grouped;
use leptos::prelude::*;

const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 170.0;
/// The edges of the curve's field. The labels are outside it.
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 18.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 22.0;
const LABEL_WIDTH: f64 = 60.0;
const MOST_TIME_TICKS: f64 = 6.0;

#[derive(Clone, Copy)]
pub struct Point {
    pub seconds: f64,
    pub tokens: usize,
}

struct Scales {
    seconds: f64,
    /// The powers of ten at the bottom and at the top.
    decades: (u32, u32),
}

impl Scales {
    fn new(points: &[Point], seconds: f64) -> Self {
        let decades = points.iter().map(|point| point.tokens.max(1).ilog10());
        let (low, high) = (decades.clone().fold(1, u32::min), decades.fold(1, u32::max) + 1);
        Self { seconds: seconds.max(0.5), decades: (low, high) }
    }

    fn x(&self, seconds: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * seconds / self.seconds
    }

    fn y(&self, tokens: f64) -> f64 {
        let (low, high) = (f64::from(self.decades.0), f64::from(self.decades.1));
        BOTTOM - (BOTTOM - TOP) * (tokens.max(1.0).log10() - low) / (high - low)
    }

    /// Round times, each with its label.
    fn time_ticks(&self) -> Vec<(f64, String)> {
        let least = self.seconds / MOST_TIME_TICKS;
        let unit = 10_f64.powf(least.log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit >= least).unwrap_or(10.0);
        let times = (0..=(self.seconds / step) as u32).map(|index| f64::from(index) * step);
        times.map(|time| (time, format!("{time:.*} s", usize::from(step < 1.0)))).collect()
    }
}

/// A staircase from the end of the first run until now, and the field below it.
fn curve(points: &[Point], seconds: f64, scales: &Scales) -> Option<impl IntoView + use<>> {
    let y = |point: &Point| scales.y(point.tokens as f64);
    let (start, first) = points.first().map(|first| (scales.x(first.seconds), y(first)))?;
    let (now, last) = (scales.x(seconds), y(points.last()?));
    let stairs: String =
        points.iter().map(|point| format!("H{:.1}V{:.1}", scales.x(point.seconds), y(point))).collect();
    let line = format!("M{start:.1} {first:.1}{stairs}H{now:.1}");
    Some(view! {
        <path class="area" d=format!("{line}V{BOTTOM}H{start:.1}Z") />
        <path class="curve" d=line />
        <circle cx=now cy=last r="4" />
    })
}

/// The first run is of the whole kernel, and often takes longer than all the others.
fn first_run(until: f64, scales: &Scales) -> impl IntoView + use<> {
    let width = scales.x(until) - LEFT;
    let label = (width > LABEL_WIDTH)
        .then(|| view! { <text class="time" x={LEFT + width / 2.0} y={BOTTOM - 8.0}>"first run"</text> });
    view! {
        <rect x=LEFT y=TOP width=width height={BOTTOM - TOP} />
        {label}
    }
}

#[component]
pub fn Plot(points: Signal<Vec<Point>>, seconds: Signal<f64>) -> impl IntoView {
    let drawing = move || {
        let (points, seconds) = (points.get(), seconds.get());
        let scales = Scales::new(&points, seconds);
        let size_tick = |decade| {
            let tokens = 10_u64.pow(decade);
            let y = scales.y(tokens as f64);
            view! {
                <line x1=LEFT x2=RIGHT y1=y y2=y />
                <text class="size" x={LEFT - 8.0} y=y>{grouped(tokens)}</text>
            }
        };
        let time_tick = |(time, label)| view! { <text class="time" x=scales.x(time) y={HEIGHT - 5.0}>{label}</text> };
        view! {
            {(scales.decades.0..=scales.decades.1).map(size_tick).collect_view()}
            {scales.time_ticks().into_iter().map(time_tick).collect_view()}
            {first_run(points.first().map_or(seconds, |first| first.seconds), &scales)}
            {curve(&points, seconds, &scales)}
        }
    };
    view! {
        <svg class="plot" viewBox=format!("0 0 {WIDTH} {HEIGHT}") role="img" aria-label="Tokens over time">
            {drawing}
        </svg>
    }
}
