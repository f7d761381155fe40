//! From a sample sheet and a formula to a design matrix, its contrasts and their estimability.
//!
//! A [`Request`] says what the user asked. Resolved against a [`Sheet`], it gives an [`Analysis`],
//! whose design has full rank and whose contrasts can all be estimated.

mod analysis;
mod bridge;
mod contrast;
mod curve;
mod design;
mod expression;
mod factor;
mod formula;
mod grouping;
mod left_out;
mod rank;
mod request;
mod role;
mod scatter;
mod sheet;

pub use analysis::Analysis;
pub use bridge::{Bridge, Bridging};
pub use contrast::{Compared, Contrast, TermTest};
pub use design::Design;
pub use factor::Factor;
pub use formula::{Coding, Formula, Variable};
pub use grouping::{Grouping, Overlap};
pub use left_out::LeftOut;
pub use request::{Comparison, Request};
pub use role::{Role, names_a_time};
pub use sheet::{Join, Sheet};

/// The result of resolving a design.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a design cannot be used. The user can put each right.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The sheet, the formula or a contrast is wrong; the message gives the way out.
    #[error(transparent)]
    Invalid(#[from] bunhill_contracts::Refusal),
    /// The data cannot separate a contrast from the rest of the design.
    #[error("'{contrast}' cannot be estimated: {reason}")]
    Confounded {
        /// The contrast or term.
        contrast: String,
        /// The coefficients that are aliased.
        reason: String,
        /// The factor that it is confounded with, if there is one.
        factor: Option<String>,
    },
}

/// Returns an [`Error::Invalid`].
macro_rules! invalid {
    ($($message:tt)*) => {
        return Err($crate::Error::Invalid(bunhill_contracts::refusal!($($message)*)))
    };
}
use invalid;

/// A name as R's `make.names` leaves it.
fn r_name(name: &str) -> String {
    let mut start = name.chars();
    let valid = match start.next() {
        Some('.') => !start.next().is_some_and(|second| second.is_ascii_digit()),
        first => first.is_some_and(char::is_alphabetic),
    };
    let kept = name.chars().map(|letter| if letter.is_alphanumeric() || letter == '_' { letter } else { '.' });
    (!valid).then_some('X').into_iter().chain(kept).collect()
}

/// The first few of some names, quoted, for a message.
pub fn list<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("'{}'", name.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The position of `name`, or else of the only candidate that differs from it just in letter case.
pub fn find_name<S: AsRef<str>>(name: &str, candidates: &[S]) -> Option<usize> {
    let lower = name.to_lowercase();
    let mut alike = (0..candidates.len()).filter(|&index| candidates[index].as_ref().to_lowercase() == lower);
    let exact = candidates.iter().position(|candidate| candidate.as_ref() == name);
    exact.or_else(|| alike.next().filter(|_| alike.next().is_none()))
}
