//! Colours and strokes. The palette is that of Okabe and Ito, which the colour-blind can tell apart.

use bunhill_design::Factor;

use crate::words::level_names;

/// How a mark is drawn, and its name in the legend.
#[derive(Clone, Debug)]
pub struct Ink {
    pub(crate) colour: &'static str,
    pub(super) name: Option<String>,
    pub(super) is_dashed: bool,
    pub(crate) is_square: bool,
    pub(super) size: Option<f64>,
    pub(super) opacity: f64,
}

/// The first choice, and what goes down.
pub const BLUE: Ink = Ink::of("#0072b2");
/// The second choice.
pub const ORANGE: Ink = Ink::of("#e69f00");
/// The third choice.
pub const GREEN: Ink = Ink::of("#009e73");
/// The fourth choice.
pub const PINK: Ink = Ink::of("#cc79a7");
/// A light blue.
pub const SKY: Ink = Ink::of("#56b4e9");
/// Vermilion: what goes up, or needs attention.
pub const RED: Ink = Ink::of("#d55e00");
/// Fitted curves and thresholds.
pub const BLACK: Ink = Ink::of("#1c2430");
/// The bulk.
pub const GREY: Ink = Ink::of("#a3abb5");

impl Ink {
    const fn of(colour: &'static str) -> Self {
        Self { colour, name: None, is_dashed: false, is_square: false, size: None, opacity: 1.0 }
    }

    /// The ink of a category. After seven come Tol's muted colours, as squares; after 28 they repeat.
    pub fn nth(category: usize) -> Self {
        const MUTED: [&str; 7] = ["#332288", "#999933", "#882255", "#44aa99", "#ddcc77", "#aa4499", "#117733"];
        let (round, place) = (category / MUTED.len() % 4, category % MUTED.len());
        let ink = if round % 2 == 0 {
            [BLUE, ORANGE, GREEN, PINK, SKY, RED, BLACK][place].clone()
        } else {
            Self::of(MUTED[place])
        };
        Self { is_square: round == 1 || round == 2, ..ink }
    }

    /// A named ink for each level of a factor, from the category `first` on.
    pub fn of_levels(factor: &Factor, first: usize) -> Vec<Self> {
        level_names(factor).into_iter().zip(first..).map(|(name, category)| Self::nth(category).named(name)).collect()
    }

    /// With no entry in the legend.
    pub fn unnamed(self) -> Self {
        Self { name: None, ..self }
    }

    /// With an entry in the legend.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Thin and dashed, for a line of reference.
    pub fn dashed(self) -> Self {
        Self { is_dashed: true, size: Some(1.0), ..self }
    }

    /// With square dots.
    pub fn square(self) -> Self {
        Self { is_square: true, ..self }
    }

    /// With this width of a line, or diameter of a dot, in pixels.
    pub fn size(self, pixels: f64) -> Self {
        Self { size: Some(pixels), ..self }
    }

    /// See-through, from 0 to 1.
    pub fn opacity(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }

    pub(super) fn stroke(&self, usual_width: f64) -> String {
        let dashes = if self.is_dashed { r#" stroke-dasharray="5 4""# } else { "" };
        let cap = if self.is_square { "square" } else { "round" };
        format!(
            r#"fill="none" stroke="{}" stroke-width="{}" stroke-opacity="{:.2}" stroke-linecap="{cap}" stroke-linejoin="round"{dashes}"#,
            self.colour,
            self.size.unwrap_or(usual_width),
            self.opacity
        )
    }

    pub(super) fn fill(&self) -> String {
        format!(r#"fill="{}" fill-opacity="{:.2}""#, self.colour, self.opacity)
    }
}
