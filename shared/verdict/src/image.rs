//! Textures as pictures. Layers lie below one another.

use crate::compare::Comparison;
use crate::{Examination, Mark, Shade};
use kerf_case::Plan;
use kerf_model::{Leaf, Space, Texture};
use serde::{Deserialize, Serialize};

/// Of the longer side, in pixels.
const SIDE: u32 = 192;
const LARGEST_TEXEL: u32 = 24;
/// A smaller texel has no room for a cross, and is filled.
const SMALLEST_CROSS: u32 = 5;
const ALARM: [u8; 4] = [255, 0, 80, 255];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub name: String,
    /// The target, `expect` or `input`.
    pub caption: String,
    pub texture: Texture,
    pub is_output: bool,
    pub wrong_texels: u64,
    pub width: u32,
    #[serde(with = "serde_bytes")]
    pub rgba: Vec<u8>,
}

/// Each texture that the kernel only reads, and each that it writes as every column has it.
pub fn images(plan: &Plan, examination: &Examination) -> Vec<Image> {
    let mut images = Vec::new();
    for buffer in plan.job.buffers.iter().filter(|buffer| buffer.space != Space::ReadWrite) {
        let Some(texture) = buffer.texture else { continue };
        let stored = texture.format.stored;
        let number = |offset| stored.read(&buffer.bytes, offset).map(|bits| stored.to_f64(bits));
        let painter = Painter::new(&buffer.name, texture, number);
        images.push(painter.paint("input", false, number, |_| false));
    }
    for (output, report) in examination.report.buffers.iter().enumerate() {
        let Some(texture) = plan.job.buffers[plan.outputs[output].buffer].texture else { continue };
        let (comparison, scalar) = (Comparison::new(plan, &examination.trials, output), texture.format.stored);
        let number = |column, offset| comparison.value(column, Leaf { offset, scalar }).map(|bits| scalar.to_f64(bits));
        let Some(first) = comparison.columns.iter().position(|column| column.trial.is_some()) else { continue };
        let painter = Painter::new(&report.name, texture, |offset| number(first, offset));
        let mut marks = vec![Mark::Same; report.columns.len()];
        for (column, caption) in report.columns.iter().enumerate() {
            let is_wrong = |offset| {
                let leaf = Leaf { offset, scalar };
                comparison.judge(leaf, &mut marks);
                comparison.shade(column, leaf, marks[column]) >= Shade::Disputed
            };
            images.push(painter.paint(caption, true, |offset| number(column, offset), is_wrong));
        }
    }
    images
}

struct Painter<'a> {
    name: &'a str,
    texture: Texture,
    /// The stored numbers that are shown as black and as white.
    extremes: (f64, f64),
}

impl<'a> Painter<'a> {
    /// A normalized format has its own range. Any other is stretched to that of the numbers.
    fn new(name: &'a str, texture: Texture, number: impl Fn(usize) -> Option<f64>) -> Self {
        let stored = texture.format.stored;
        let extremes = match (texture.format.normalized, stored.is_signed_integer()) {
            (true, false) => (0.0, stored.mask() as f64),
            (true, true) => (-((stored.mask() / 2) as f64), (stored.mask() / 2) as f64),
            (false, _) => {
                let numbers = (0..texture.bytes() as usize).step_by(stored.size()).filter_map(number);
                numbers.filter(|it| it.is_finite()).fold((0.0, 1.0), |(low, high), it| (it.min(low), it.max(high)))
            }
        };
        Self { name, texture, extremes }
    }

    /// Alpha is compared, and not shown.
    fn colour(&self, texel: usize, number: &impl Fn(usize) -> Option<f64>) -> [u8; 4] {
        let (format, (black, white)) = (self.texture.format, self.extremes);
        let level = |channel: usize| {
            let number = number(texel * format.texel_bytes() + channel * format.stored.size());
            ((number.unwrap_or(black) - black) / (white - black) * 255.0).round() as u8
        };
        match (format.channels, format.swapped) {
            (1, _) => [level(0), level(0), level(0), 255],
            (2, _) => [level(0), level(1), 0, 255],
            (_, false) => [level(0), level(1), level(2), 255],
            (_, true) => [level(2), level(1), level(0), 255],
        }
    }

    fn paint(
        &self,
        caption: &str,
        is_output: bool,
        number: impl Fn(usize) -> Option<f64>,
        mut is_wrong: impl FnMut(usize) -> bool,
    ) -> Image {
        let Texture { format, size: [across, rows, layers], .. } = self.texture;
        let down = rows * layers;
        let (zoom, step) = ((SIDE / across.max(down)).clamp(1, LARGEST_TEXEL), across.max(down).div_ceil(SIDE));
        let (width, height) = (across.div_ceil(step) * zoom, down.div_ceil(step) * zoom);
        let texel = |x: u32, y: u32| y as usize * across as usize + x as usize;
        let pixel = |at: u32| self.colour(texel(at % width / zoom * step, at / width / zoom * step), &number);
        let mut pixels: Vec<[u8; 4]> = (0..width * height).map(pixel).collect();
        let mut wrong_texels = 0;
        // Every texel is looked at, since one that is wrong may lie between those that are shown.
        for (x, y) in (0..down).flat_map(|y| (0..across).map(move |x| (x, y))) {
            let start = texel(x, y) * format.texel_bytes();
            if !(start..start + format.texel_bytes()).step_by(format.stored.size()).any(&mut is_wrong) {
                continue;
            }
            wrong_texels += 1;
            for (right, below) in (0..zoom * zoom).map(|at| (at % zoom, at / zoom)) {
                if zoom < SMALLEST_CROSS || right.abs_diff(below).min((right + below).abs_diff(zoom - 1)) <= zoom / 16 {
                    pixels[((y / step * zoom + below) * width + x / step * zoom + right) as usize] = ALARM;
                }
            }
        }
        let (name, caption, rgba) = (self.name.into(), caption.into(), pixels.into_flattened());
        Image { name, caption, texture: self.texture, is_output, wrong_texels, width, rgba }
    }
}
