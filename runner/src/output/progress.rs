//! The line that shows long work on a terminal.

use indicatif::{ProgressBar, ProgressStyle};
use std::time::Duration;

/// `gauge` is what indicatif is to draw between the time and the message.
pub fn start(gauge: &str, message: &'static str) -> ProgressBar {
    let template = ["{spinner} {elapsed:>3} ", gauge, "{wide_msg}"].concat();
    let style = ProgressStyle::with_template(&template).expect("the template is sound");
    let bar = ProgressBar::no_length().with_style(style).with_message(message);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
