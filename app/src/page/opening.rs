//! The ways in which a case comes in: as a file, in the address, or as a pasted link.

use super::browser::{on_paste, worker_script};
use super::storage;
use super::workspace::Workspace;
use crate::messages::{Order, Source, Work};
use crate::web_worker::WebWorker;
use gloo::events::{EventListener, EventListenerOptions, EventListenerPhase};
use kerf_model::limits;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

impl Workspace {
    /// Call it once the editor is there.
    pub fn take_cases(self) {
        self.take_dropped_files();
        on_paste(Closure::<dyn Fn(String) -> bool>::new(move |text: String| self.open_link(&text)).into_js_value());
        let open_address = move || self.open_link(&window().location().hash().unwrap_or_default());
        open_address();
        // A new address for a page that is already open differs only in its fragment, and loads nothing.
        window_event_listener(leptos::ev::hashchange, move |_| {
            if !open_address() {
                self.runs.connect(storage::runner_address());
            }
        });
        // Else a reload would open the link again, in place of what came after it.
        let leave_link = move |text: &String, _: Option<&String>, _| {
            let address = window().location().hash().unwrap_or_default();
            if !address.is_empty() && !kerf_link::decode(&address).is_ok_and(|it| it.case.lines().eq(text.lines())) {
                storage::clear_fragment();
            }
        };
        Effect::watch(move || self.editor.source.read().text.clone(), leave_link, false);
    }

    pub fn open_file(self, files: Option<web_sys::FileList>) {
        let Some(file) = files.and_then(|files| files.get(0)) else { return };
        leptos::task::spawn_local(async move {
            match read(&file).await {
                Ok((text, _)) if self.open_link(&text) => {}
                Ok((text, extension)) => self.start_over(&Source { text, extension }),
                Err(cause) => self.editor.trouble.set(Some(format!("{}: {cause}", file.name()))),
            }
        });
    }

    /// Opens a file that is dropped anywhere on the page, before CodeMirror can paste its bytes as text.
    fn take_dropped_files(self) {
        for name in ["dragover", "drop"] {
            let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
            let take = move |event: &web_sys::Event| {
                let carried = event.unchecked_ref::<web_sys::DragEvent>().data_transfer();
                let Some(carried) = carried.filter(|carried| carried.types().includes(&"Files".into(), 0)) else {
                    return;
                };
                event.prevent_default();
                event.stop_propagation();
                if name == "drop" {
                    self.open_file(carried.files());
                }
            };
            EventListener::new_with_options(&window(), name, options, take).forget();
        }
    }
}

/// Its text, and the extension that goes with that.
async fn read(file: &web_sys::File) -> Result<(String, String), String> {
    let extension = file.name().rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
    limits::SOURCE_BYTES.check(file.size() as u64)?;
    let bytes = wasm_bindgen_futures::JsFuture::from(file.array_buffer()).await.map_err(|_| "it cannot be read")?;
    let bytes = js_sys::Uint8Array::new(&bytes).to_vec();
    if extension != "spv" && !kerf_spirv::is_binary(&bytes) {
        return Ok((kerf_case::decode(&bytes), extension));
    }
    match WebWorker::new(worker_script()).ask(&Order::Disassemble(bytes), None).await {
        Work::Disassembled(text) => text.map(|text| (text, "spvasm".into())),
        _ => Err("it cannot be disassembled".to_owned()),
    }
}
