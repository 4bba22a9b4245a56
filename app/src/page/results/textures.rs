//! The textures of a run, as pictures.

use super::Tracer;
use crate::messages::{Element, Order, Work};
use crate::page::browser::paint;
use crate::page::runs::Runs;
use crate::page::words::counted;
use kerf_model::Texture;
use kerf_verdict::Image;
use leptos::prelude::*;

#[component]
pub fn Textures(runs: Runs, tracer: Tracer) -> impl IntoView {
    let images = RwSignal::new(Vec::new());
    leptos::task::spawn_local(async move {
        if let Work::Images(all) = runs.ask(Order::Images).await {
            images.try_set(all);
        }
    });
    view! {
        <ul class="textures" aria-label="Textures">
            {move || images.get().into_iter().map(|image| view! { <Picture tracer image /> }).collect_view()}
        </ul>
    }
}

#[component]
fn Picture(tracer: Tracer, image: Image) -> impl IntoView {
    let Image { name, caption, texture, is_output, wrong_texels, width, rgba } = image;
    let Texture { format, size: [across, rows, layers], dimension, .. } = texture;
    let canvas = NodeRef::<leptos::html::Canvas>::new();
    canvas.on_load(move |canvas| paint(&canvas, width, &rgba));
    let buffer = name.clone();
    let pick = move |event: web_sys::MouseEvent| {
        let Some(canvas) = canvas.get().filter(|_| is_output) else { return };
        let texel = |at: i32, pixels: i32, texels: u32| {
            (at.max(0) as u64 * u64::from(texels) / pixels.max(1) as u64).min(u64::from(texels) - 1)
        };
        let x = texel(event.offset_x(), canvas.client_width(), across);
        let y = texel(event.offset_y(), canvas.client_height(), rows * layers);
        tracer.pick(Element {
            buffer: buffer.clone(),
            offset: (y * u64::from(across) + x) * format.texel_bytes() as u64,
        });
    };
    let size: Vec<String> = texture.size[..dimension.axes()].iter().map(u32::to_string).collect();
    view! {
        <li title=format!("{format}, {}", size.join(" × "))>
            <canvas node_ref=canvas class:output=is_output role="img" aria-label=format!("{name}: {caption}") on:click=pick></canvas>
            <span><code>{name.clone()}</code> " " <span class="quiet">{caption.clone()}</span></span>
            {(wrong_texels > 0).then(|| view! { <span class="error">"✗ " {counted(wrong_texels, "texel")}</span> })}
        </li>
    }
}
