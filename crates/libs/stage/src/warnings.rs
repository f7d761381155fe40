//! The warnings of one piece of work, kept for its result and its history.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Level, Metadata, Subscriber};

/// The distinct messages of `tracing::warn!` on the thread that does some work, so warn outside parallel loops.
/// Every event still reaches the caller's log.
#[derive(Clone, Debug, Default)]
pub struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    /// Does some work, and returns its warnings beside its result.
    pub fn of<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
        let warnings = Self::default();
        (warnings.during(work), warnings.so_far())
    }

    /// Does some work, and keeps its warnings.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let keeper = Keeper { warnings: self.clone(), log: Dispatch::default() };
        tracing::subscriber::with_default(keeper, work)
    }

    /// Those that have been kept, in order.
    pub fn so_far(&self) -> Vec<String> {
        self.messages().clone()
    }

    fn messages(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An event's message, without the characters by which users' text could drive a terminal.
pub fn printable(message: &dyn Debug) -> String {
    format!("{message:?}").replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

impl Visit for Warnings {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let message = printable(value);
        let mut messages = self.messages();
        if field.name() == "message" && !messages.contains(&message) {
            messages.push(message);
        }
    }
}

struct Keeper {
    warnings: Warnings,
    log: Dispatch,
}

impl Subscriber for Keeper {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN || self.log.enabled(metadata)
    }

    fn event(&self, event: &Event<'_>) {
        if *event.metadata().level() == Level::WARN {
            event.record(&mut self.warnings.clone());
        }
        if self.log.enabled(event.metadata()) {
            self.log.event(event);
        }
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.log.new_span(span)
    }

    fn record(&self, span: &Id, values: &Record<'_>) {
        self.log.record(span, values);
    }

    fn record_follows_from(&self, span: &Id, follows: &Id) {
        self.log.record_follows_from(span, follows);
    }

    fn enter(&self, span: &Id) {
        self.log.enter(span);
    }

    fn exit(&self, span: &Id) {
        self.log.exit(span);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inner_work_has_its_own_warnings_and_passes_them_on() {
        let (inner, outer) = Warnings::of(|| {
            tracing::warn!("before");
            let ((), inner) = Warnings::of(|| {
                tracing::info!("not a warning");
                (0..2).for_each(|_| tracing::warn!("within"));
            });
            inner
        });
        assert_eq!(inner, ["within"]);
        assert_eq!(outer, ["before", "within"]);
    }
}
