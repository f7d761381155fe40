//! One record of a VCF.
//!
//! Each ALT allele is one marker, whose copies are counted. A call with any missing allele is missing. GATK writes a
//! sample without reads as 0/0 with DP 0, which is missing too.
//!
//! GT and DS describe one genotype, and are read alike. Where DS is wanted and a sample has none, as at plink2's hard
//! calls, GT stands in. A call of fewer alleles than the ploidy, such as a male's X, is scaled up to it, and so is
//! its dosage.

use super::super::{Calls, GenotypeOptions, Marker, allele};
use super::FIXED;
use crate::text;

/// Rounded probabilities can add up to this much more than the number of alleles.
const ROUNDING: f32 = 0.02;

type Parsed<T> = Result<T, String>;

/// Where FORMAT puts the fields that are read.
struct Fields {
    genotype: Option<usize>,
    dosage: Option<usize>,
    depth: Option<usize>,
}

/// A sample's field. Trailing ones may be left off, and are then missing.
fn field(cell: &[u8], place: Option<usize>) -> &[u8] {
    let field = place.and_then(|place| cell.split(|&byte| byte == b':').nth(place));
    field.filter(|field| !field.is_empty()).unwrap_or(b".")
}

pub(super) fn parse(line: &[u8], samples: &[String], options: &GenotypeOptions) -> Parsed<(Vec<Marker>, Calls)> {
    let columns = memchr::memchr_iter(b'\t', line).count() + 1;
    if columns != FIXED + samples.len() {
        return Err(format!("there are {columns} columns, and the header has {}", FIXED + samples.len()));
    }
    let mut cells = line.split(|&byte| byte == b'\t');
    let [chromosome, position, id, reference, alternates, _, _, _, format] =
        std::array::from_fn::<_, FIXED, _>(|_| String::from_utf8_lossy(cells.next().unwrap_or_default()));
    let place_of = |key: &str| format.split(':').position(|known| known == key);
    let fields = Fields {
        genotype: place_of("GT"),
        dosage: place_of("DS").filter(|_| options.dosages || place_of("GT").is_none()),
        // An imputed call needs no reads.
        depth: place_of("DP").filter(|_| place_of("DS").or(place_of("GP")).is_none()),
    };
    if fields.genotype.or(fields.dosage).is_none() {
        return Err(format!("FORMAT is '{format}', which has neither GT nor DS"));
    }
    let site = Marker {
        id: if id == "." { format!("{chromosome}:{position}") } else { id.into_owned() },
        chromosome: Some(chromosome.into_owned()),
        position: text::number(&position).ok_or_else(|| format!("POS '{position}' is not a number"))?,
        effect_allele: None,
        other_allele: allele(&reference),
    };
    let (count, ploidy) = (alternates.split(',').count(), options.ploidy);
    let scales_dosages = fields.dosage.is_some() && has_short_dosages(cells.clone(), &fields, ploidy);
    let read = |cell: &[u8], alternate: usize| {
        let (call, dose) = (field(cell, fields.genotype), field(cell, fields.dosage));
        let explain = |field: &[u8], why: String| format!("has '{}', {why}", field.escape_ascii());
        let dose = dosage(dose, alternate, ploidy).map_err(|why| explain(dose, why))?;
        match call {
            _ if !dose.is_nan() && scales_dosages => {
                Ok((dose * f32::from(ploidy) / alleles(call).count() as f32).min(f32::from(ploidy)))
            }
            _ if !dose.is_nan() => Ok(dose),
            _ if field(cell, fields.depth) == b"0" && call.iter().all(|byte| b"0/".contains(byte)) => Ok(f32::NAN),
            &[first @ b'0'..=b'1', b'/' | b'|', second @ b'0'..=b'1'] if count == 1 && ploidy == 2 => {
                Ok(f32::from((first & 1) + (second & 1)))
            }
            _ => genotype(call, alternate + 1, count, ploidy).map_err(|why| explain(call, why)),
        }
    };
    let (mut markers, mut calls) = (Vec::new(), Calls::new(samples.len(), ploidy));
    for (alternate, name) in alternates.split(',').enumerate() {
        let mut copies = Vec::with_capacity(samples.len());
        for (cell, sample) in cells.clone().zip(samples) {
            copies.push(read(cell, alternate).map_err(|why| format!("sample '{sample}' {why}"))?);
        }
        calls.push(&copies);
        markers.push(Marker { effect_allele: allele(name), ..site.clone() });
    }
    Ok((markers, calls))
}

/// Whether some calls have fewer alleles than the ploidy, and their dosages count only those. Some programs give a
/// haploid's dosage from 0 to 2 instead, and a lone `.` in a record of diploids is no haploid.
fn has_short_dosages<'a>(cells: impl Iterator<Item = &'a [u8]>, fields: &Fields, ploidy: u8) -> bool {
    let mut has_short_call = false;
    for cell in cells {
        let call = field(cell, fields.genotype);
        let count = alleles(call).count();
        if count < usize::from(ploidy) {
            if dosage(field(cell, fields.dosage), 0, ploidy).is_ok_and(|dose| dose > count as f32 + ROUNDING) {
                return false;
            }
            has_short_call |= call != b".";
        }
    }
    has_short_call
}

fn alleles(call: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_separator = |byte: &u8| matches!(byte, b'/' | b'|');
    // Since version 4.4 the first allele may have a separator too.
    let call = if call.first().is_some_and(is_separator) { &call[1..] } else { call };
    call.split(is_separator)
}

/// The copies of allele number `counted` in a GT field, where the highest number is `alternates`.
fn genotype(call: &[u8], counted: usize, alternates: usize, ploidy: u8) -> Parsed<f32> {
    let (mut count, mut copies) = (0_usize, 0.0);
    for part in alleles(call) {
        count += 1;
        copies += match std::str::from_utf8(part).ok().and_then(|part| part.parse::<usize>().ok()) {
            None if part == b"." => f32::NAN,
            None => return Err("which is not a genotype such as 0/1".into()),
            Some(number) if number > alternates => return Err(format!("but ALT has no allele {number}")),
            Some(number) => f32::from(u8::from(number == counted)),
        };
    }
    if count > usize::from(ploidy) {
        return Err(format!("which has {count} alleles; give --ploidy {count}"));
    }
    Ok(copies * f32::from(ploidy) / count as f32)
}

/// The value for one ALT allele in a DS field.
fn dosage(field: &[u8], alternate: usize, ploidy: u8) -> Parsed<f32> {
    if field == b"." {
        return Ok(f32::NAN);
    }
    let part = field.split(|&byte| byte == b',').nth(alternate).unwrap_or_default();
    match fast_float2::parse::<f32, _>(part) {
        Ok(value) if (0.0..=f32::from(ploidy) + ROUNDING).contains(&value) => Ok(value.min(f32::from(ploidy))),
        _ if part == b"." => Ok(f32::NAN),
        _ => Err(format!("which is not a dosage from 0 to {ploidy} for each ALT allele; for polyploids give --ploidy")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copies(tail: &str, dosages: bool) -> Parsed<String> {
        let options = GenotypeOptions { dosages, ..GenotypeOptions::default() };
        let line = format!("20 1110696 . A {tail}").replace(' ', "\t");
        let (_, calls) = parse(line.as_bytes(), &["a", "b", "c"].map(String::from), &options)?;
        let show = |marker| {
            let mut copies = [0.0; 3];
            calls.decode(marker, 0, 0.0, f64::NAN, &mut copies);
            format!("{:.1?}", copies.map(f64::abs))
        };
        Ok((0..calls.markers()).map(show).collect())
    }

    #[test]
    fn reads_every_kind_of_call() {
        assert_eq!(copies("G,T 67 PASS . GT:DP 1|2:6 2/2 0/1:.", false).unwrap(), "[1.0, 0.0, 1.0][1.0, 2.0, 0.0]");
        assert_eq!(copies("G . . . GT 1 ./1 |0|1", false).unwrap(), "[2.0, NaN, 1.0]");
        assert_eq!(copies("G . . . GT:DP 0/0:0 0/0:10 0|0:0", false).unwrap(), "[NaN, 0.0, 0.0]");
        assert_eq!(copies("G . . . GT:DP:DS 0/0:0:0 0/1:0:1 0/0", false).unwrap(), "[0.0, 1.0, 0.0]");
        assert_eq!(copies("G . . . DS 0.5 2 0", false).unwrap(), "[0.5, 2.0, 0.0]");
    }

    #[test]
    fn calls_and_dosages_agree() {
        for (tail, expected) in [
            ("G . . . GT:DS 0/1:0.9 1/1 0/0:.", "[0.9, 2.0, 0.0]"),
            ("G . . . GT:DS ./.:0.6 .:0.4 ./.", "[0.6, 0.4, NaN]"),
            ("G . . . GT:DS 1:0.9 .:0.4 0/1:0.9", "[1.8, 0.8, 0.9]"),
            ("G . . . GT:DS 1:1.9 0:0.2 1", "[1.9, 0.2, 2.0]"),
            ("G,T . . . GT:DS 1/2 0/1:0.8,0.1 2/2:.,.", "[1.0, 0.8, 0.0][1.0, 0.1, 2.0]"),
        ] {
            assert_eq!(copies(tail, true).unwrap(), expected, "{tail}");
        }
    }

    #[test]
    fn names_what_is_wrong() {
        for (tail, reason) in [
            ("G . . . GT 0/0 0/2 0/0", "sample 'b' has '0/2', but ALT has no allele 2"),
            ("G . . . GT 0/0 A/G 0/0", "not a genotype"),
            ("G . . . GT 0/0/1/1 0/0 0/0", "--ploidy 4"),
            ("G . . . GT 0/0 0/0", "11 columns"),
            ("G . . . DS 0 -9 1", "not a dosage"),
            ("G . . . PL 0 0 0", "neither GT nor DS"),
        ] {
            assert!(copies(tail, false).unwrap_err().contains(reason), "{tail}");
        }
    }
}
