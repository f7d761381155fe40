//! Finds a model's markers among other genotypes, by id and then by alleles.

use std::collections::HashMap;

use bunhill_formats::genetics::genotypes::Marker;

/// Swaps or changes of strand at a smaller share of the markers are exceptions, and say nothing of the others.
const EXCEPTIONAL: f64 = 0.05;

/// How a marker's alleles in the genotypes relate to those in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The marker's place in the genotypes.
    pub marker: usize,
    /// Whether the genotypes count the model's other allele.
    pub swapped: bool,
    /// Whether they name the alleles on the other strand.
    pub flipped: bool,
}

/// Where each of a model's markers is, with the places of those that need a word to the user.
#[derive(Debug, Default)]
pub struct Matching {
    pub links: Vec<Option<Link>>,
    /// A/T and C/G markers, at which a change of strand looks like a swap. They are linked as they are
    /// written, unless `strands_differ`.
    pub ambiguous: Vec<usize>,
    /// Whether many other markers have changed strand.
    pub strands_differ: bool,
    /// Linked, but one side names no allele, or only by a code such as 1 and 2 or A and B.
    pub unchecked: Vec<usize>,
    /// The id is there, with other alleles.
    pub conflicting: Vec<usize>,
}

type Pair<'a> = [Option<&'a str>; 2];

fn pair(marker: &Marker) -> Pair<'_> {
    [marker.effect_allele.as_deref(), marker.other_allele.as_deref()]
}

fn complement(allele: Option<&str>) -> Option<&str> {
    [("A", "T"), ("T", "A"), ("C", "G"), ("G", "C")].iter().find(|(base, _)| Some(*base) == allele).map(|pair| pair.1)
}

fn is_unnamed(marker: &Marker) -> bool {
    pair(marker) == [None; 2] || pair(marker).iter().any(|allele| matches!(allele, Some("1" | "2" | "B")))
}

fn is_indel(marker: &Marker) -> bool {
    matches!(pair(marker), [Some(one), Some(other)] if one.len() != other.len())
}

/// An id without the prefix by which `chr1:100` and `1:100` differ.
fn key(id: &str) -> &str {
    id.split_at_checked(3).filter(|(start, _)| start.eq_ignore_ascii_case("chr")).map_or(id, |(_, rest)| rest)
}

/// Whether no known allele differs, and at least one is known on both sides.
fn agree(one: Pair, other: Pair) -> bool {
    let known = || one.into_iter().zip(other).filter_map(|(one, other)| one.zip(other));
    known().next().is_some() && known().all(|(one, other)| one == other)
}

/// Whether the alleles are swapped and whether they are flipped, if they can be the same two.
fn relate(model: Pair, [first, second]: Pair) -> Option<(bool, bool)> {
    if model == [None; 2] || [first, second] == [None; 2] {
        return Some((false, false));
    }
    let [first_flipped, second_flipped] = [first, second].map(complement);
    let flippable = first_flipped.is_some() && second_flipped.is_some() && !model.contains(&None);
    let readings = [
        (true, [first, second], (false, false)),
        (true, [second, first], (true, false)),
        (flippable, [first_flipped, second_flipped], (false, true)),
        (flippable, [second_flipped, first_flipped], (true, true)),
    ];
    readings.into_iter().find(|&(possible, reading, _)| possible && agree(model, reading)).map(|reading| reading.2)
}

impl Matching {
    /// `has_reference` says that the genotypes' other allele is meant to be the reference's, as in a VCF.
    pub fn new(model: &[Marker], genotypes: &[Marker], has_reference: bool) -> Self {
        let mut matching = Self::link(model, genotypes, true);
        // Where both sides follow the reference, AT>A is a deletion, and not the insertion A>AT swapped.
        let swaps_an_indel = matching
            .links
            .iter()
            .zip(model)
            .any(|(link, marker)| link.is_some_and(|link| link.swapped) && is_indel(marker));
        if has_reference
            && swaps_an_indel
            && matching.are_exceptions(|place| !is_indel(&model[place]), |link| link.swapped)
        {
            matching = Self::link(model, genotypes, false);
        }
        let shows_strand = |place| {
            matches!(pair(&model[place]).map(complement), [Some(_), Some(_)])
                && matching.ambiguous.binary_search(&place).is_err()
        };
        matching.strands_differ = !matching.are_exceptions(shows_strand, |link| link.flipped);
        if matching.strands_differ {
            matching.ambiguous.iter().for_each(|&place| matching.links[place] = None);
        }
        matching
    }

    /// Whether few links pass a test, among those of the model's markers that are `chosen`.
    fn are_exceptions(&self, chosen: impl Fn(usize) -> bool, test: impl Fn(&Link) -> bool) -> bool {
        let links = || (0..self.links.len()).filter(|&place| chosen(place)).filter_map(|place| self.links[place]);
        links().filter(test).count() as f64 <= EXCEPTIONAL * links().count() as f64
    }

    fn link(model: &[Marker], genotypes: &[Marker], swaps_indels: bool) -> Self {
        let mut unclaimed = HashMap::<&str, Vec<usize>>::new();
        for (place, marker) in genotypes.iter().enumerate().rev() {
            unclaimed.entry(key(&marker.id)).or_default().push(place);
        }
        let mut matching = Self::default();
        for (place, wanted) in model.iter().enumerate() {
            let mut none = Vec::new();
            let candidates = unclaimed.get_mut(key(&wanted.id)).unwrap_or(&mut none);
            // An id may repeat, as at a site with several ALT alleles. The earliest that fits best is taken.
            let fitting = |(slot, &marker): (usize, &usize)| {
                relate(pair(wanted), pair(&genotypes[marker]))
                    .filter(|&(swapped, _)| !swapped || swaps_indels || !is_indel(wanted))
                    .map(|(swapped, flipped)| (slot, Link { marker, swapped, flipped }))
            };
            let options = candidates.iter().enumerate().rev().filter_map(fitting);
            let found = options.min_by_key(|(_, link)| (link.flipped, link.swapped));
            match found {
                None if candidates.is_empty() => {}
                None => matching.conflicting.push(place),
                Some((slot, link)) => {
                    candidates.remove(slot);
                    let [first, second] = pair(wanted);
                    if is_unnamed(wanted) || is_unnamed(&genotypes[link.marker]) {
                        matching.unchecked.push(place);
                    } else if second.is_some() && complement(first) == second {
                        matching.ambiguous.push(place);
                    }
                }
            }
            matching.links.push(found.map(|(_, link)| link));
        }
        matching
    }

    /// How many links pass a test.
    pub fn count(&self, test: impl Fn(&Link) -> bool) -> usize {
        self.links.iter().flatten().filter(|link| test(link)).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn markers(specification: &str) -> Vec<Marker> {
        let allele = |text: &str| (text != "0").then(|| text.to_owned());
        let marker = |text: &str| Marker {
            id: text[..1].into(),
            effect_allele: allele(&text[1..2]),
            other_allele: allele(&text[2..]),
            ..Marker::default()
        };
        specification.split(' ').map(marker).collect()
    }

    fn links(model: &str, genotypes: &str) -> String {
        let show = |link: &Option<Link>| match link {
            None => "-".to_owned(),
            Some(link) => format!("{}{}", link.marker, if link.swapped { "s" } else { "" }),
        };
        Matching::new(&markers(model), &markers(genotypes), true).links.iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn follows_swaps_repeats_and_unknown_alleles() {
        assert_eq!(links("aAG bCT cAG dAT eAG fAG", "bTC aAG cAC dTA e0A f00"), "1 0s - 3s 4s 5");
        assert_eq!(links("aGA aTA", "aTA aGA"), "1 0");
    }

    #[test]
    fn a_change_of_strand_is_undone_and_costs_the_ambiguous_markers() {
        assert_eq!(links("aAG bAG cAT", "aTC bCT cAT"), "0 1s -");
    }

    #[test]
    fn one_change_of_strand_among_many_spares_the_ambiguous_markers() {
        let rest = " cAG".repeat(30);
        assert!(links(&format!("aAG bAT{rest}"), &format!("aTC bAT{rest}")).starts_with("0 1 2"));
    }

    #[test]
    fn a_deletion_is_not_an_insertion_unless_other_alleles_are_swapped_too() {
        let indel = |effect: &str, other: &str, snp: &str| {
            let [effect_allele, other_allele] = [effect, other].map(|allele| Some(allele.to_owned()));
            [vec![Marker { effect_allele, other_allele, ..Marker::default() }], markers(snp)].concat()
        };
        let swapped = |snp, has_reference| {
            Matching::new(&indel("AT", "A", "bAG"), &indel("A", "AT", snp), has_reference).links[0].map(|at| at.swapped)
        };
        assert_eq!([swapped("bAG", true), swapped("bGA", true), swapped("bAG", false)], [None, Some(true), Some(true)]);
    }

    #[test]
    fn a_chromosome_may_have_a_prefix() {
        assert_eq!(["chr1:100", "Chr1:100", "1:100"].map(key), ["1:100"; 3]);
    }
}
