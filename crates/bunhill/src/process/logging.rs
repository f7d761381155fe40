//! The log and the progress line, on stderr.

use std::fmt::Debug;
use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// The form of the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Lines for people
    #[default]
    Text,
    /// One JSON object per line
    Json,
}

struct State {
    stage: &'static str,
    last_shown: Option<Instant>,
    progress_on_screen: bool,
    /// The least severe level that is shown.
    detail: Level,
}

static STATE: Mutex<State> =
    Mutex::new(State { stage: "bunhill", last_shown: None, progress_on_screen: false, detail: Level::TRACE });

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sends events to stderr. Only the first call in a process has an effect.
pub(crate) fn start(format: Format, quiet: bool) {
    if quiet {
        state().detail = Level::WARN;
    }
    let log = Log { format, terminal: format == Format::Text && std::io::stderr().is_terminal() };
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(log));
}

/// Shows nothing but errors from now on. Warnings are still recorded in each file's history.
pub fn log_only_errors() {
    state().detail = Level::ERROR;
}

/// Names the stage that later lines belong to, and returns the one before.
pub(crate) fn enter(stage: &'static str) -> &'static str {
    let mut state = state();
    state.clear_progress();
    state.last_shown = Some(Instant::now());
    std::mem::replace(&mut state.stage, stage)
}

/// A log that cannot be written is no reason to stop.
fn show(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

impl State {
    fn clear_progress(&mut self) {
        if std::mem::take(&mut self.progress_on_screen) {
            show("\r\x1b[K");
        }
    }
}

#[derive(Default)]
struct Fields {
    message: String,
    done: u64,
    total: u64,
}

impl Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        *(if field.name() == "done" { &mut self.done } else { &mut self.total }) = value;
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if field.name() == "message" {
            self.message = bunhill_stage::printable(value);
        }
    }
}

struct Log {
    format: Format,
    terminal: bool,
}

impl<S: Subscriber> Layer<S> for Log {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let (mut fields, level, mut state) = (Fields::default(), *event.metadata().level(), state());
        event.record(&mut fields);
        let Fields { mut message, done, total } = fields;
        if level > state.detail {
            return;
        }
        if level > Level::INFO {
            let pause = Duration::from_millis(if self.terminal { 250 } else { 10_000 });
            if total == 0 || state.last_shown.is_some_and(|last| last.elapsed() < pause) {
                return;
            }
            message = format!("{}%, {done} of {total} {message}", 100 * done / total);
        }
        state.clear_progress();
        state.last_shown = Some(Instant::now());
        state.progress_on_screen = self.terminal && level > Level::INFO;
        let (stage, end) = (state.stage, if state.progress_on_screen { "" } else { "\n" });
        let level = match level {
            Level::ERROR => "error",
            Level::WARN => "warning",
            _ => "info",
        };
        show(&match self.format {
            Format::Text if level == "info" => format!("{stage}: {message}{end}"),
            Format::Text => format!("{stage}: {level}: {message}\n"),
            Format::Json => {
                let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
                format!("{}\n", serde_json::json!({ "time": time, "level": level, "stage": stage, "message": message }))
            }
        });
    }
}
