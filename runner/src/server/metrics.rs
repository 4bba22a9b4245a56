//! What Prometheus is told. Labels come from this machine and from fixed lists, never from a client.

use super::Server;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use std::time::Duration;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    clients: Gauge,
    idle_workers: Gauge,
    request_bytes: Gauge,
    waiting: Family<Labels<1>, Gauge>,
    running: Family<Labels<1>, Gauge>,
    jobs: Family<Labels<2>, Counter>,
    refusals: Family<Labels<1>, Counter>,
    wait_seconds: Histogram,
    job_seconds: Histogram,
}

/// Counts in a gauge until it is dropped.
pub struct Counted(Gauge);

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("kerf");
        macro_rules! register {
            ($($name:ident: $metric:expr, $help:literal;)*) => {{
                $(let $name = $metric; registry.register(stringify!($name), $help, Clone::clone(&$name));)*
                Self { registry, $($name),* }
            }};
        }
        register! {
            clients: Gauge::default(), "Clients that are let in";
            idle_workers: Gauge::default(), "Warm workers that have no job";
            request_bytes: Gauge::default(), "The size of the requests under way";
            waiting: Family::default(), "Jobs in a device's queue";
            running: Family::default(), "Jobs that hold a worker";
            jobs: Family::default(), "Jobs that have ended";
            refusals: Family::default(), "Connections and requests that were turned away";
            wait_seconds: Histogram::new(exponential_buckets(0.005, 4.0, 9)), "Time in the queue";
            job_seconds: Histogram::new(exponential_buckets(0.005, 4.0, 9)), "Time in a worker";
        }
    }

    pub fn waiting(&self, device: &str) -> Counted {
        Counted::within(&self.waiting, device)
    }

    pub fn running(&self, device: &str) -> Counted {
        Counted::within(&self.running, device)
    }

    pub fn job_ended(&self, device: &str, status: &str, waited: Duration, took: Duration) {
        self.jobs.get_or_create(&[("device", device.into()), ("status", status.into())]).inc();
        self.wait_seconds.observe(waited.as_secs_f64());
        self.job_seconds.observe(took.as_secs_f64());
    }

    pub fn refused(&self, reason: &'static str) {
        self.refusals.get_or_create(&[("reason", reason.into())]).inc();
    }
}

pub fn text(server: &Server) -> String {
    let metrics = &server.metrics;
    metrics.clients.set(server.seats.total() as i64);
    metrics.idle_workers.set(server.warm.count() as i64);
    metrics.request_bytes.set(server.request_bytes.total() as i64);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &metrics.registry).expect("writing to memory does not fail");
    text
}

impl Counted {
    fn within(family: &Family<Labels<1>, Gauge>, device: &str) -> Self {
        let gauge = family.get_or_create(&[("device", device.into())]).clone();
        gauge.inc();
        Self(gauge)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}
