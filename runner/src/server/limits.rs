//! How much a client, and all clients together, may take.

use super::queue::Bounds;
use kerf_protocol::{MOST_FRAME_BYTES, MOST_RUNS_AT_ONCE};
use std::num::NonZeroUsize;
use std::time::Duration;

const MIB: usize = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits (the defaults are a room's; other runners have none)")]
#[group(id = "limits")]
pub struct Arguments {
    /// Jobs that one device runs at once [default: the number of cores, from 2 to 8]
    #[arg(long, value_name = "N")]
    device_workers: Option<NonZeroUsize>,
    /// Jobs that one client runs at once [default: 1]
    #[arg(long, value_name = "N")]
    client_workers: Option<NonZeroUsize>,
    /// Jobs that wait for one device [default: 256]
    #[arg(long, value_name = "N")]
    max_queue: Option<usize>,
    /// Warm workers of all clients together [default: 64]
    #[arg(long, value_name = "N")]
    max_idle_workers: Option<usize>,
    /// Clients at once [default: 128]
    #[arg(long, value_name = "N")]
    max_clients: Option<NonZeroUsize>,
    /// Clients at once from one IP address [default: 64]
    #[arg(long, value_name = "N")]
    max_clients_per_address: Option<NonZeroUsize>,
    /// The size of one request; a client may have twice as much under way [default: 32]
    #[arg(long, value_name = "MIB")]
    max_request: Option<NonZeroUsize>,
    /// The size of all requests under way [default: 1024]
    #[arg(long, value_name = "MIB")]
    max_queued: Option<NonZeroUsize>,
    /// How long a client may leave a reply unread, beyond 4 s for each MiB of it [default: 30]
    #[arg(long, value_name = "SECONDS")]
    max_stall: Option<u32>,
    /// How long running jobs may go on after SIGTERM or Ctrl-C [default: 10]
    #[arg(long, value_name = "SECONDS")]
    grace: Option<u32>,
}

pub struct Limits {
    pub queue: Bounds,
    pub idle_workers: usize,
    pub clients: usize,
    pub clients_per_address: usize,
    pub frame_bytes: usize,
    pub client_bytes: usize,
    pub all_bytes: usize,
    stall: Option<Duration>,
    pub grace: Duration,
}

impl Limits {
    pub fn new(given: &Arguments, is_room: bool) -> Self {
        let or_usual = |given: Option<usize>, usual| given.unwrap_or(if is_room { usual } else { usize::MAX });
        let positive = |given: Option<NonZeroUsize>, usual| or_usual(given.map(NonZeroUsize::get), usual);
        let seconds =
            |given: Option<u32>, usual| given.or(is_room.then_some(usual)).map(|it| Duration::from_secs(it.into()));
        // With a single worker, one endless kernel would stop everybody.
        let cores = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8));
        let request_bytes = positive(given.max_request, 32).saturating_mul(MIB);
        Self {
            queue: Bounds {
                device_workers: positive(given.device_workers, cores),
                client_workers: positive(given.client_workers, 1).min(MOST_RUNS_AT_ONCE),
                length: or_usual(given.max_queue, 256),
            },
            idle_workers: or_usual(given.max_idle_workers, 64),
            clients: positive(given.max_clients, 128),
            clients_per_address: positive(given.max_clients_per_address, 64),
            frame_bytes: request_bytes.min(MOST_FRAME_BYTES),
            client_bytes: request_bytes.saturating_mul(2),
            // Whatever is let in must be able to run once the runner is idle.
            all_bytes: positive(given.max_queued, 1024).saturating_mul(MIB).max(request_bytes.min(MOST_FRAME_BYTES)),
            stall: seconds(given.max_stall, 30),
            grace: seconds(given.grace, 10).unwrap_or_default(),
        }
    }

    pub fn time_to_read(&self, bytes: usize) -> Duration {
        self.stall.map_or(Duration::MAX, |stall| stall + Duration::from_secs_f64(4.0 * bytes as f64 / MIB as f64))
    }
}
